import { at } from "../files/paths.ts";
import { linesOf, sameContent, sameProperties, type Version, versionAt } from "../files/version.ts";
import { setMode } from "../files/write.ts";
import { asBytes } from "../text.ts";
import { comparable, mergeLines, type MergeRules, VERBATIM } from "./lines.ts";
import { mergeProperties } from "./properties.ts";

export interface Merged {
  /** On a conflict: the text with markers where there can be any, else the very object `ours`. */
  value: Version;
  conflict?: string;
}

/** A merge for real, one that only tests, or one in which `ours` wins each clash. */
type Purpose = "real" | "test" | "ours wins";

/** Merges the versions of one path. A result that is none of them goes into a `scratch` folder. */
export class Merger {
  constructor(
    readonly scratch: () => string,
    readonly rules: () => Promise<MergeRules> = () => Promise.resolve(VERBATIM),
  ) {}

  merge(base: Version, ours: Version, theirs: Version): Promise<Merged> {
    return this.#merge(base, ours, theirs, "real");
  }

  /** The one test of whether `holder` has what `change` did to `base`: merging it in again changes nothing. */
  async has(base: Version, holder: Version, change: Version): Promise<boolean> {
    // Other files may keep a deleted folder on disk. Its content has changes of its own.
    if (change.kind === "absent" && holder.kind === "folder") return true;
    const { value, conflict } = await this.#merge(base, holder, change, "test");
    return !conflict && sameContent(value, holder) && value.executable === holder.executable &&
      (!holder.properties || sameProperties(value.properties, holder.properties));
  }

  /** What `change` did to `base`, done to `newBase`. Where the two clash, the new base has the say. */
  async rebased(base: Version, newBase: Version, change: Version): Promise<Version> {
    return (await this.#merge(base, newBase, change, "ours wins")).value;
  }

  async #merge(base: Version, ours: Version, theirs: Version, purpose: Purpose): Promise<Merged> {
    const content = await this.#mergeContent(base, ours, theirs, purpose);
    if (content.conflict && content.value === ours) return content;
    if (!base.properties && !ours.properties && !theirs.properties) return content;
    const baseProperties = base.properties ?? {};
    const ourProperties = ours.properties ?? baseProperties;

    if (content.value.kind === "absent") {
      if (ours.kind !== "absent" && !sameProperties(baseProperties, ourProperties)) {
        return {
          value: ours,
          conflict: "deleted in the worktree, but its properties changed in your checkout",
        };
      }
      if (theirs.kind !== "absent" && !sameProperties(baseProperties, theirs.properties)) {
        return {
          value: ours,
          conflict: "its properties changed, but it is missing in your checkout",
        };
      }
      return content;
    }
    const { properties, clashes } = mergeProperties(
      baseProperties,
      ourProperties,
      theirs.properties ?? {},
    );
    const clash = clashes.length > 0 && `both sides changed the property ${clashes.join(", ")}`;
    return {
      value: { ...content.value, properties },
      conflict: [content.conflict, clash].filter(Boolean).join("; ") || undefined,
    };
  }

  async #mergeContent(
    base: Version,
    ours: Version,
    theirs: Version,
    purpose: Purpose,
  ): Promise<Merged> {
    if (theirs.fingerprint === base.fingerprint || theirs.fingerprint === ours.fingerprint) {
      return { value: ours };
    }
    if (ours.fingerprint === base.fingerprint) return { value: theirs };
    const stuck = (conflict: string) => ({ value: ours, conflict });
    if (theirs.kind === "absent") {
      if (await this.#differOnlyAsConverted(ours, base)) return { value: theirs };
      return stuck("deleted in the worktree, changed in your checkout");
    }
    if (ours.kind === "absent") return stuck("changed in the worktree, missing in your checkout");
    if (ours.kind !== "file" || theirs.kind !== "file" || base.kind === "link") {
      return stuck("changed on both sides, and not a plain file");
    }

    const { executable } = ours.executable === base.executable ? theirs : ours;
    const written = (content: Version | string) =>
      writtenVersion(this.scratch(), content, executable);
    if (sameContent(ours, base)) return { value: await written(theirs) };
    if (sameContent(theirs, base) || sameContent(theirs, ours)) {
      return { value: await written(ours) };
    }

    const baseLines = linesOf(base);
    const ourLines = linesOf(ours);
    const theirLines = linesOf(theirs);
    if (!baseLines || !ourLines || !theirLines) return stuck("a binary file changed on both sides");
    const rules = await this.rules();
    if (rules.method === "never" && purpose === "real") {
      return stuck("changed on both sides, and marked as not to be merged by line");
    }
    const { text, clean } = mergeLines(
      baseLines,
      ourLines,
      theirLines,
      rules,
      purpose === "ours wins",
    );
    const isAsOurs = executable === ours.executable && text === ourLines.join("");
    const value = isAsOurs ? ours : await written(text);
    if (clean) return { value };
    return {
      value,
      conflict: base.kind === "absent"
        ? "added on both sides"
        : "both sides changed the same lines",
    };
  }

  async #differOnlyAsConverted(one: Version, other: Version): Promise<boolean> {
    if (one.kind !== "file" || other.kind !== "file" || one.executable !== other.executable) {
      return false;
    }
    const rules = await this.rules();
    const textOf = (version: Version) => {
      const lines = linesOf(version);
      return lines && comparable(lines, rules).join("");
    };
    const text = textOf(one);
    return text !== undefined && text === textOf(other);
  }
}

/** A file with that content, in a new empty folder. */
export function writtenVersion(
  folder: string,
  content: Version | string,
  executable: boolean,
): Promise<Version> {
  const file = at(folder, "written");
  if (typeof content === "string") Deno.writeFileSync(file, asBytes(content));
  else Deno.copyFileSync(content.source, file);
  setMode(file, executable ? 0o755 : 0o644);
  return versionAt(folder, "written");
}

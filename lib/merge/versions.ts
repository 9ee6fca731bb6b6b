import { at } from "../files/paths.ts";
import { linesOf, sameContent, type Version, versionAt } from "../files/version.ts";
import { setMode } from "../files/write.ts";
import { asBytes } from "../text.ts";
import { hunksBetween, withHunks } from "./hunks.ts";
import { comparable, type Conversion, mergeLines, VERBATIM } from "./lines.ts";
import type { Edits, Merged, Merger } from "./merger.ts";
import { isThere, type Presence, presenceOfHunks } from "./presence.ts";

/** Merges the versions of one path. A result that is none of them goes into a `scratch` folder. */
export function versionMerger(
  scratch: () => string,
  conversionOf: () => Promise<Conversion> = () => Promise.resolve(VERBATIM),
): Merger<Version> {
  const written = (content: Version | string, executable: boolean) =>
    writtenVersion(scratch(), content, executable);

  async function textOf(version: Version): Promise<string | undefined> {
    const lines = version.kind === "file" ? linesOf(version) : undefined;
    return lines && `${version.executable} ${comparable(lines, await conversionOf()).join("")}`;
  }

  async function merge(base: Version, ours: Version, theirs: Version): Promise<Merged<Version>> {
    if (theirs.fingerprint === base.fingerprint || theirs.fingerprint === ours.fingerprint) {
      return { value: ours };
    }
    if (ours.fingerprint === base.fingerprint) return { value: theirs };
    const stuck = (conflict: string) => ({ value: ours, conflict });
    if (theirs.kind === "absent") {
      const text = await textOf(ours);
      if (text !== undefined && text === await textOf(base)) return { value: theirs };
      return stuck("deleted in the worktree, changed in your checkout");
    }
    if (ours.kind === "absent") return stuck("changed in the worktree, missing in your checkout");
    if (ours.kind !== "file" || theirs.kind !== "file" || base.kind === "link") {
      return stuck("changed on both sides, and not a plain file");
    }

    const { executable } = ours.executable === base.executable ? theirs : ours;
    if (sameContent(ours, base)) return { value: await written(theirs, executable) };
    if (sameContent(theirs, base) || sameContent(theirs, ours)) {
      return { value: await written(ours, executable) };
    }
    const [was, mine, other] = [base, ours, theirs].map(linesOf);
    if (!was || !mine || !other) return stuck("a binary file changed on both sides");
    const { text, clean } = mergeLines(was, mine, other, await conversionOf());
    const value = await written(text, executable);
    if (clean) return { value };
    const isNew = base.kind === "absent";
    return { value, conflict: isNew ? "added on both sides" : "both sides changed the same lines" };
  }

  async function edits(from: Version, to: Version): Promise<Edits<Version>> {
    const conversion = await conversionOf();
    const read = (version: Version) => version.kind === "file" ? linesOf(version) : undefined;
    const [before, after] = [read(from), read(to)];
    const [was, made] = [before ?? [], after ?? []].map((lines) => comparable(lines, conversion));
    const hunks = before && after ? hunksBetween(was!, made!) : undefined;
    const hunksIn = (other: Version) => {
      const lines = after && read(other);
      return lines && presenceOfHunks(was!, made!, comparable(lines, conversion));
    };

    // What has no lines on both sides is one edit.
    function wholeIn(other: Version): Presence {
      if (sameContent(other, to)) return "exact";
      if (sameContent(other, from)) return "base";
      const found = from.kind === "absent" ? hunksIn(other) : undefined;
      if (!found?.every(isThere)) return "replaced";
      // It differs only in what the system converts.
      return found.length > 0 && !found.includes("edited") ? "exact" : "edited";
    }
    const contentIn = (other: Version): Presence[] =>
      hunks ? hunksIn(other) ?? hunks.map(() => "replaced") : [wholeIn(other)];
    const modeIn = ({ executable }: Version) => executable === to.executable ? "exact" : "base";
    const flips = from.executable !== to.executable && from.kind === to.kind;

    return {
      presenceIn: (other) => flips ? [...contentIn(other), modeIn(other)] : contentIn(other),
      movedIn(other) {
        const lines = read(other) ?? [];
        const added = new Set(
          hunksBetween(before ?? [], lines).flatMap(({ from, to }) => lines.slice(from, to)).map((
            line,
          ) => line.trim()),
        );
        return hunks?.map(({ from, to }) =>
          to > from && after!.slice(from, to).every((line) => added.has(line.trim()))
        ) ?? [];
      },
      async only(wanted) {
        if (wanted.every(Boolean)) return to;
        if (!wanted.includes(true)) return from;
        const content = hunks
          ? withHunks(before!, hunks.filter((_, index) => wanted[index]), after!).join("")
          : wanted[0]
          ? to
          : from;
        return await written(content, (flips && wanted.at(-1) ? to : from).executable);
      },
    };
  }

  return { same: (a, b) => a.fingerprint === b.fingerprint, merge, edits };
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

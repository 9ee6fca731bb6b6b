import { diff3Merge } from "node-diff3";
import { asBytes } from "../text.ts";
import { at } from "./paths.ts";
import { linesOf, sameContent, type Version, versionAt } from "./version.ts";
import { setMode } from "./write.ts";

export interface Merged {
  /** On a conflict: the text with markers where there can be any, else ours. */
  version: Version;
  conflict?: string;
}

/** Merges three ways. A result that is none of the three is written into a new `scratch` folder. */
export async function mergeVersions(
  base: Version,
  ours: Version,
  theirs: Version,
  scratch: () => string,
): Promise<Merged> {
  if (theirs.print === base.print || theirs.print === ours.print) return { version: ours };
  if (ours.print === base.print) return { version: theirs };
  const stuck = (conflict: string) => ({ version: ours, conflict });
  if (theirs.kind === "absent") return stuck("deleted in the worktree, changed in your checkout");
  if (ours.kind === "absent") return stuck("changed in the worktree, missing in your checkout");
  if (ours.kind !== "file" || theirs.kind !== "file") {
    return stuck("changed on both sides, and not a plain file");
  }

  const folder = scratch();
  const result = at(folder, "merged");
  let conflict: string | undefined;
  if (sameContent(ours, base)) Deno.copyFileSync(theirs.source, result);
  else if (sameContent(theirs, base) || sameContent(theirs, ours)) {
    Deno.copyFileSync(ours.source, result);
  } else {
    const [baseLines, ourLines, theirLines] = [base, ours, theirs].map(linesOf);
    if (!baseLines || !ourLines || !theirLines) return stuck("a binary file changed on both sides");
    const exact = mergeLines(baseLines, ourLines, theirLines);
    const lenient = exact.clean ? exact : mergeConverted(baseLines, ourLines, theirLines);
    const { text, clean } = lenient.clean ? lenient : exact;
    if (!clean) {
      conflict = base.kind === "absent"
        ? "added on both sides"
        : "both sides changed the same lines";
    }
    Deno.writeFileSync(result, asBytes(text));
  }
  const { executable } = ours.executable === base.executable ? theirs : ours;
  setMode(result, executable ? 0o755 : 0o644);
  return { version: await versionAt(folder, "merged"), conflict };
}

export function mergeLines(
  base: string[],
  ours: string[],
  theirs: string[],
): { text: string; clean: boolean } {
  const eol = ours[0]?.endsWith("\r\n") ? "\r\n" : "\n";
  const block = (lines: string[]) => lines.join("").replace(/[^\n]$/, `$&${eol}`);
  const regions = diff3Merge(ours, base, theirs, { excludeFalseConflicts: true });
  const text = regions.map(({ ok, conflict }) =>
    conflict
      ? `<<<<<<< checkout${eol}${block(conflict.a)}=======${eol}${
        block(conflict.b)
      }>>>>>>> worktree${eol}`
      : ok!.join("")
  );
  return { text: text.join(""), clean: regions.every(({ conflict }) => !conflict) };
}

const KEYWORD =
  /\$(Id|Header|Rev|Revision|Date|Author|URL|HeadURL|LastChanged\w+)(::? [^$\n]*)?\$/g;

/** Merges as if all three had the same line endings and expanded keywords, which checkouts vary. */
function mergeConverted(base: string[], ours: string[], theirs: string[]) {
  const expansions = new Map(
    [...ours.join("").matchAll(KEYWORD)].map(([text, name]) => [name, text]),
  );
  const endingOf = (lines: string[]) => {
    const endings = new Set(lines.flatMap((line) => /\r?\n$/.exec(line) ?? []));
    return endings.size === 1 ? [...endings][0] : undefined;
  };
  const [was, mine, other] = [base, ours, theirs].map(endingOf);
  const ending = was && mine && other && (mine === was ? other : mine);
  const converted = (lines: string[]) =>
    lines.map((line) =>
      line.replace(KEYWORD, (text, name) => expansions.get(name) ?? text).replace(
        /\r?\n$/,
        (own) => ending ?? own,
      )
    );
  return mergeLines(converted(base), converted(ours), converted(theirs));
}

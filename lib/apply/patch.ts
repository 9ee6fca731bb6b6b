import {
  absent,
  differingProperties,
  hasContent,
  lineCountOf,
  linesOf,
  sameContent,
  splitLines,
  type Version,
} from "../files/version.ts";
import { type Hunk, hunksBetween } from "../merge/hunks.ts";
import { asByteString, encode } from "../text.ts";
import type { Change } from "../work/change.ts";

/** One path's part of a unified diff, in git's dialect. Each character is one byte. */
export function patchOf(change: Change): string {
  const { path, from = path } = change;
  const lines = stagesOf(change).flatMap(([before, after]) =>
    contentPatch(from, path, before, after)
  );
  return lines.join("") + propertyPatch(change).join("");
}

/** The format has no way to turn a file into a link other than to delete it and add it. */
function stagesOf({ base, work }: Change): [Version, Version][] {
  const changesKind = hasContent(base) && hasContent(work) && base.kind !== work.kind;
  return changesKind ? [[base, absent(base)], [absent(base), work]] : [[base, work]];
}

export interface Stat {
  insertions: number;
  deletions: number;
}

/** The lines that a patch would add and remove. Undefined for a binary file. */
export function statOf({ base, work }: Change): Stat | undefined {
  if (sameContent(base, work)) return { insertions: 0, deletions: 0 };
  const deletions = lineCountOf(base);
  const insertions = lineCountOf(work);
  if (deletions === undefined || insertions === undefined) return undefined;
  if (base.kind !== work.kind) return { insertions, deletions };
  const hunks = hunksBetween(linesOf(base)!, linesOf(work)!);
  return {
    insertions: hunks.reduce((sum, { from, to }) => sum + to - from, 0),
    deletions: hunks.reduce((sum, { start, end }) => sum + end - start, 0),
  };
}

const ended = (lines: string[]) => lines.map((line) => `${line}\n`);

const modeOf = ({ kind, executable }: Version) => {
  if (kind === "link") return "120000";
  return executable ? "100755" : "100644";
};

function contentPatch(from: string, to: string, before: Version, after: Version): string[] {
  const had = hasContent(before);
  const has = hasContent(after);
  if ((!had && !has) || (from === to && before.fingerprint === after.fingerprint)) return [];
  const header = [`diff --git ${quoted(`a/${from}`)} ${quoted(`b/${to}`)}`];
  if (!had) header.push(`new file mode ${modeOf(after)}`);
  else if (!has) header.push(`deleted file mode ${modeOf(before)}`);
  else if (modeOf(before) !== modeOf(after)) {
    header.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  }
  if (from !== to) header.push(`rename from ${quoted(from)}`, `rename to ${quoted(to)}`);
  if (sameContent(before, after)) return ended(header);

  const oldName = had ? quoted(`a/${from}`) : "/dev/null";
  const newName = has ? quoted(`b/${to}`) : "/dev/null";
  const oldLines = linesOf(before);
  const newLines = linesOf(after);
  if (!oldLines || !newLines) {
    return ended([...header, `Binary files ${oldName} and ${newName} differ`]);
  }
  const hunks = hunksOf(oldLines, newLines);
  // A tab tells `patch` where a name with spaces ends.
  const delimited = (name: string) => name.includes(" ") ? `${name}\t` : name;
  if (hunks.length > 0) header.push(`--- ${delimited(oldName)}`, `+++ ${delimited(newName)}`);
  return [...ended(header), ...hunks];
}

const CONTEXT = 3;

function hunksOf(before: string[], after: string[], fence = "@@", noun = "file"): string[] {
  const groups: Hunk[][] = [];
  for (const hunk of hunksBetween(before, after)) {
    const previous = groups.at(-1)?.at(-1);
    if (previous && hunk.start - previous.end <= 2 * CONTEXT) groups.at(-1)!.push(hunk);
    else groups.push([hunk]);
  }
  const signed = (sign: string, lines: string[]) =>
    lines.map((line) =>
      sign + line + (line.endsWith("\n") ? "" : `\n\\ No newline at end of ${noun}\n`)
    ).join("");
  const range = (first: number, end: number) =>
    `${end === first ? first : first + 1},${end - first}`;
  return groups.map((group) => {
    const first = group[0]!;
    const last = group.at(-1)!;
    const above = Math.min(CONTEXT, first.start);
    const below = Math.min(CONTEXT, before.length - last.end);
    const ranges = `-${range(first.start - above, last.end + below)} +${
      range(first.from - above, last.to + below)
    }`;
    const body = group.map(({ start, end, from, to }, index) =>
      signed(" ", before.slice(group[index - 1]?.end ?? start - above, start)) +
      signed("-", before.slice(start, end)) + signed("+", after.slice(from, to))
    );
    return `${fence} ${ranges} ${fence}\n${body.join("")}${
      signed(" ", before.slice(last.end, last.end + below))
    }`;
  });
}

/** As `svn diff` shows them. */
function propertyPatch(
  { path, base, work }: Change,
): string[] {
  const before = base.properties ?? {};
  const after = work.properties ?? {};
  const names = differingProperties(before, after).sort();
  if (names.length === 0 || work.kind === "absent") return [];
  const body = names.flatMap((name) => [
    `${verbFor(before[name], after[name])}: ${name}\n`,
    ...hunksOf(splitLines(before[name] ?? ""), splitLines(after[name] ?? ""), "##", "property"),
  ]);
  return [...ended(["", `Property changes on: ${quoted(path || ".")}`, "_".repeat(67)]), ...body];
}

/** The name's UTF-8 bytes, in C quotes if any of them needs it. */
function quoted(name: string): string {
  const bytes = asByteString(encode(name));
  const escaped = bytes.replace(
    /["\\]|[^ -~\x80-\xff]/g,
    (byte) =>
      /["\\]/.test(byte) ? `\\${byte}` : `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === bytes ? bytes : `"${escaped}"`;
}

function verbFor(before?: string, after?: string): string {
  if (before === undefined) return "Added";
  return after === undefined ? "Deleted" : "Modified";
}

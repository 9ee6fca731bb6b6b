import { structuredPatch } from "diff";
import {
  absent,
  hasContent,
  linesOf,
  sameContent,
  splitLines,
  type Version,
} from "../files/version.ts";
import { asByteString, encode, SECOND } from "../text.ts";
import type { Change } from "../worktree/changes.ts";

/** One path's part of a unified diff. Each character of `text` is one byte. */
export interface FilePatch {
  change: Change;
  text: string;
  insertions: number;
  deletions: number;
  isBinary: boolean;
}

/** In git's dialect, which `git apply`, `hg import`, `svn patch` and `patch` all read. */
export function patchOf(change: Change): FilePatch {
  const { base, work, path, from = path } = change;
  const none = absent(base);
  // The format has no way to turn a file into a link other than to delete it and add it.
  const changesKind = hasContent(base) && hasContent(work) && base.kind !== work.kind;
  const steps = changesKind ? [[base, none], [none, work]] as const : [[base, work]] as const;
  const parts = steps.map(([before, after]) => contentPatch(from, path, before, after));
  const hunkLines = parts.flatMap(({ hunks = [] }) => hunks);
  const count = (sign: string) => hunkLines.filter((line) => line.startsWith(sign)).length;
  const lines = [
    ...parts.flatMap(({ header, hunks = [] }) => header.concat(hunks)),
    ...propertyPatch(change),
  ];
  return {
    change,
    text: lines.map((line) => `${line}\n`).join(""),
    insertions: count("+"),
    deletions: count("-"),
    isBinary: parts.some(({ hunks }) => !hunks),
  };
}

const modeOf = ({ kind, executable }: Version) =>
  kind === "link" ? "120000" : executable ? "100755" : "100644";

function contentPatch(
  from: string,
  to: string,
  before: Version,
  after: Version,
): { header: string[]; hunks?: string[] } {
  const [had, has] = [hasContent(before), hasContent(after)];
  if ((!had && !has) || (from === to && before.print === after.print)) {
    return { header: [], hunks: [] };
  }
  const header = [`diff --git ${quoted(`a/${from}`)} ${quoted(`b/${to}`)}`];
  if (!had) header.push(`new file mode ${modeOf(after)}`);
  else if (!has) header.push(`deleted file mode ${modeOf(before)}`);
  else if (modeOf(before) !== modeOf(after)) {
    header.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  }
  if (from !== to) header.push(`rename from ${quoted(from)}`, `rename to ${quoted(to)}`);
  if (sameContent(before, after)) return { header, hunks: [] };

  const [oldName, newName] = [
    had ? quoted(`a/${from}`) : "/dev/null",
    has ? quoted(`b/${to}`) : "/dev/null",
  ];
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  if (!oldLines || !newLines) {
    return { header: [...header, `Binary files ${oldName} and ${newName} differ`] };
  }
  const hunks = hunksOf(oldLines, newLines);
  // A tab tells `patch` where a name with spaces ends.
  const ended = (name: string) => name.includes(" ") ? `${name}\t` : name;
  if (hunks.length > 0) header.push(`--- ${ended(oldName)}`, `+++ ${ended(newName)}`);
  return { header, hunks };
}

const PATIENCE_MS = 2 * SECOND;

function hunksOf(before: string[], after: string[]): string[] {
  const patch = before.length > 0 && after.length > 0 &&
    structuredPatch("", "", before.join(""), after.join(""), "", "", {
      context: 3,
      timeout: PATIENCE_MS,
    });
  const signed = (sign: string, lines: string[]) =>
    lines.flatMap((line) =>
      line.endsWith("\n")
        ? [sign + line.slice(0, -1)]
        : [sign + line, "\\ No newline at end of file"]
    );
  // What is too different to compare in time is shown as replaced whole.
  const whole = () => ({
    oldStart: 1,
    oldLines: before.length,
    newStart: 1,
    newLines: after.length,
    lines: signed("-", before).concat(signed("+", after)),
  });
  const range = (start: number, length: number) => `${length === 0 ? start - 1 : start},${length}`;
  return (patch ? patch.hunks : [whole()]).filter(({ lines }) => lines.length > 0).flatMap((hunk) =>
    [`@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`]
      .concat(hunk.lines)
  );
}

/** As `svn diff` shows them. */
function propertyPatch(
  { path, work, baseProperties: before, workProperties: after }: Change,
): string[] {
  const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name])
    .sort();
  if (names.length === 0 || work.kind === "absent") return [];
  const body = names.flatMap((name) => [
    `${
      before[name] === undefined ? "Added" : after[name] === undefined ? "Deleted" : "Modified"
    }: ${name}`,
    ...hunksOf(splitLines(before[name] ?? ""), splitLines(after[name] ?? ""))
      .map((line) => line.replace(/^@@(.*)@@$/, "##$1##").replace(/^(\\ .*)file$/, "$1property")),
  ]);
  return ["", `Property changes on: ${quoted(path || ".")}`, "_".repeat(67), ...body];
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

import { linesOf, type Version } from "../files/version.ts";
import { hunksBetween, regionsOf } from "./hunks.ts";

/** How a system treats one file in a merge. */
export interface MergeRules {
  /** What it rewrites as it checks the file out, so that two checkouts may differ. */
  keywords: string[];
  lineEndings: boolean;
  /** "union" keeps the lines of both sides. With "never", any change on both sides is a conflict. */
  method?: "union" | "never";
}

export const VERBATIM: MergeRules = { keywords: [], lineEndings: false };

/** The lines as the system would store them. For comparing only. */
export function comparable(lines: string[], { keywords, lineEndings }: MergeRules): string[] {
  if (keywords.length === 0 && !lineEndings) return lines;
  return lines.map((line) =>
    (lineEndings ? line.replace(/\r\n$/, "\n") : line).replace(
      /\$([\w-]+)::? (?:[^$\n]*[ #])?(?=\$)/g,
      (text, name) => keywords.includes(name) ? `$${name}` : text,
    )
  );
}

const endingOf = (lines: string[]) => lines[0]?.endsWith("\r\n") ? "\r\n" : "\n";

export const withEndingsOf = (model: string[], lines: string[]): string[] =>
  lines.map((line) => line.replace(/\r?\n$/, endingOf(model)));

const OPENING = "<<<<<<< checkout";
const CLOSING = ">>>>>>> worktree";

export function markersIn(version: Version): number {
  const isMarker = (line: string) => line.startsWith(OPENING) || line.startsWith(CLOSING);
  return linesOf(version)?.filter(isMarker).length ?? 0;
}

/**
 * Merges three ways. Every line that `theirs` left alone stays as `ours` has it. With `keepsOurs`,
 * so do the lines that clash.
 */
export function mergeLines(
  base: string[],
  ours: string[],
  theirs: string[],
  rules = VERBATIM,
  keepsOurs = false,
): { text: string; clean: boolean } {
  const eol = endingOf(ours);
  const incoming = rules.lineEndings ? withEndingsOf(ours, theirs) : theirs;
  const ourLines = comparable(ours, rules);
  const theirLines = comparable(theirs, rules);
  const block = (lines: string[]) => lines.join("").replace(/[^\n]$/, `$&${eol}`);
  let text = "";
  let clean = true;
  let next = 0;

  function replace(from: number, to: number, lines: string): void {
    text += ours.slice(next, from).join("") + lines;
    next = to;
  }

  for (
    const { start, sides: [own, their] } of regionsOf(comparable(base, rules), ourLines, theirLines)
  ) {
    if (own.hunks.length === 0) {
      const shift = own.from - start;
      for (const { start, end, from, to } of their.hunks) {
        replace(start + shift, end + shift, incoming.slice(from, to).join(""));
      }
      continue;
    }
    if (their.hunks.length === 0 || keepsOurs) continue;
    const clashes = hunksBetween(
      ourLines.slice(own.from, own.to),
      theirLines.slice(their.from, their.to),
    );
    const first = clashes[0];
    const last = clashes.at(-1);
    if (!first || !last) continue;
    const from = own.from + first.start;
    const to = own.from + last.end;
    const ourBlock = block(ours.slice(from, to));
    const theirBlock = block(incoming.slice(their.from + first.from, their.from + last.to));
    if (rules.method === "union") replace(from, to, ourBlock + theirBlock);
    else {
      clean = false;
      replace(
        from,
        to,
        [OPENING, eol, ourBlock, "=======", eol, theirBlock, CLOSING, eol].join(""),
      );
    }
  }
  return { text: text + ours.slice(next).join(""), clean };
}

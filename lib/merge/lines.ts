import { hunksBetween, regionsOf } from "./hunks.ts";

/** What a system rewrites in one file as it checks it out, so that two checkouts may differ. */
export interface Conversion {
  keywords: string[];
  lineEndings: boolean;
}

export const VERBATIM: Conversion = { keywords: [], lineEndings: false };

/** The lines as the system would store them. For comparing only. */
export function comparable(lines: string[], { keywords, lineEndings }: Conversion): string[] {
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

const [OPENING, CLOSING] = ["<<<<<<< checkout", ">>>>>>> worktree"];

export const markersIn = (lines: string[]): number =>
  lines.filter((line) => line.startsWith(OPENING) || line.startsWith(CLOSING)).length;

/** Merges three ways. Every line that `theirs` left alone stays as `ours` has it. */
export function mergeLines(
  base: string[],
  ours: string[],
  theirs: string[],
  conversion = VERBATIM,
): { text: string; clean: boolean } {
  const eol = endingOf(ours);
  const incoming = conversion.lineEndings ? withEndingsOf(ours, theirs) : theirs;
  const [was, mine, other] = [base, ours, theirs].map((lines) => comparable(lines, conversion));
  const block = (lines: string[]) => lines.join("").replace(/[^\n]$/, `$&${eol}`);

  let [text, clean, next] = ["", true, 0];
  const replace = (from: number, to: number, lines: string) => {
    text += ours.slice(next, from).join("") + lines;
    next = to;
  };
  for (const { start, sides: [own, their] } of regionsOf(was!, mine!, other!)) {
    if (own.hunks.length === 0) {
      const shift = own.from - start;
      for (const { start, end, from, to } of their.hunks) {
        replace(start + shift, end + shift, incoming.slice(from, to).join(""));
      }
    } else if (their.hunks.length > 0) {
      const clashes = hunksBetween(
        mine!.slice(own.from, own.to),
        other!.slice(their.from, their.to),
      );
      const [first, last] = [clashes[0], clashes.at(-1)];
      if (!first || !last) continue;
      const [from, to] = [own.from + first.start, own.from + last.end];
      const rival = incoming.slice(their.from + first.from, their.from + last.to);
      clean = false;
      const parts = [OPENING, eol, block(ours.slice(from, to)), "=======", eol, block(rival)];
      replace(from, to, [...parts, CLOSING, eol].join(""));
    }
  }
  return { text: text + ours.slice(next).join(""), clean };
}

import { regionsOf } from "./hunks.ts";

/**
 * What has become of one edit in some version: it is there as it was made, or "edited" further; the
 * "base" is back; or something else has "replaced" it.
 */
export type Presence = "exact" | "edited" | "base" | "replaced";

export const isThere = (presence: Presence): boolean =>
  presence === "exact" || presence === "edited";

/** The presence in `other` of each hunk that leads from `base` to `work`, in their order. */
export function presenceOfHunks(base: string[], work: string[], other: string[]): Presence[] {
  return regionsOf(base, work, other).flatMap(({ start, end, sides: [made, found] }) => {
    if (made.hunks.length === 0) return [];
    if (found.hunks.length === 0) return made.hunks.map(() => "base");
    const [was, now] = [base.slice(start, end), other.slice(found.from, found.to)];
    if (now.join("") === work.slice(made.from, made.to).join("")) {
      return made.hunks.map(() => "exact");
    }
    const [lineGains, wordGains] = [gains(was, now), gains(wordsOf(was), wordsOf(now))];
    return made.hunks.map(({ start, end, from, to }) => {
      const [before, after] = [base.slice(start, end), work.slice(from, to)];
      const [lines, words] = [gains(before, after), gains(wordsOf(before), wordsOf(after))];
      const isBack = [...lines].some(([line, gain]) => gain < 0 && lineGains.get(line)! >= 0);
      // A rival edit in the same place often has some of the same words.
      return !isBack && (shareFound(lines, lineGains) > 0.5 || shareFound(words, wordGains) >= 0.8)
        ? "edited"
        : "replaced";
    });
  });
}

const wordsOf = (lines: string[]) => lines.join("").match(/[\w\x80-\xff]+/g) ?? [];

/** How many more of each item there are afterwards. Blanks and punctuation prove nothing. */
function gains(before: string[], after: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of before) counts.set(item, (counts.get(item) ?? 0) - 1);
  for (const item of after) counts.set(item, (counts.get(item) ?? 0) + 1);
  return new Map([...counts].filter(([item]) => /[\w\x80-\xff]/.test(item)));
}

/** The share of what an edit added that was gained; or lost, if it only took away. */
function shareFound(edit: Map<string, number>, found: Map<string, number>): number {
  const sign = [...edit.values()].some((gain) => gain > 0) ? 1 : -1;
  let [all, shared] = [0, 0];
  for (const [word, gain] of edit) {
    const count = Math.max(0, gain * sign);
    all += count;
    shared += Math.min(count, Math.max(0, (found.get(word) ?? 0) * sign));
  }
  return shared / Math.max(1, all);
}

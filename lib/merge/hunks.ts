import { diffArrays } from "diff";

/** The old lines from `start` to `end` became the new lines from `from` to `to`. */
export interface Hunk {
  start: number;
  end: number;
  from: number;
  to: number;
}

/** The cost of a comparison grows with the square of this. Past it, the texts count as unlike. */
const MOST_EDITS = 3000;

/** The one line differ, for merges and for patches. */
export function hunksBetween(before: string[], after: string[]): Hunk[] {
  let first = 0;
  let end = before.length;
  let to = after.length;
  while (first < end && first < to && before[first] === after[first]) first++;
  while (first < end && first < to && before[end - 1] === after[to - 1]) {
    end--;
    to--;
  }

  const hunks: Hunk[] = [];
  let start = first;
  let from = first;
  const matchAt = (old: number, fresh: number) => {
    if (old > start || fresh > from) hunks.push({ start, end: old, from, to: fresh });
    start = old + 1;
    from = fresh + 1;
  };
  for (const [old, fresh] of matches(before.slice(first, end), after.slice(first, to))) {
    matchAt(first + old, first + fresh);
  }
  matchAt(end, to);
  return hunks;
}

/** The positions of the lines that both keep. */
function* matches(before: string[], after: string[]): Generator<[number, number]> {
  // A line that only one side has can match nothing, so it need not use up an edit.
  const shared = (lines: string[], others: Set<string>) =>
    [...lines.keys()].filter((index) => others.has(lines[index]!));
  const olds = shared(before, new Set(after));
  const news = shared(after, new Set(before));
  const runs = diffArrays(olds.map((index) => before[index]), news.map((index) => after[index]), {
    maxEditLength: MOST_EDITS,
  });
  let old = 0;
  let fresh = 0;
  for (const { added, removed, count } of runs ?? []) {
    if (added) fresh += count;
    else if (removed) old += count;
    else for (let line = 0; line < count; line++) yield [olds[old++]!, news[fresh++]!];
  }
}

/** The old lines, with these hunks of the new ones put in. */
export function withHunks(before: string[], hunks: Hunk[], after: string[]): string[] {
  const parts = hunks.flatMap(({ start, from, to }, index) => [
    before.slice(hunks[index - 1]?.end ?? 0, start),
    after.slice(from, to),
  ]);
  return [...parts, before.slice(hunks.at(-1)?.end ?? 0)].flat();
}

/** One side's part of a region. */
export interface Side {
  from: number;
  to: number;
  hunks: Hunk[];
}

/** A stretch of the base in which the changes of two sides overlap or touch, or one stands alone. */
export interface Region {
  start: number;
  end: number;
  sides: [Side, Side];
}

export function regionsOf(base: string[], one: string[], other: string[]): Region[] {
  const edits = [one, other].flatMap((lines, side) =>
    hunksBetween(base, lines).map((hunk) => ({ hunk, side, ...reachOf(hunk, base, lines) }))
  ).sort((a, b) => a.start - b.start);
  const groups: { start: number; end: number; hunks: [Hunk[], Hunk[]] }[] = [];
  for (const { hunk, side, start, end } of edits) {
    if (start > (groups.at(-1)?.end ?? -1)) groups.push({ start, end, hunks: [[], []] });
    const group = groups.at(-1)!;
    group.end = Math.max(group.end, end);
    group.hunks[side]!.push(hunk);
  }

  const shifts = [0, 0];
  return groups.map(({ start, end, hunks }) => {
    const sideOf = (side: 0 | 1): Side => {
      const from = start + shifts[side]!;
      const last = hunks[side].sort((a, b) => a.start - b.start).at(-1);
      if (last) shifts[side] = last.to - last.end;
      return { from, to: end + shifts[side]!, hunks: hunks[side] };
    };
    return { start, end, sides: [sideOf(0), sideOf(1)] };
  });
}

/**
 * Among repeated lines an insertion or a deletion fits several places. Taking in all of them keeps
 * one edit that both sides made from being merged as two.
 */
function reachOf({ start, end, from, to }: Hunk, base: string[], side: string[]) {
  if (start < end && from < to) return { start, end };
  const [lines, first, last] = start === end ? [side, from, to] : [base, start, end];
  let up = 0;
  let down = 0;
  while (up < Math.min(start, first) && lines[first - up - 1] === lines[last - up - 1]) up++;
  while (end + down < base.length && lines[first + down] === lines[last + down]) down++;
  return { start: start - up, end: end + down };
}

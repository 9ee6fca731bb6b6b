// Applying again is a plain merge, whose base has those earlier edits that the checkout has too.
import type { Merged, Merger } from "./merger.ts";
import { isThere } from "./presence.ts";

/** A worktree's work, and what it is a change to. */
export interface Sides<T> {
  base: T;
  work: T;
}

/** One path in the user's checkout. */
export interface Ours<T> {
  now: T;
  committed(): Promise<T>;
  /** What was committed since the worktree was made. Undefined if that is out of reach. */
  history(): Promise<T[] | undefined>;
}

const DOUBT =
  "it was applied before and is gone again; only the server can tell if that was committed";

export interface MergedAgain<T> extends Merged<T> {
  base: T;
  /** The worktree has just taken back an edit that stays in the checkout. */
  overrules?: boolean;
}

/** Gives the checkout the work that it lacks and never had. `earlier` is oldest first. */
export async function mergeAgain<T>(
  merger: Merger<T>,
  { base, work }: Sides<T>,
  ours: Ours<T>,
  earlier: () => Promise<Sides<T>[]>,
): Promise<MergedAgain<T>> {
  if (merger.same(ours.now, work)) return { value: ours.now, base };
  const rounds: T[] = [];
  for (const round of await earlier()) {
    // The worktree may have taken in upstream changes since.
    const rebased = await merger.merge(round.base, base, round.work);
    if (!rebased.conflict) rounds.push(rebased.value);
  }

  let received = await receivedBy([ours.now]);
  const isAll = merger.same(received, rounds.at(-1) ?? base);
  const history = isAll ? [] : await ours.history();
  if (history?.length) received = await receivedBy([ours.now, ...history]);
  const common = await withoutSettled(received);
  const merged = await merger.merge(common, ours.now, work);
  const isGuess = !history && !merged.conflict && !merger.same(merged.value, ours.now);
  const overrules = !merger.same(common, received) && !merger.same(rounds.at(-1)!, work);
  return { ...merged, ...isGuess && { conflict: DOUBT }, base: common, overrules };

  /** The base with each applied edit that one of these versions has. */
  async function receivedBy(versions: T[]): Promise<T> {
    let sum = base;
    for (const round of rounds) {
      if (merger.same(sum, round)) continue;
      const edits = await merger.edits(sum, round);
      const found = versions.map(edits.presenceIn);
      sum = await edits.only(found[0]!.map((_, edit) => found.some((all) => isThere(all[edit]!))));
    }
    return sum;
  }

  /** What the worktree took back is the user's own, once they have committed or edited it. */
  async function withoutSettled(received: T): Promise<T> {
    if (merger.same(received, base) || merger.same(received, work)) return received;
    const edits = await merger.edits(base, received);
    const inTree = edits.presenceIn(work);
    if (!inTree.includes("base")) return received;
    const [now, committed] = [ours.now, await ours.committed()].map(edits.presenceIn);
    const moved = edits.movedIn?.(work);
    return await edits.only(
      inTree.map((presence, edit) =>
        presence !== "base" || moved?.[edit] ||
        (now![edit] === "exact" && !isThere(committed![edit]!))
      ),
    );
  }
}

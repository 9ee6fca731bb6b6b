// How a file's content, or its properties, are merged when they were applied before.

export interface Outcome<T> {
  version: T;
  conflict?: string;
}

export interface Merger<T> {
  merge(base: T, ours: T, theirs: T): Outcome<T> | Promise<Outcome<T>>;
  same(a: T, b: T): boolean;
}

/** The worktree's work, and what it is a change to. */
export interface Sides<T> {
  base: T;
  work: T;
}

export interface Earlier<T> extends Sides<T> {
  /** The user's side is just as that apply left it. */
  isAsLeft: boolean;
  /** The user's side is as it was before that apply. */
  isUndone: boolean;
  /** If the user has uncommitted changes: their committed version, by the old name and the new. */
  committed?(): Promise<[T, T]>;
}

/** Gives the user's side all of the work, less what the worktree took back while uncommitted. */
export async function mergeAgain<T>(
  merger: Merger<T>,
  now: Sides<T>,
  ours: T,
  earlier?: Earlier<T>,
): Promise<Outcome<T>> {
  const { merge, same } = merger;
  if (!earlier) return await merge(now.base, ours, now.work);
  const caughtUp = await catchUp(merger, now, ours, earlier);
  if (caughtUp && earlier.isAsLeft) return caughtUp;

  // This brings back what the user has reverted, and clashes where they built on the work.
  const current = caughtUp?.conflict ? undefined : caughtUp;
  const whole = await merge(now.base, current?.version ?? ours, now.work);
  if (!whole.conflict || earlier.isUndone || same(ours, now.base)) return whole;
  return current ?? await merge(earlier.work, ours, now.work);
}

/** Carries over what the worktree did since. Undefined where that cannot be told apart. */
async function catchUp<T>(
  { merge, same }: Merger<T>,
  now: Sides<T>,
  ours: T,
  earlier: Earlier<T>,
): Promise<Outcome<T> | undefined> {
  if (same(now.work, earlier.work)) return { version: ours };
  if (!earlier.committed) return undefined;
  // Both go on top of what is committed, so that neither it nor a moved base is a difference.
  const [byOldName, byNewName] = await earlier.committed();
  const from = await merge(earlier.base, byOldName, earlier.work);
  const to = await merge(now.base, byNewName, now.work);
  if (to.conflict) return undefined;
  return await merge(from.conflict ? earlier.work : from.version, ours, to.version);
}

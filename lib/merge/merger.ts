import type { Presence } from "./presence.ts";

export interface Merged<T> {
  /** On a conflict: the text with markers where there can be any, else ours. */
  value: T;
  conflict?: string;
}

/** The separate edits that lead from one value to another. */
export interface Edits<T> {
  presenceIn(other: T): Presence[];
  /** For each edit, whether `other` has its new lines in any place. */
  movedIn?(other: T): boolean[];
  /** The first value with just those edits. */
  only(wanted: boolean[]): Promise<T>;
}

/** How to merge one side of a path: its content, or its properties. */
export interface Merger<T> {
  same(a: T, b: T): boolean;
  merge(base: T, ours: T, theirs: T): Promise<Merged<T>>;
  edits(from: T, to: T): Promise<Edits<T>>;
}

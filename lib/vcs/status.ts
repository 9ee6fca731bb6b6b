// The part of a backend that tells what a tree holds.
import type { Base, Tree } from "./tree.ts";

export interface StatusReader {
  statusOf(tree: Tree): Promise<Status>;
  /** What the tree rests on now, which an update or a rebase inside it may have changed. */
  baseOf(tree: Tree & { base: Base }): Promise<Base>;
  /** The commits that only the tree holds, newest first, each as a short id and its subject. */
  commitsOf?(tree: Tree): Promise<string[]>;
  /** Looks below these top-level names of the tree or else the checkout, with the user's settings. */
  unversioned(names: string[], tree?: Tree): Promise<Unversioned>;
  /** Whether the project, when it lies inside a worktree, has commits that it never pushed. */
  hasUnpushedCommits?(): Promise<boolean>;
  /** What the project holds, when another system has checked it out as a part of a tree. */
  statusAsPart?(): Promise<Status>;
}

export interface OtherWork {
  description: string;
  /** Whether it is a command that has to be finished before the tree can move. */
  isUnfinished: boolean;
}

export const unfinished = (description: string): OtherWork => ({ description, isUnfinished: true });

export const otherWork = (description: string): OtherWork => ({ description, isUnfinished: false });

export function otherWorkIn(part: string, { other }: Status): OtherWork[] {
  return other.map((one) => ({ ...one, description: `${one.description} in ${part}` }));
}

/** Paths that are not versioned. A folder stands for all that it holds. */
export interface Unversioned {
  untracked: string[];
  ignored: string[];
}

/** What the system knows of a tree's state, whatever the user's settings would hide. */
export interface Status extends Unversioned {
  /** Versioned files that were edited or deleted on disk. */
  edited: string[];
  /** Paths with a staged or scheduled change. */
  scheduled: string[];
  /** Those of them that a rename has left. With its new name, that is one change. */
  renamedAway: string[];
  commits: number;
  /** Whether all of those commits are checked out, so that `changes` accounts for them. */
  allOnDisk: boolean;
  /** Paths whose staged version is neither the committed one nor the one on disk. */
  restaged: string[];
  /** Paths with a conflict that has not been resolved. */
  unresolved: string[];
  /** Paths for which the tree holds the token of a lock on the server. */
  locks: string[];
  /** Anything else that only the tree holds, such as "a merge in progress". */
  other: OtherWork[];
  /** The submodules, externals or subrepositories that this status covers. */
  parts: string[];
  /** Those of them whose changes `apply` cannot carry. */
  separateParts: string[];
  /** Whether there are commits that `beforeDelete` cannot save, such as a part's. */
  commitsNeedTree: boolean;
  /** What the system said in its own terms, so that its `changes` need not ask again. */
  details?: unknown;
}

export function emptyStatus(): Status {
  const files = {
    untracked: [],
    ignored: [],
    edited: [],
    scheduled: [],
    renamedAway: [],
    restaged: [],
  };
  const commits = { commits: 0, allOnDisk: true, commitsNeedTree: false };
  return {
    ...files,
    ...commits,
    unresolved: [],
    locks: [],
    other: [],
    parts: [],
    separateParts: [],
  };
}

export function addUnversioned(whole: Unversioned, path: string, part: Unversioned): void {
  for (const list of ["untracked", "ignored"] as const) {
    for (const entry of part[list]) whole[list].push(`${path}/${entry}`);
  }
}

/** Adds the status of a submodule or subrepository to its parent's. */
export function addPart(whole: Status, path: string, part: Status): void {
  addUnversioned(whole, path, part);
  for (const list of ["edited", "scheduled", "parts"] as const) {
    for (const entry of part[list]) whole[list].push(`${path}/${entry}`);
  }
  whole.parts.push(path);
  whole.separateParts.push(path);
  whole.other.push(...otherWorkIn(path, part));
  whole.commits += part.commits;
  whole.commitsNeedTree ||= part.commits > 0;
  whole.allOnDisk &&= part.allOnDisk && part.commits === 0;
}

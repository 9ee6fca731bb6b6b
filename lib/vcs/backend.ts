import type { System } from "../system.ts";
import type { Delivery } from "./delivery.ts";

export const VCS_NAMES = ["git", "svn", "hg"] as const;
export type VcsName = typeof VCS_NAMES[number];

/** The longest that an unreachable server may hold up a create, with room to start and stop. */
export const PROBE_MS = 4500;

export interface Backend {
  /** Whether a checkout that someone made inside a worktree has commits that it never pushed. */
  hasUnpushedCommits(folder: string, system: System): Promise<boolean>;
  /** Starts what is slow to start, so that it is ready when it is needed. */
  getReady?(system: System): void;
  open(project: Project, workshop: Workshop): Repository;
}

export interface Project {
  vcs: VcsName;
  /** Identifies the project: its checkout, or its repository where that is bare. */
  path: string;
  /** The user's checkout, where settings and included files come from. */
  checkout: string;
  /** git's common directory. */
  repository?: string;
}

/** What a backend may use. */
export interface Workshop {
  system: System;
  /** A new empty folder on the root's filesystem, deleted when the command ends. */
  scratch(): string;
  /** Runs `action` while no other wthook process works on that topic in this project. */
  exclusive<T>(topic: string, action: () => Promise<T>): Promise<T>;
}

export interface Base {
  revision: string;
  label: string;
  /** How it was chosen: by `worktree.baseRef`, by `--base`, or as a pull request. */
  source: "fresh" | "head" | "given" | "request";
}

export interface Tree {
  id: string;
  name: string;
  path: string;
  /** A folder outside the tree for the backend's own files. It is deleted along with the tree. */
  extras: string;
  base?: Base;
  /** The git branch that the tree was given. */
  branch?: string;
  /** The hg heads and bookmarks that the clone began with. */
  inherited?: string[];
}

export interface Request {
  name: string;
  baseRef: "fresh" | "head";
  revision?: string;
  /** The checkout or worktree that the request came from. */
  caller: string;
  branch?: string;
  sparsePaths: string[];
  /** Whether the caller holds a stranger's code, which the new tree may then hold too. */
  untrusted?: boolean;
  /** A spare is built with no network, no credentials and no branch. */
  forSpare?: boolean;
}

/** How to make one checkout, with its base resolved. */
export interface Plan {
  base: Base;
  branch?: string;
  /** Whether the commit that is checked out may hold a stranger's code. */
  isUntrusted?: boolean;
  allowsSpares: boolean;
  /** Checks out the base at the tree's path, which does not exist yet. */
  build(tree: Tree): Promise<void>;
  /** Describes a spare that `build` has just made, for a later `adopt`. */
  stamp(tree: Tree): Promise<string>;
  /** Turns a spare into what `build` would give. False if that is in any doubt. */
  adopt(tree: Tree, stamp: string): Promise<boolean>;
  /** The last steps, once the tree is in its place. */
  open(tree: Tree): Promise<Pick<Tree, "base" | "branch" | "inherited">>;
}

/** Paths that are not versioned. A folder stands for all that it holds. */
export interface Unversioned {
  untracked: string[];
  ignored: string[];
}

/** What the system knows of a tree's state, whatever the user's settings would hide. */
export interface Survey extends Unversioned {
  /** Versioned files that were edited or deleted on disk. */
  edited: string[];
  /** Paths with a staged or scheduled change. */
  scheduled: string[];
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
  other: string[];
  /** The submodules, externals or subrepositories that this survey covers. */
  parts: string[];
  /** Whether there are commits that `preserve` cannot save, such as a part's. */
  commitsNeedTree: boolean;
}

export function emptySurvey(): Survey {
  return {
    untracked: [],
    ignored: [],
    edited: [],
    scheduled: [],
    other: [],
    parts: [],
    commits: 0,
    allOnDisk: true,
    restaged: [],
    unresolved: [],
    locks: [],
    commitsNeedTree: false,
  };
}

export function addUnversioned(whole: Unversioned, path: string, part: Unversioned): void {
  for (const list of ["untracked", "ignored"] as const) {
    for (const entry of part[list]) whole[list].push(`${path}/${entry}`);
  }
}

/** Adds the survey of a submodule or subrepository to its parent's. */
export function addPart(whole: Survey, path: string, part: Survey): void {
  addUnversioned(whole, path, part);
  for (const list of ["edited", "scheduled", "parts"] as const) {
    for (const entry of part[list]) whole[list].push(`${path}/${entry}`);
  }
  whole.parts.push(path);
  whole.other.push(...part.other.map((what) => `${what} in ${path}`));
  whole.commits += part.commits;
  whole.commitsNeedTree ||= part.commits > 0;
  whole.allOnDisk &&= part.allOnDisk && part.commits === 0;
}

/** A worktree's entry in the project's own repository. Only git keeps one. */
export interface Registry {
  /** Drops the entry of a vanished, unrecorded tree that would block this path. */
  vacate(path: string): Promise<void>;
  lockedByUser(tree: Tree): boolean;
  /** Guards the entry against pruning while the tree is not in its place. */
  pin(tree: Tree): Promise<void>;
  unpin(tree: Tree): Promise<void>;
  /** Points the entry at the tree's path, after a move from `formerPath`. */
  follow(tree: Tree, formerPath: string): Promise<void>;
  /** Whether the user has moved the tree elsewhere with the system's own command. */
  movedAway(tree: Tree, ownPaths: string[]): boolean;
  currentBranch(tree: Tree): Promise<string | undefined>;
  /** Lets go of the tree's branch, and deletes it if it is wthook's and holds nothing. */
  detach(tree: Tree): Promise<void>;
  /** Puts the tree back on that branch, or on a new one if it is taken. Returns its name. */
  attach(tree: Tree, branch: string): Promise<string>;
  /** Moves a tree without work to a newer base. False if it is not simply behind. */
  fastForward(tree: Tree, base: Base): Promise<boolean>;
  /** Drops the entry and the unused branch of a tree that has been deleted. */
  drop(tree: Tree): Promise<void>;
}

export interface Repository {
  plan(request: Request): Promise<Plan>;
  /** Looks below these top-level names of the tree or else the checkout, with the user's settings. */
  unversioned(names: string[], tree?: Tree): Promise<Unversioned>;
  /** Paths in the checkout that a tree needs in order to behave like it, such as ignored hooks. */
  alwaysIncluded?(): Promise<string[]>;
  /**
   * Makes paths ignored in that tree alone: all of them, or the secrets at least where that shows
   * as a change. Returns those that it could not.
   */
  ignore(tree: Tree, paths: string[], secrets: string[]): Promise<string[]>;
  /** Why the project's server cannot be used, if it has one. */
  serverTrouble(): Promise<string | undefined>;
  /** The id under which the system knows a worktree that wthook did not make. */
  idAt?(path: string): string;
  /** False if the metadata at the tree's path is another checkout's. */
  owns(tree: Tree): boolean;
  /** When someone last committed or updated there. A mere `status` does not count. */
  lastActivity(tree: Tree): number;
  /** Does ahead of time what would slow the first `status` in a new tree. */
  settle?(tree: Tree): Promise<void>;
  survey(tree: Tree): Promise<Survey>;
  /** Saves the commits that only the tree holds: on refs, which it returns, or as files there. */
  preserve(tree: Tree, archive: string, hasVanished: boolean): Promise<string[]>;
  /** The command with which the user frees the locks on these files. */
  unlockCommand?(files: string[]): string[];
  delivery: Delivery;
  registry?: Registry;
}

// A project and its trees, as every part of a backend sees them.

export interface Project {
  vcs: string;
  /** Identifies the project: its checkout, or its repository where that is bare. */
  path: string;
  /** The user's checkout, where settings and included files come from. */
  checkout: string;
  /** Where the history is, if its trees share it. */
  repository?: string;
  /** The checkouts in it, if it is a folder of them. The path "" is the folder itself. */
  members?: { path: string; vcs: string; repository?: string }[];
}

export interface Base {
  revision: string;
  label: string;
  /** How it was chosen: by `worktree.baseRef`, by `--base`, by `base`, or as a pull request. */
  source: "fresh" | "head" | "given" | "setting" | "request";
  /** For a folder of checkouts, the base of each by its path. They are not recorded. */
  members?: [string, Base][];
}

export interface Tree<State = object> {
  id: string;
  name: string;
  project: Project;
  path: string;
  base?: Base;
  /** A folder outside the tree for the backend's own files. It is deleted along with the tree. */
  extras: string;
  /** What `prepare` made. These count as ignored, and are too large to look into. */
  outputs: string[];
  /** Whether Claude Code would delete it in its place, unless the system holds it locked. */
  needsLock?: boolean;
  /** What the backend keeps in the tree's record. */
  readonly state: Partial<State>;
  remember(changes: Partial<State>): void;
  /** Holds a saved set back from clean-up for as long as the tree lasts, in place of `former`. */
  keepSet(key: string, former?: string): void;
}

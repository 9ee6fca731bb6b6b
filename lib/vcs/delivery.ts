// The part of a backend that brings work home.
import { Failure } from "../errors.ts";
import type { Properties, Version } from "../files/version.ts";
import type { MergeRules } from "../merge/lines.ts";
import type { Status } from "./status.ts";
import type { Tree } from "./tree.ts";

/** Where an apply keeps its drafts, in the checkout or its metadata. */
export const STAGING_FOLDER = ".wthook-apply";

/** A folder with some paths as one revision has them. */
export interface Snapshot {
  folder: string;
  properties?: Map<string, Properties>;
}

export interface Rename {
  from: string;
  to: string;
}

/** A new path that is to have the history of another. */
export interface Copy {
  /** The source, if the checkout has it. */
  from?: string;
  to: string;
  /** The source in the repository. */
  origin?: string;
  /** Whether `from` is a folder that goes whole. */
  isMove?: boolean;
}

/** The lasting lines of history that a checkout follows: at "", and at each path that differs. */
export type Branches = Map<string, string>;

/** How a tree's versioned files may differ from what it started from or took in since. */
export interface Changes {
  paths: string[];
  /** Those of `paths` that are gone, or no longer versioned. */
  deleted: string[];
  renames: Rename[];
  /** Those of `deleted` that may have been renamed without the system's knowledge. */
  maybeRenamed?: string[];
  copies: Copy[];
  /** The base versions of `paths`, once for each line of history that was taken in. */
  bases: Snapshot[];
  /** With several bases, their common ancestor. */
  ancestor?: Snapshot;
  branches: Branches;
  /** Changes that the system has recorded, but that are not on disk. */
  notOnDisk?: string[];
}

export const noChanges = (branches: Branches = new Map()): Changes => (
  { paths: [], deleted: [], renames: [], copies: [], bases: [], branches }
);

/** The state of the user's checkout, as far as some paths are concerned. */
export interface CheckoutStatus {
  versioned: Set<string>;
  /** With a change that is not yet committed. */
  pending: Set<string>;
  unresolved: string[];
  /** With a staged version that is neither the committed one nor the one on disk. */
  restaged: string[];
  branches: Branches;
  /** Why it can take no change just now. */
  obstacle?: Failure;
}

/** What `apply` does to the set of versioned paths. Folders come before their content. */
export interface Schedule {
  added: string[];
  /** Those of `added` whose pending deletion is taken back. */
  restored: string[];
  removed: string[];
  renames: Rename[];
  copies: Copy[];
  properties: { path: string; before: Properties; after: Properties }[];
}

export const emptySchedule = (): Schedule => (
  { added: [], restored: [], removed: [], renames: [], copies: [], properties: [] }
);

export function scheduledPaths(
  { added, removed, renames }: Pick<Schedule, "added" | "removed" | "renames">,
): string[] {
  return [...removed, ...renames.flatMap(({ from, to }) => [from, to]), ...added];
}

/** A file that was given conflict markers, with the three versions that clash. */
export interface MarkedFile {
  path: string;
  base: Version;
  ours: Version;
  work: Version;
}

export interface Delivery {
  /** Follows on the tree's status. The edited files in `except` are of no interest. */
  changes(tree: Tree, status: Status, except: Set<string>): Promise<Changes>;
  /** The properties of those paths that are versioned in the tree, or else in the checkout. */
  properties?(paths: string[], tree?: Tree): Promise<Map<string, Properties>>;
  /** Those of the paths whose content alone can change, as the system cannot be given their names. */
  cannotSchedule?(paths: string[]): Promise<Set<string>>;
  /** The system's own command that takes the tree's commits into a checkout. */
  commandForCommits?(tree: Tree): Promise<string[] | undefined>;
  /** Any two checkouts of one repository have one of these in common. */
  repositoryIds(folder: string): Promise<string[]>;

  // The rest is about the user's checkout.
  /** What is not yet committed, apart from unversioned files. */
  pending(): Promise<Changes>;
  status(paths: string[]): Promise<CheckoutStatus>;
  /** Has at least those of the paths that are pending. */
  committed(paths: string[]): Promise<Snapshot>;

  mergeRules(paths: string[]): Promise<Map<string, MergeRules>>;
  /** Changes with every commit and update. */
  position(): Promise<string>;
  /** Schedules what cannot be scheduled after the fact, and leaves the files as it found them. */
  beforeWriting?(schedule: Schedule): Promise<void>;
  /** `source` is the folder of the tree that the files came from. */
  afterWriting(schedule: Schedule, source?: string): Promise<void>;
  /** Takes back whatever part of the schedule was carried out. May revert those files. */
  undo(schedule: Schedule): Promise<void>;
  /** Has the system refuse to commit these files until the user resolves them. */
  recordConflicts?(files: MarkedFile[]): Promise<void>;
  /** Ends that, and leaves the files as they are. */
  forgetConflicts?(paths: string[]): Promise<void>;
  /** Whether a file that was read-only has to be writable once it is changed. */
  leavesWritable?(path: string): boolean;
  /** What the user has to run so that the system learns of the changes to these files, some of which are new. */
  nextSteps?(files: string[], added: string[]): string[];
}

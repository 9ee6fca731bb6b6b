// The part of a backend that makes trees and follows their moves.
import { Failure } from "../errors.ts";
import type { PathTest } from "../files/paths.ts";
import type { Version } from "../files/version.ts";
import type { System } from "../system.ts";
import { someOf } from "../text.ts";
import type { Rename, Snapshot } from "./delivery.ts";
import type { Base, Tree } from "./tree.ts";

export interface TreeRequest {
  name: string;
  baseRef: "fresh" | "head";
  revision?: string;
  /** Whether that comes from the `base` setting, and not from `--base`. */
  isSetting?: boolean;
  /** The server is asked in any case, and no older base will do. */
  mustBeNewest?: boolean;
  /** The checkout or worktree that the request came from. */
  caller: string;
  /** Whether the caller holds a stranger's code, which the new tree may then hold too. */
  untrusted?: boolean;
  branch?: string;
  sparsePaths: string[];
  /** Whether the tree gets a path by other means: from `prepare`, or as a link. */
  comesLater?: PathTest;

  /** Whether other creates keep every core busy just now. */
  isCrowded?(): boolean;
  /** Whether the `spares` setting asks for some. */
  wantsSpares?: boolean;
  /** A spare is built with no network, no credentials and no branch. */
  forSpare?: boolean;
}

/** How to make one checkout, with its base resolved. */
export interface Plan {
  base: Base;
  /** Whether the commit that is checked out may hold a stranger's code. */
  isUntrusted?: boolean;
  allowsSpares: boolean;
  /** Checks out the base at the tree's path, which does not exist yet. */
  build(tree: Tree): Promise<void>;
  /** Describes a spare that `build` has just made, for a later `adopt`. */
  stamp(tree: Tree): Promise<string>;
  /** Turns an untouched spare into what `build` would give. False if that is in any doubt. */
  adopt(tree: Tree, stamp: string): Promise<boolean>;
  /** The last steps, once the tree has moved into its place. Returns the base, if it is another. */
  finish?(tree: Tree, from: string): Promise<Base | void>;
}

/** Where an update takes a tree. Finding that out changes none of its files. */
export interface Update {
  base: Base;
  isUntrusted?: boolean;
  /** Absent if the tree is there already. */
  move?: Move;
}

export interface Move {
  /** Every path that `moveBase` may write or reset. */
  paths: string[];
  /** Among them, what the new base has renamed. */
  renames?: Rename[];
  /** Among them, those whose new version is not committed anywhere. */
  uncommitted?: string[];
  /** What stands in the way, and no merge can settle. */
  obstacles?: string[];
  /** The new base's versions. */
  snapshot(paths: string[]): Promise<Snapshot>;
  /** All that `moveBase` needs to know, as plain data. */
  destination: unknown;
}

/** A move that is under way. All pending work in `paths` has been saved, and will be put back. */
export interface Moving<To = unknown> {
  destination: To;
  paths: string[];
  /** The merged files that hold nothing pending, for where the tree's commits clash with the base. */
  merged: Map<string, Version>;
  /** For uncommitted paths, what is to count as the base. */
  bases: Map<string, Version>;
}

/** Claude Code names the tree of a pull or merge request after its number. */
export const requestNumberIn = (name: string): string | undefined => /^pr-(\d+)$/.exec(name)?.[1];

export function sourceOf({ revision, isSetting, baseRef }: TreeRequest): Base["source"] {
  if (revision === undefined) return baseRef;
  return isSetting ? "setting" : "given";
}

/** Without a revision of its own, a request for an update follows the one that the tree was given. */
export function following({ base }: Tree, request: TreeRequest): TreeRequest {
  if (request.revision !== undefined || !["given", "setting"].includes(base!.source)) {
    return request;
  }
  return { ...request, revision: base!.label, isSetting: base!.source === "setting" };
}

export const baseOption = ({ isSetting }: TreeRequest): string =>
  isSetting ? '"base" in wthook.json' : "--base";

/** A create goes on from what is here, with a note. */
export function doWithoutServer(
  system: System,
  request: TreeRequest,
  why: string,
  local: string,
  isGone = false,
): void {
  if (!request.mustBeNewest) return system.note(`${why}, so the base is the local ${local}`);
  const hint = isGone
    ? "if it was deleted or renamed, name another with --base"
    : "connect to the server, then retry";
  throw new Failure(`cannot find the newest base: ${why}`, hint);
}

export interface Trees {
  /** Starts what is slow to start, so that it is ready when it is needed. */
  prestart?(): void;
  plan(request: TreeRequest): Promise<Plan>;
  /** Whether a spare is just as it was built. It is asked while the plan is being made. */
  isUntouched(spare: Tree, sparsePaths: string[]): Promise<boolean>;
  planUpdate(tree: Tree, request: TreeRequest): Promise<Update>;
  /** Moves the tree's commits and its files onto the new base. Safe to repeat after a crash. */
  moveBase(tree: Tree, moving: Moving): Promise<void>;
  /** Ignores again what `moveBase` had to expose, once the pending work is back. */
  afterUpdate?(tree: Tree): Promise<void>;
  /** Why the project's server cannot be used, if a create would ask one. */
  serverTrouble?(): Promise<string | undefined>;
  /** The paths that the checkout versions at or below the folder. */
  versionedBelow?(folder: string): Promise<string[]>;
  /** Paths in the checkout that a tree needs in order to behave like it, such as ignored hooks. */
  alwaysIncluded?(): Promise<string[]>;
  /**
   * Makes paths ignored in that tree alone: all of them, or at least the secrets where that shows
   * as a change. It adds to those of earlier calls. Returns those that it could not.
   */
  ignore?(tree: Tree, paths: string[], secrets: string[]): Promise<string[] | void> | void;
  /** Makes included files keep to the rules of the tree's others. It may delete some. */
  adaptIncluded?(tree: Tree, files: string[]): Promise<void> | void;
  /** Keeps the deletion of these files out of a commit that takes all changes. */
  overlookDeletion?(tree: Tree, paths: string[]): Promise<void>;
  /** Notes the user's hooks. What it returns puts back and names those that have come to lead into the tree. */
  watchHooks?(tree: Tree): Promise<() => Promise<string[]>>;
  /** Does ahead of time what would slow the first `status` in a new tree. */
  settle?(tree: Tree): Promise<void>;
  /** Moves a tree without work to a newer base. False if it is not simply behind. */
  fastForward?(tree: Tree, base: Base): Promise<boolean>;

  // The events in a tree's life. Each is safe to repeat after a crash.
  beforeMove?(tree: Tree, to: string): Promise<void>;
  afterMove?(tree: Tree, from: string, into: "place" | "trash"): Promise<void>;
  /** Saves the commits that only the tree holds: on refs, which it returns, or as files there. */
  beforeDelete?(tree: Tree, archive: string, hasVanished: boolean): Promise<string[] | void>;
  /** The repository has moved, and the tree with it if it was at `from`. */
  reconnect?(tree: Tree, from: string): Promise<void>;
  forget?(tree: Tree): Promise<void>;
}

/** For commits that can neither be moved onto a base nor be merged with it. */
export function commitsClash(paths: string[]): Failure {
  return new Failure(
    `the worktree's commits clash with that base in ${someOf(paths)}`,
    "have the agent rebase them, or take the work with `wthook apply`",
  );
}

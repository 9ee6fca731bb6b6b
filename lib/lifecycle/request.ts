import type { PathTest } from "../files/paths.ts";
import type { Settings } from "../project/effective.ts";
import { laterTest } from "../setup/links.ts";
import { Client } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/tree.ts";
import type { TreeRequest } from "../vcs/trees.ts";

/** A request for a worktree, as a hook or the command line makes it. */
export interface CreateRequest extends Omit<TreeRequest, "branch" | "forSpare"> {
  project: Project;

  symlinkDirectories: string[];
  session?: string;
  client?: Client;
  trustProject?: boolean;
  transcript?: string;
  startedIn?: string;
  /** These beat the settings. */
  overrides?: Partial<Settings>;
  /** Merges the caller's pending changes into the tree, apart from the paths that come anyway. */
  bringChanges?(
    worktree: Worktree,
    caller: string,
    comesAnyway: PathTest,
  ): Promise<void>;
  /** The tree is made only to fill the cache, and is deleted at once. */
  isRehearsal?: boolean;
  /** Runs the steps of `prepare` even if they are cached. */
  force?: boolean;
}

/** What the settings add to a request for a tree. */
export function withSettings(
  request: Omit<TreeRequest, "branch"> & { symlinkDirectories?: string[] },
  { base, withChanges, prepare, spares }: Settings,
): TreeRequest {
  return {
    ...request,
    // Pending changes always fit the revision that they were made on.
    ...withChanges
      ? { baseRef: "head" }
      : request.revision === undefined && { revision: base, isSetting: true },
    comesLater: laterTest(prepare, request.symlinkDirectories),
    wantsSpares: !!spares,
  };
}

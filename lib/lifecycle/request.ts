import { Client } from "../state/record.ts";
import type { Project } from "../vcs/backend.ts";
import type { TreeRequest } from "../vcs/trees.ts";

/** A request for a worktree, as a hook or the command line makes it. */
export interface CreateRequest extends Omit<TreeRequest, "branch" | "forSpare"> {
  project: Project;
  /** The id for a new tree, which the launcher has granted. */
  id: string;
  symlinkDirectories: string[];
  session?: string;
  client?: Client;
  trustProject?: boolean;
  /** The tree is made only to fill the cache, and is deleted at once. */
  isRehearsal?: boolean;
}

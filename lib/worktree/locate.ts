import { dirname, join } from "@std/path";
import { Failure } from "../errors.ts";
import { exists, isFolder, realPath, upwards } from "../files/read.ts";
import { isSamePath, isWithin } from "../platform.ts";
import type { Site } from "../settings/roots.ts";
import type { Project } from "../vcs/backend.ts";
import { projectAt, SYSTEMS } from "../vcs/systems.ts";
import { PLACED } from "./record.ts";
import { Store } from "./store.ts";

/** Where a command was started. */
export interface Origin {
  project: Project;
  /** The top of the checkout or worktree that it was started in. */
  caller: string;
  /** Whether that is a worktree with a stranger's code. */
  untrusted?: boolean;
}

function nearest(folder: string): Origin | undefined {
  for (const caller of upwards(realPath(folder))) {
    const project = projectAt(caller);
    // Claude Code's own worktrees for pull requests have no record that says so.
    if (project) {
      return { project, caller, untrusted: /[\\/]worktrees[\\/]pr-\d+$/.test(caller) || undefined };
    }
  }
  return undefined;
}

/** The nearest project. `projectHint` is the folder that Claude Code calls the project. */
export function findOrigin(cwd: string, projectHint?: string): Origin | undefined {
  const found = isFolder(realPath(cwd)) ? nearest(cwd) : undefined;
  const hinted = projectHint ? nearest(projectHint) : undefined;
  if (!found || !hinted) return found ?? hinted;
  // For a project below a git checkout, the client sends that checkout as the directory.
  const isOverlooked = SYSTEMS[found.project.vcs].knownToClient &&
    !SYSTEMS[hinted.project.vcs].knownToClient && isWithin(found.caller, hinted.caller);
  return isOverlooked ? hinted : found;
}

/** Inside one of wthook's trees, the project is the one that the tree was made from. */
export function throughRecords(origin: Origin, isAllowed: (root: string) => boolean): Origin {
  // An external or a submodule has its own top, further down.
  for (const folder of upwards(origin.caller)) {
    const store = new Store(dirname(dirname(folder)));
    if (!store.exists || !isAllowed(store.root)) continue;
    const record = store.records()
      .find((record) => PLACED.includes(record.state) && isSamePath(store.placeOf(record), folder));
    if (record) return { project: record.project, caller: folder, untrusted: record.untrusted };
  }
  return origin;
}

export function siteOf({ path, vcs }: Project): Site {
  return { path, allowsNesting: SYSTEMS[vcs].knownToClient };
}

export function noProjectFailure(cwd: string): Failure {
  return new Failure(
    `${cwd} is not in a git, Subversion or Mercurial project`,
    "change to a folder of the project, then retry",
  );
}

/** Fails where a tree in that root would be refused by Claude Code, or be in danger. */
export function checkRootSuits(root: string, project: Project, settingsFile: string): void {
  const { knownToClient, title } = SYSTEMS[project.vcs];
  const hint = `set "root" in ${settingsFile} to a folder outside it`;
  for (const folder of upwards(root)) {
    if (knownToClient) return;
    if (exists(join(folder, ".git"))) {
      const detail = `Claude Code refuses ${title} worktrees there.`;
      throw new Failure(`${root} is inside the git checkout ${folder}`, hint, detail);
    }
    if (isSamePath(folder, project.path)) {
      const detail = "Cleaning that checkout would delete the worktrees.";
      throw new Failure(`${root} is inside the ${title} checkout ${folder}`, hint, detail);
    }
  }
}

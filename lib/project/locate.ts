import { join } from "@std/path";
import { Failure } from "../errors.ts";
import { exists, isFolder, realPath, upwards } from "../files/read.ts";
import { isNetworkPath, isSamePath, isWithin } from "../platform.ts";
import { asList } from "../text.ts";
import type { Project } from "../vcs/backend.ts";
import { backendOf, BACKENDS, projectAt, VCS_TITLES } from "../vcs/systems.ts";
import { type Machine, personal } from "./layers.ts";
import type { ProjectSite } from "./roots.ts";

/** Where a command was started. */
export interface Origin {
  project: Project;
  /** The top of the checkout or worktree that it was started in. */
  caller: string;
  /** Whether that is a worktree with a stranger's code. */
  untrusted?: boolean;
}

/** Deno opens a network share only for a program that is not confined at all. */
function localPath(folder: string): string {
  // A mapped drive shows what it is in its real path.
  const real = isNetworkPath(folder) ? folder : realPath(folder);
  if (!isNetworkPath(real)) return real;
  throw new Failure(
    `${folder} is on a network share, where wthook cannot confine itself`,
    "check the project out on a local disk, and work there",
  );
}

function nearest(folder: string): Origin | undefined {
  for (const caller of upwards(localPath(folder))) {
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
  const found = isFolder(localPath(cwd)) ? nearest(cwd) : undefined;
  const hinted = projectHint ? nearest(projectHint) : undefined;
  if (!found || !hinted) return found ?? hinted;
  // For a project below a git checkout, the client sends that checkout as the directory.
  const isOverlooked = backendOf(found.project).knownToClient &&
    !backendOf(hinted.project).knownToClient && isWithin(found.caller, hinted.caller);
  return isOverlooked ? hinted : found;
}

export function siteOf(project: Project): ProjectSite {
  return { path: project.path, allowsNesting: backendOf(project).knownToClient };
}

export function noProjectFailure(cwd: string): Failure {
  return new Failure(
    `${cwd} is not in a ${asList(VCS_TITLES, "or")} project`,
    "change to a folder of the project, then retry",
  );
}

/** Fails where a tree in that root would be refused by Claude Code, or be in danger. */
export function checkRootSuits(root: string, project: Project, machine: Machine): void {
  const { knownToClient, title } = backendOf(project);
  const hint = `set "root" in ${personal(machine, "root").file} to a folder outside it`;
  for (const folder of upwards(root)) {
    if (knownToClient) return;
    const known = BACKENDS.find(({ knownToClient, metadata }) =>
      knownToClient && exists(join(folder, metadata))
    );
    if (known) {
      const detail = `Claude Code refuses ${title} worktrees there.`;
      throw new Failure(`${root} is inside the ${known.title} checkout ${folder}`, hint, detail);
    }
    if (isSamePath(folder, project.path)) {
      const detail = "Cleaning that checkout would delete the worktrees.";
      throw new Failure(`${root} is inside the ${title} checkout ${folder}`, hint, detail);
    }
  }
}

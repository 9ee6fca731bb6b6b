import { join } from "@std/path";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists, isFolder, realPath, upwards } from "../files/read.ts";
import { readableChildrenOf } from "../files/walk.ts";
import { isNetworkPath, isSamePath, isSystemFolder, isWithin } from "../platform_paths.ts";
import { asList } from "../text.ts";
import {
  backendOf,
  BACKENDS,
  folderWith,
  perforceAt,
  projectAt,
  VCS_TITLES,
} from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import { emptyLayer, type Machine, personal } from "./layers.ts";
import type { ProjectSite } from "./roots.ts";
import type { Search } from "./search.ts";

/** Where a command was started. */
export interface Origin {
  project: Project;
  /** The top of the checkout or worktree that it was started in. */
  caller: string;
  /** Whether that is a worktree with a stranger's code. */
  untrusted?: boolean;
}

/** Deno opens a network share only for a program that is not confined at all. */
export function localPath(folder: string): string {
  // A mapped drive shows what it is in its real path.
  const real = isNetworkPath(folder) ? folder : realPath(folder);
  if (!isNetworkPath(real)) return real;
  throw new Failure(
    `${folder} is on a network share, where wthook cannot confine itself`,
    "check the project out on a local disk, and work there",
  );
}

const originAt = (caller: string, project: Project): Origin => // Claude Code's own worktrees for pull requests have no record that says so.
({ project, caller, untrusted: /[\\/]worktrees[\\/]pr-\d+$/.test(caller) || undefined });

/** The nearest checkout, whatever the settings say. */
export function nearestCheckout(folder: string): Project | undefined {
  return [...upwards(localPath(folder))].map(projectAt).find(Boolean);
}

async function nearest(folder: string, search: Search): Promise<Origin | undefined> {
  for (const caller of upwards(localPath(folder))) {
    const hasSettings = exists(emptyLayer(join(caller, ".claude")).file);
    const project =
      (hasSettings && (await import("./declared.ts")).declaredProject(caller, search)) ||
      projectAt(caller) || workspaceAt(caller, search);
    if (project) return originAt(caller, project);
  }
  return undefined;
}

/** Inside a checkout, a P4CONFIG file is just one of its files. A checkout of the home folder is another matter. */
function workspaceAt(folder: string, search: Search): Project | undefined {
  const workspace = mayBeCopied(folder, search) ? perforceAt(folder, search.env) : undefined;
  const isInCheckout = workspace &&
    [...upwards(folder)].some((above) => mayBeCopied(above, search) && projectAt(above));
  return isInCheckout ? undefined : workspace;
}

/** A P4CONFIG file in the home folder holds defaults, and checkouts there are unrelated. */
const mayBeCopied = (folder: string, { locations }: Search) =>
  !isWithin(folder, locations.home) && !isSystemFolder(folder);

/** The nearest project. `projectHint` is the folder that Claude Code calls the project. */
export async function findOrigin(
  search: Search,
  cwd: string,
  projectHint?: string,
): Promise<Origin | undefined> {
  const found = isFolder(localPath(cwd)) ? await nearest(cwd, search) : undefined;
  const hinted = projectHint ? await nearest(projectHint, search) : undefined;
  if (!found || !hinted) return found ?? hinted;
  // For a project below a git checkout, the client sends that checkout as the directory.
  const isOverlooked = backendOf(found.project).knownToClient &&
    !backendOf(hinted.project).knownToClient && isWithin(found.caller, hinted.caller);
  // A session that began in a folder of checkouts may have gone into one of them.
  const isMember = !!hinted.project.members && isWithin(hinted.caller, found.caller);
  return isOverlooked || isMember ? hinted : found;
}

const MOST_UNLISTED_MEMBERS = 16;

/** A folder that is in no project, as the project of the checkouts that are directly in it. */
export async function folderOrigin(search: Search, path: string): Promise<Origin | undefined> {
  const folder = localPath(path);
  if (!mayBeCopied(folder, search) || await nearest(folder, search)) return undefined;
  const checkouts = new Map<string, Project>();
  for (const { name, kind } of readableChildrenOf(folder, "") ?? []) {
    const isOpen = kind === "folder" && readableChildrenOf(folder, name);
    const found = isOpen && await nearest(at(folder, name), search);
    // A bare repository has no files to work on.
    if (found && found.project.repository !== found.caller && !found.project.members) {
      checkouts.set(name, found.project);
    }
    if (checkouts.size > MOST_UNLISTED_MEMBERS) return undefined;
  }
  return checkouts.size > 0 ? originAt(folder, folderWith(folder, checkouts)) : undefined;
}

export function siteOf(project: Project): ProjectSite {
  return { path: project.path, allowsNesting: backendOf(project).knownToClient };
}

export function noProjectFailure(cwd: string): Failure {
  return new Failure(
    `${cwd} is not in a ${asList(VCS_TITLES, "or")} project`,
    `change to a folder of the project; or, in its .claude/wthook.json, set "vcs": "none" to work on plain copies, or list more than ${MOST_UNLISTED_MEMBERS} checkouts under "members"`,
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

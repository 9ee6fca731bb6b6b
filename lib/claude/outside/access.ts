// Claude Code's sandbox and its blocks let an agent work only in the project, until they are told more.
import { join, resolve } from "@std/path";
import { realPath } from "../../files/read.ts";
import { whyNotInCheckout } from "../../lifecycle/placement.ts";
import { isWithin } from "../../platform_paths.ts";
import type { Machine } from "../../project/layers.ts";
import { expandHome } from "../../project/locations.ts";
import { prefersCheckout } from "../../project/roots.ts";
import type { Context } from "../../state/context.ts";
import { projectFolderOf } from "../../state/names.ts";
import { backendOf } from "../../vcs/systems.ts";
import type { Project } from "../../vcs/tree.ts";
import { addToList, asObject } from "../json_edit.ts";
import { restrictionsIn } from "../restrictions.ts";
import type { SettingsPath } from "../settings.ts";

/** One value that a list in `.claude/settings.local.json` lacks. */
export interface MissingAccess {
  keys: string[];
  folder: string;
}

/** `treesFolder` holds the project's trees, and no other project's. */
export function missingAccess(
  { locations }: Machine,
  project: Project,
  treesFolder: string,
  files: SettingsPath[],
): MissingAccess[] {
  const { isSandboxed, blocksOutside, additionalDirectories, allowWrite } = restrictionsIn(files);
  const isIn = (listed: string[], folder: string) =>
    listed.some((one) =>
      isWithin(realPath(resolve(project.checkout, expandHome(one, locations.home))), folder)
    );
  const missing: MissingAccess[] = [];
  if ((isSandboxed || blocksOutside) && !isIn(additionalDirectories, treesFolder)) {
    missing.push({ keys: ["permissions", "additionalDirectories"], folder: treesFolder });
  }
  const backend = backendOf(project);
  // Claude Code finds a git worktree's repository by itself.
  const shared = isSandboxed && !backend.knownToClient ? backend.sharedFolders?.(project) : [];
  for (const folder of new Set(shared)) {
    if (!isIn(allowWrite, folder)) {
      missing.push({ keys: ["sandbox", "filesystem", "allowWrite"], folder });
    }
  }
  return missing;
}

/** The same for the trees that the project would get now. */
export async function missingAccessFor(
  context: Context,
  project: Project,
  files: SettingsPath[],
): Promise<MissingAccess[]> {
  if (prefersCheckout(context.machine, project) && !await whyNotInCheckout(context, project)) {
    return [];
  }
  const treesFolder = join(context.stores[0].root, await projectFolderOf(project.path));
  return missingAccess(context.machine, project, treesFolder, files);
}

export function withAccess(text: string, missing: MissingAccess[]): string {
  return missing.reduce((text, { keys, folder }) => addToList(text, keys, folder), asObject(text));
}

/** As JSON on one line. */
export const accessLines = (missing: MissingAccess[]): string =>
  JSON.stringify(JSON.parse(withAccess("", missing)));

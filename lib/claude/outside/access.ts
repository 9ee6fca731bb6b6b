// Claude Code's sandbox and its blocks let an agent work only in the project, until they are told more.
import { join, resolve } from "@std/path";
import { at } from "../../files/paths.ts";
import { exists, realPath } from "../../files/read.ts";
import { whyNotInCheckout } from "../../lifecycle/placement.ts";
import { isWithin } from "../../platform_paths.ts";
import type { Machine } from "../../project/layers.ts";
import { expandHome } from "../../project/locations.ts";
import { prefersCheckout } from "../../project/roots.ts";
import type { Context } from "../../state/context.ts";
import { projectFolderOf } from "../../state/names.ts";
import { LOCAL_SETTINGS } from "../../vcs/include_list.ts";
import { backendOf } from "../../vcs/systems.ts";
import type { Project } from "../../vcs/tree.ts";
import { addToList, asObject, nodeAt } from "../json_edit.ts";
import { restrictionsIn } from "../restrictions.ts";
import type { SettingsPath } from "../settings.ts";

/** One value that a list in a settings file lacks. */
export interface MissingAccess {
  where: SettingsPath;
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
  const local: SettingsPath = { scope: "local", file: at(project.checkout, LOCAL_SETTINGS) };
  const keys = ["permissions", "additionalDirectories"];
  if (blocksOutside) {
    // A project's own files cannot lift a block, and nor can a folder that is not there as the session starts.
    const own = files.filter(({ scope }) => scope === "user" || scope === "managed");
    if (!isIn(restrictionsIn(own).additionalDirectories, treesFolder) || !exists(treesFolder)) {
      missing.push({ where: own[0]!, keys, folder: treesFolder });
    }
  } else if (isSandboxed && !isIn(additionalDirectories, treesFolder)) {
    missing.push({ where: local, keys, folder: treesFolder });
  }
  const backend = backendOf(project);
  // Claude Code finds a git worktree's repository by itself.
  const shared = isSandboxed && !backend.knownToClient ? backend.sharedFolders?.(project) : [];
  for (const folder of new Set(shared)) {
    if (!isIn(allowWrite, folder)) {
      missing.push({ where: local, keys: ["sandbox", "filesystem", "allowWrite"], folder });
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

export function withAccess(original: string, missing: MissingAccess[]): string {
  let text = asObject(original);
  for (const { keys, folder } of missing) {
    const isListed = nodeAt(text, keys)?.children?.some(({ value }) => value === folder);
    if (!isListed) text = addToList(text, keys, folder);
  }
  return text;
}

export const byFile = (
  missing: MissingAccess[],
): MissingAccess[][] => [...Map.groupBy(missing, ({ where }) => where.file).values()];

/** The JSON that is missing, and the file that it belongs in. */
export function describeAccess(missing: MissingAccess[]): string {
  return byFile(missing).map((some) =>
    `${JSON.stringify(JSON.parse(withAccess("", some)))} to ${some[0]!.where.file}`
  ).join(", and ");
}

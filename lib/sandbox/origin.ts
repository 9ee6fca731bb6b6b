// Which project a call is about.
import { dirname, isAbsolute, join, resolve } from "@std/path";
import type { Invocation } from "../cli/invocation.ts";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists, isFolder, realPath, upwards } from "../files/read.ts";
import { isWithin, withSlashes } from "../platform.ts";
import type { Machine } from "../project/layers.ts";
import {
  findOrigin,
  folderOrigin,
  localPath,
  nearestCheckout,
  type Origin,
  siteOf,
} from "../project/locate.ts";
import { hasRelativeRoot, resolveRoots } from "../project/roots.ts";
import { isAmongTrees } from "../vcs/include_list.ts";

export function mayBeInTree(folder?: string): boolean {
  try {
    return folder !== undefined &&
      (isAmongTrees(withSlashes(resolve(folder))) || rootsAbove(folder).length > 0);
  } catch {
    // Such as a network share, on which there is no root.
    return false;
  }
}

function rootsAbove(folder: string): string[] {
  return [...upwards(resolve(folder))].filter((one) => exists(join(one, ".wthook")));
}

async function originInTree(machine: Machine, path: string): Promise<Origin | undefined> {
  if (!mayBeInTree(path)) return undefined;
  const { Store } = await import("../state/store.ts");
  const { recordedOrigin } = await import("../state/origin.ts");
  const above = rootsAbove(realPath(path)).filter((root) => isUsableRoot(machine, root));
  const roots = new Set([...above, ...resolveRoots(machine).known]);
  return recordedOrigin(path, [...roots].map((root) => new Store(root)));
}

export async function originOf(invocation: Invocation): Promise<Origin | undefined> {
  const { command, event, args: [argument], cwd, env, machine } = invocation;
  const search = { locations: machine.locations, env };
  const isPath = command === "remove" && isAbsolute(argument!);
  const given = isPath ? argument : undefined;
  const removed = event?.hook_event_name === "WorktreeRemove" ? event.worktree_path : given;
  if (removed !== undefined) {
    // A removal goes by its path alone. A relative root lies two levels up, in its project.
    return hasRelativeRoot(machine)
      ? await findOrigin(search, resolve(removed, "../../.."))
      : undefined;
  }
  const folder = command === "background"
    ? argument
    : resolve(cwd, event?.cwd ?? String(invocation.flags.into ?? "."));
  if (folder === undefined) return undefined;
  const real = localPath(folder);
  if (invocation.flags.into && !isFolder(real)) {
    throw new Failure(
      `${folder} is not a folder`,
      "give --into the path of a checkout or a worktree",
    );
  }
  const hint = event && env.CLAUDE_PROJECT_DIR;
  const inTree = await originInTree(machine, folder);
  if (inTree) return inTree;
  const isMaking = event ? event.hook_event_name === "WorktreeCreate" : MAKING.includes(command);
  // A project that cannot be made out any more, as with a member missing, still has trees to look after.
  const found = await findOrigin(search, folder, hint).catch((error) => {
    if (isMaking || command === "apply") throw error;
    return undefined;
  });
  if (isMaking) {
    const top = hint || (!found && folder);
    const implied = top && await folderOrigin(search, top);
    if (implied && isWithin(implied.caller, real)) return implied;
  } else if (!event && command !== "background") {
    const around = await folderOfTrees(invocation, real, found);
    if (around) return around;
  }
  return found && (await originInTree(machine, found.caller) ?? found);
}

/** To other commands, a folder that just happens to hold checkouts is still outside any project. */
const MAKING = ["create", "warm", "init", "trust", "doctor"];

/** The folder of checkouts around the path that has trees, unless the nearer project has the one that is meant. */
async function folderOfTrees(
  { machine, args: [name] }: Invocation,
  path: string,
  nearer?: Origin,
): Promise<Origin | undefined> {
  if (nearer && isAbsolute(name ?? "")) return undefined;
  const roots = resolveRoots(machine);
  if (nearer?.project.members || !roots.known.some((root) => exists(join(root, ".wthook")))) {
    return undefined;
  }
  const records = (await import("../state/store.ts")).storesOf(roots).flatMap((store) =>
    store.records()
  )
    .filter((record) =>
      record.name && (name === undefined || isAbsolute(name) || record.name.startsWith(name))
    );
  if (records.some(({ project }) => project.path === nearer?.project.path)) return undefined;
  const { project } =
    records.find(({ project: { members, checkout } }) =>
      nearer
        ? members?.some((member) => at(checkout, member.path) === nearer.caller)
        : members && isWithin(checkout, path)
    ) ?? {};
  return project && { project, caller: project.checkout };
}

/** Whether records in that folder can be believed. */
function isUsableRoot(machine: Machine, root: string): boolean {
  const holder = hasRelativeRoot(machine) ? nearestCheckout(dirname(root)) : undefined;
  return resolveRoots(machine, holder && siteOf(holder)).allowed.some((allowed) =>
    isWithin(allowed, root)
  );
}

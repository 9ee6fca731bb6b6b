// Which project a call is about.
import { dirname, isAbsolute, join, resolve } from "@std/path";
import { isPathArgument } from "../cli/arguments.ts";
import type { Invocation } from "../cli/invocation.ts";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists, isFolder, realPath, upwards } from "../files/read.ts";
import { isWithin } from "../platform_paths.ts";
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
import { recordedOrigin } from "../state/origin.ts";
import { Store, storesOf } from "../state/store.ts";
import { mayBeInTree } from "./glance.ts";

function rootsAbove(folder: string): string[] {
  return [...upwards(resolve(folder))].filter((one) => exists(join(one, ".wthook")));
}

function originInTree(machine: Machine, path: string): Origin | undefined {
  if (!mayBeInTree(resolve(path))) return undefined;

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
    : resolve(cwd, event?.cwd ?? placeGiven(invocation));
  if (folder === undefined) return undefined;
  const real = localPath(folder);
  if (!event && placeGiven(invocation) !== "." && !isFolder(real)) {
    throw new Failure(
      `${folder} is not a folder`,
      "give the path of a checkout or a worktree",
    );
  }
  const hint = event && env.CLAUDE_PROJECT_DIR;
  const inTree = originInTree(machine, folder);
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
    const around = folderOfTrees(invocation, real, found);
    if (around) return around;
  }
  return found && (originInTree(machine, found.caller) ?? found);
}

/** To other commands, a folder that just happens to hold checkouts is still outside any project. */
const MAKING = ["create", "warm", "init", "trust", "doctor"];

/** The folder of checkouts around the path that has trees, unless the nearer project has the one that is meant. */
function folderOfTrees(
  { machine, args: [name] }: Invocation,
  path: string,
  nearer?: Origin,
): Origin | undefined {
  if (nearer && isAbsolute(name ?? "")) return undefined;
  const roots = resolveRoots(machine);
  if (nearer?.project.members || !roots.known.some((root) => exists(join(root, ".wthook")))) {
    return undefined;
  }
  const records = storesOf(roots).flatMap((store) => store.records())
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

/** The folder that a command is about, where that is not the one that it is run in. */
function placeGiven({ command, args: [argument], flags }: Invocation): string {
  if (command === "prepare" && argument !== undefined && isPathArgument(argument)) return argument;
  return String(flags.into ?? ".");
}

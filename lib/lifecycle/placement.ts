// Where a new tree goes: for git into the checkout, as Claude Code's own do, and else into the root.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { deleteIfEmpty, deleteTree } from "../files/delete.ts";
import { at, isAtOrBelow, parentOf } from "../files/paths.ts";
import { rename } from "../files/patience.ts";
import { isFolder } from "../files/read.ts";
import { ignoreAllIn, ignoresAll } from "../files/write.ts";
import { prefersCheckout, whyOffLimits } from "../project/roots.ts";
import { type Context, scratchIn, vcsOf } from "../state/context.ts";
import type { Placement } from "../state/record.ts";
import { TREES_FOLDER, treesFolderOf } from "../vcs/include_list.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";

/** Why the checkout's own folder of worktrees will not do, as far as can be told without writing. */
export async function whyNotInCheckout(
  context: Context,
  project: Project,
): Promise<string | undefined> {
  const offLimits = whyOffLimits(context.machine, project);
  if (offLimits) return offLimits;
  // That file is written only once the answer below has been "no".
  if (ignoresAll(treesFolderOf(project))) return undefined;
  const { versionedBelow } = await vcsOf(context, project).trees();
  const holder = parentOf(TREES_FOLDER);
  const versioned = await versionedBelow?.(holder) ?? [];
  const isTaken = versioned.some((path) => path === holder || isAtOrBelow(TREES_FOLDER, path));
  return isTaken ? "is under version control" : undefined;
}

export async function choosePlacement(context: Context, project: Project): Promise<Placement> {
  if (!prefersCheckout(context.machine, project)) return {};
  const found = await whyNotInCheckout(context, project) ?? probe(context, project);
  if (typeof found !== "string") return found;
  context.system.note(
    `${treesFolderOf(project)} ${found}, so the worktree lies in ${context.stores[0].root}`,
  );
  return {};
}

/** Only a rename tells: two mounts of one disk look alike, yet none leads from one to the other. */
function probe(context: Context, project: Project): Placement | string {
  const id = context.newIds[0]!;
  const folder = treesFolderOf(project);
  const trial = at(folder, `+${id}`);
  try {
    ensureDirSync(trial);
    ignoreAllIn(folder);
  } catch {
    return "cannot be written";
  } finally {
    if (isFolder(trial)) deleteTree(trial);
  }
  if (canMove(scratchIn(context, context.stores[0]), trial)) return { inCheckout: true };
  const [entry] = backendOf(project).entriesOf!({ id, project });
  if (canMove(entry!, trial)) return { inCheckout: true, storedInRepository: true };
  return "is on another filesystem than both the root and the repository";
}

/** Tries it with an empty folder, and leaves nothing at either path. */
function canMove(from: string, to: string): boolean {
  try {
    ensureDirSync(from);
    rename(from, to);
    return true;
  } catch {
    return false;
  } finally {
    deleteIfEmpty(from);
    deleteIfEmpty(to);
  }
}

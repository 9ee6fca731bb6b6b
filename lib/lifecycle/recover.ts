// Whoever holds a tree's lock and finds it in a passing state knows that its process has ended.
import { exists } from "../files/read.ts";
import { UNFINISHED } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { deleteWorktree } from "./removal/delete.ts";
import { backInPlace, moveToTrash } from "./removal/trash.ts";

/** Completes or takes back a create, removal or restore that was cut short. */
export async function undoOrComplete(worktree: Worktree): Promise<Worktree | undefined> {
  if (worktree.is(...UNFINISHED)) return void await deleteWorktree(worktree);
  if (worktree.is("leaving") && !worktree.hasVanished && worktree.isInPlace) {
    return await backInPlace(worktree);
  }
  if (!worktree.is("restoring")) return worktree;
  if (!exists(worktree.trash)) return await backInPlace(worktree);
  return worktree.become({
    ...worktree.record,
    state: "trashed",
    name: worktree.record.formerName,
  });
}

/** Leaves the tree either active and in its place, or done with that place. */
export async function recover(found: Worktree): Promise<Worktree | undefined> {
  let worktree = await undoOrComplete(found);
  if (worktree?.is("active") && !worktree.isInPlace) worktree = await moveToTrash(worktree);
  return worktree?.is("leaving")
    ? await (await import("./removal/finish_removal.ts")).finishRemoval(worktree)
    : worktree;
}

import { basename } from "@std/path";
import { deleteIfEmpty } from "../../files/delete.ts";
import { isHeld } from "../../files/patience.ts";
import { exists } from "../../files/read.ts";
import { moveTree } from "../../files/write.ts";
import { unstoppable } from "../../state/context.ts";
import { Worktree } from "../../state/worktree.ts";

/** The quick half of a removal: one rename. `finishRemoval` does the rest. */
export async function moveToTrash(
  active: Worktree<"active">,
  deadline?: number,
): Promise<Worktree<"leaving">> {
  const { context, store, record, place } = active;
  const vanished = !active.isInPlace;
  const worktree = active.become({
    ...record,
    state: "leaving",
    removedAt: Date.now(),
    vanished,
    trashFolder: basename(place),
  });
  const { trash } = worktree;
  if (vanished) return worktree;
  try {
    await (await worktree.vcs.trees()).beforeMove?.(worktree.at(place), trash);
    moveTree(place, trash, deadline);
    return worktree;
  } catch (error) {
    await backInPlace(new Worktree<"leaving">(unstoppable(context), store, worktree.record));
    throw error;
  }
}

/** The same, but a tree that a program holds stays active, for clean-up to try again. */
export async function moveToTrashOnceFree(active: Worktree<"active">, deadline?: number) {
  try {
    return await moveToTrash(active, deadline);
  } catch (error) {
    if (!isHeld(error)) throw error;
    return active.become({ ...active.record, awaitsTrash: true });
  }
}

/** Ends a restore, or a removal that never got as far as the rename. Safe to repeat. */
export async function backInPlace(
  worktree: Worktree<"leaving" | "restoring">,
): Promise<Worktree<"active">> {
  const { place, trash } = worktree;
  if (exists(place)) {
    await (await worktree.vcs.trees()).afterMove?.(worktree.at(place), trash, "place");
  }
  if (trash !== worktree.trashHolder) deleteIfEmpty(worktree.trashHolder);
  const anew = worktree.record.state === "restoring" &&
    { usedAt: Date.now(), clients: [], appliedTo: undefined, heldWork: true };
  return worktree.become({ ...worktree.record, ...anew, state: "active" });
}

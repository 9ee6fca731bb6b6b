import { deleteLargeTree, deleteTree } from "../../files/delete.ts";
import { exists } from "../../files/read.ts";
import { draftOf, moveTree } from "../../files/write.ts";
import { endLeftovers } from "../../setup/leftovers.ts";
import { unstoppable } from "../../state/context.ts";
import { enqueue } from "../../state/jobs.ts";
import { UNFINISHED } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";

/** Deletes a tree for good, after saving the commits that only it holds. Returns their refs. */
export async function deleteWorktree(worktree: Worktree): Promise<string[]> {
  const { store, record, trash, stage, archive } = worktree;
  const { id, state } = record;
  const recordFile = store.path("records", `${id}.json`);
  if (state === "archived") {
    [archive, recordFile].forEach(deleteTree);
    return [];
  }
  const trees = await worktree.vcs.trees();
  const tree = worktree.at(trash);
  await endLeftovers(worktree, worktree.place);
  const refs = state === "trashed" &&
    await trees.beforeDelete?.(tree, archive, worktree.hasVanished);
  if (worktree.isInPlace) moveTree(worktree.place, trash);
  // An unfinished tree is deleted in any case, so undoing needs no write on a full disk.
  if (!worktree.is("deleting", ...UNFINISHED)) worktree.become({ ...record, state: "deleting" });

  // A program that outlived a killed wthook may still write to the old path, but not to this one.
  if (exists(stage) && !exists(trash)) moveTree(stage, trash);
  // An unfinished tree's entry does not know where it is, and so can go first: a signal leaves
  // little time, and the user's repository matters more than wthook's own trash.
  if (state === "creating" && !record.storedInRepository) await trees.forget?.(tree);
  for (
    const folder of [
      worktree.trashHolder,
      stage,
      worktree.readyOutputs,
      store.path("applied", id),
      tree.extras,
    ]
  ) {
    await deleteLargeTree(folder);
  }
  await trees.forget?.(tree);

  const manifest = store.path("manifests", `${id}.json`);
  [manifest, draftOf(manifest), draftOf(recordFile)].forEach(deleteTree);
  if (exists(archive)) worktree.become({ ...record, state: "archived" });
  else deleteTree(recordFile);
  return refs || [];
}

/** Deletes a tree whose making has failed, or was stopped by a signal. */
export async function abandon({ context, store, record }: Worktree): Promise<void> {
  // The first error is the one to report. The record is still there for the next sweep.
  await deleteWorktree(new Worktree(unstoppable(context), store, record)).catch(() =>
    enqueue({ context, store })
  );
}

import { deleteLargeTree, deleteTree } from "../files/delete.ts";
import { exists } from "../files/read.ts";
import { draftOf, moveTree } from "../files/write.ts";
import { isUnfinished } from "./record.ts";
import type { Worktree } from "./worktree.ts";

/** Deletes a tree for good, after saving the commits that only it holds. Returns their refs. */
export async function dispose(worktree: Worktree): Promise<string[]> {
  const { store, repository, trash, stage, archive, record: { id, state } } = worktree;
  const tree = worktree.at(trash);
  const refs = state === "trashed"
    ? await repository.preserve(tree, archive, worktree.record.vanished ?? false)
    : [];
  if (worktree.isInPlace) await moveTree(worktree.place, trash);
  // An unfinished tree is deleted in any case, so undoing needs no write on a full disk.
  if (state !== "deleting" && !isUnfinished(worktree.record)) worktree.save({ state: "deleting" });

  // A program that outlived a killed wthook may still write to the old path, but not to this one.
  if (exists(stage) && !exists(trash)) await moveTree(stage, trash);
  // An unfinished tree's entry does not know where it is, and so can go first: a signal leaves
  // little time, and the user's repository matters more than wthook's own trash.
  if (state === "creating") await repository.registry?.drop(tree);
  await deleteLargeTree(trash);
  await deleteLargeTree(stage);
  await repository.registry?.drop(tree);

  await deleteLargeTree(store.path("applied", id));
  deleteTree(tree.extras);
  const [manifest, record] = [
    store.path("manifests", `${id}.json`),
    store.path("records", `${id}.json`),
  ];
  for (const file of [manifest, draftOf(manifest), draftOf(record)]) deleteTree(file);
  if (exists(archive)) worktree.save({ state: "archived" });
  else deleteTree(record);
  return refs;
}

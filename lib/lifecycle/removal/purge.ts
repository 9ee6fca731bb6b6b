import { Failure } from "../../errors.ts";
import { deleteLargeTree } from "../../files/delete.ts";
import { exists, namesIn } from "../../files/read.ts";
import { setsIn } from "../../state/context.ts";
import { JOURNAL_FILE } from "../../state/store.ts";
import { Worktree } from "../../state/worktree.ts";
import { deleteWorktree } from "./delete.ts";
import { recover } from "../recover.ts";
import { remove } from "./remove.ts";

/** Deletes a tree now, with all that was saved of it. Its `onRemove` still runs. */
export async function purge(found: Worktree): Promise<void> {
  const { context, store, place, record: { id, name } } = found;
  if (found.is("active")) await remove(context, place, { attended: true });
  await found.locked(async (current) => {
    const worktree = await recover(current);
    if (worktree?.is("active")) {
      throw new Failure(`${name} has just been restored`, "see `wthook list`");
    }
    if (!worktree) return;
    // In this state its commits are not saved, and a crash leaves the rest to clean-up.
    await deleteWorktree(
      worktree.is("archived")
        ? worktree
        : worktree.become({ ...worktree.record, state: "deleting" }),
    );
  });
  const needed = new Set(store.records().flatMap(({ sets = [] }) => sets));
  for (const key of found.record.sets?.filter((key) => !needed.has(key)) ?? []) {
    await setsIn(context, store).delete(key);
  }
  for (const folder of namesIn(store.path("saved")).filter((folder) => folder.includes(id))) {
    // With its journal, it belongs to an apply that has yet to be undone.
    if (!exists(store.path("saved", `${folder}/${JOURNAL_FILE}`))) {
      await deleteLargeTree(store.path("saved", folder));
    }
  }
}

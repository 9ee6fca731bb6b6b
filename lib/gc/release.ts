import * as z from "zod/mini";
import { deleteTree } from "../files/delete.ts";
import { namesIn } from "../files/read.ts";
import { deleteWorktree } from "../lifecycle/removal/delete.ts";
import { type Context, setsIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import { collectGarbage } from "./background.ts";

/** Deletes all that only makes creates faster: the spares with their entries, and the cache. */
export async function releaseSparesAndCache(context: Context): Promise<void> {
  // This waits for any spare that is being built, and empties the trash of trees without work.
  await collectGarbage(context, false);
  for (const found of Worktree.all(context)) {
    if (found.is("spare")) {
      await found.locked(async (spare) => spare.is("spare") && await deleteWorktree(spare));
    }
  }
  for (const store of context.stores.filter((store) => store.exists)) {
    const needed = new Set(store.records().flatMap(({ sets = [] }) => sets));
    // A record that cannot be read may need what a plain copy began as.
    const kind = store.unreadable().length > 0 ? z.object({ command: z.string() }) : z.unknown();
    const sets = setsIn(context, store);
    for (const { key } of sets.all(kind)) if (!needed.has(key)) await sets.delete(key);
    for (const name of namesIn(store.path("demand"))) deleteTree(store.path("demand", name));
  }
}

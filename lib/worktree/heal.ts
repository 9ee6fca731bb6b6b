// Whoever holds a tree's lock and finds it in a passing state knows that its process has ended.
import { exists } from "../files/read.ts";
import { dispose } from "./dispose.ts";
import { isUnfinished } from "./record.ts";
import { finishRestore } from "./restore.ts";
import { finishRemoval, moveToTrash, stay } from "./trash.ts";
import type { Worktree } from "./worktree.ts";

/** Completes or takes back a create, removal or restore that was cut short. */
export async function recover(worktree: Worktree): Promise<void> {
  const { state, name, formerName = name, vanished } = worktree.record;
  if (isUnfinished(worktree.record)) await dispose(worktree);
  else if (state === "leaving" && !vanished && worktree.isInPlace) await stay(worktree);
  else if (state === "restoring" && !exists(worktree.trash)) await finishRestore(worktree);
  else if (state === "restoring") {
    worktree.save({ state: "trashed", name: formerName, formerName: undefined });
  }
}

/** Leaves the tree either active and in its place, or done with that place. */
export async function heal(worktree: Worktree): Promise<void> {
  await recover(worktree);
  if (worktree.record.state === "active" && !worktree.isInPlace) await moveToTrash(worktree);
  if (worktree.record.state === "leaving") await finishRemoval(worktree);
}

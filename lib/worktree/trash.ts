import { ensureDirSync } from "@std/fs/ensure-dir";
import { exists } from "../files/read.ts";
import { moveTree } from "../files/write.ts";
import { keepDays } from "../settings/layers.ts";
import { DAY } from "../text.ts";
import { runTolerantly } from "./commands.ts";
import { unstoppable } from "./context.ts";
import { log } from "./log.ts";
import { isAutomaticName } from "./names.ts";
import type { Work } from "./record.ts";
import { settingsOf, UNAPPROVED_NOTE } from "./trust.ts";
import { hasWork, NO_WORK, workIn } from "./work.ts";
import { Worktree } from "./worktree.ts";

/** The quick half of a removal: one rename. `finishRemoval` does the rest. */
export async function moveToTrash(worktree: Worktree): Promise<void> {
  const { context, store, place, trash } = worktree;
  const vanished = !worktree.isInPlace;
  worktree.save({ state: "leaving", removedAt: Date.now(), vanished, refusal: undefined });
  if (vanished) return;
  try {
    await worktree.repository.registry?.pin(worktree.at(place));
    await moveTree(place, trash);
  } catch (error) {
    await stay(new Worktree(unstoppable(context), store, worktree.record));
    throw error;
  }
}

/** Takes back a removal that never got as far as the rename. */
export async function stay(worktree: Worktree): Promise<void> {
  await worktree.repository.registry?.unpin(worktree.at(worktree.place));
  worktree.save({ state: "active", removedAt: undefined });
}

/** Frees the tree's name and branch, sums up its work, and runs its commands. Safe to repeat. */
export async function finishRemoval(worktree: Worktree): Promise<void> {
  const { repository: { registry }, place, trash, stage } = worktree;
  const tree = worktree.at(trash);
  if (!exists(trash) && !worktree.record.vanished) worktree.save({ vanished: true });
  // A tree that was deleted by hand leaves an empty folder for onRemove to run in.
  ensureDirSync(trash);
  if (registry && !registry.movedAway(tree, [place, trash, stage])) {
    await registry.follow(tree, place);
    const attachedTo = await registry.currentBranch(tree);
    if (attachedTo) worktree.save({ attachedTo });
  }
  if (!worktree.record.work) {
    worktree.save({ work: worktree.record.vanished ? NO_WORK : await workIn(worktree, trash) });
  }
  if (registry && !registry.movedAway(tree, [place, trash, stage])) await registry.detach(tree);

  const { settings, unapproved } = await settingsOf(worktree);
  if (unapproved) {
    log(worktree.store, { event: "onRemove", name: tree.name, notes: [UNAPPROVED_NOTE] });
  }
  const occasion = { event: "removed", work: worktree.record.work } as const;
  if (!worktree.record.farewellBegun) {
    // Noted first: after a crash, a command is rather missed than run twice.
    if (settings.onRemove.length + settings.notify.length > 0) {
      worktree.save({ farewellBegun: true });
    }
    await runTolerantly(worktree, "onRemove", settings.onRemove, trash, occasion);
    await runTolerantly(worktree, "notify", settings.notify, worktree.store.state, occasion);
  }
  worktree.save({ state: "trashed" });
}

/** When a trashed tree that holds this may be deleted. */
export function expiryOf({ context, record }: Worktree, work: Work): number {
  const days = keepDays(context.machine);
  // A database looks just like build output.
  const isSuspect = work.newIgnored > 0 && !isAutomaticName(record.name);
  return (record.removedAt ?? Date.now()) +
    DAY * (hasWork(work) ? days : isSuspect ? Math.min(1, days) : 0);
}

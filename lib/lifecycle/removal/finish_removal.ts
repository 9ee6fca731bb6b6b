import { ensureDirSync } from "@std/fs/ensure-dir";
import { exists } from "../../files/read.ts";
import { runTolerantly } from "../../setup/commands.ts";
import { endLeftovers } from "../../setup/leftovers.ts";
import { settingsOf, UNAPPROVED_NOTE } from "../../setup/trust.ts";
import { log } from "../../state/log.ts";
import { NO_WORK } from "../../state/summary.ts";
import { Worktree } from "../../state/worktree.ts";
import { summaryOf } from "../../work/summary.ts";

/** Frees the tree's name and branch, sums up its work, and runs its commands. Safe to repeat. */
export async function finishRemoval(worktree: Worktree<"leaving">): Promise<Worktree<"trashed">> {
  const { store, place, trash, record: { name } } = worktree;
  if (!exists(trash) && !worktree.hasVanished) worktree.update({ vanished: true });
  // A tree that was deleted by hand leaves an empty folder for onRemove to run in.
  ensureDirSync(trash);
  await (await worktree.vcs.trees()).afterMove?.(worktree.at(trash), place, "trash");
  const work = worktree.record.work ??
    (worktree.hasVanished ? NO_WORK : await summaryOf(worktree, trash, "before deletion"));

  const { settings, unapproved } = await settingsOf(worktree);
  if (unapproved) log(store, { event: "onRemove", name, notes: [UNAPPROVED_NOTE] });
  if (!worktree.record.commandsStarted && settings.onRemove.length + settings.notify.length > 0) {
    // Noted first: after a crash, a command is rather missed than run twice.
    worktree.update({ work, commandsStarted: true });
    for (const key of ["onRemove", "notify"] as const) {
      await runTolerantly(worktree, key, { event: "removed", work });
    }
  }
  await endLeftovers(worktree, trash);

  return worktree.become({ ...worktree.record, state: "trashed", work, leftovers: undefined });
}

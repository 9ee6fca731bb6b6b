import { exists } from "../files/read.ts";
import { exclusive } from "./context.ts";
import { PLACED, type TreeRecord } from "./record.ts";
import { settingsOf } from "./trust.ts";
import { Worktree } from "./worktree.ts";

/** Saves the changes together with its own slot if that is free, else the smallest that is. */
export function saveWithSlot(worktree: Worktree, changes: Partial<TreeRecord>): Promise<void> {
  const { context } = worktree;
  return exclusive(context, context.stores[0], "slots", async () => {
    const taken = new Set<number | undefined>();
    for (const other of Worktree.all(context)) {
      if (other.record.id !== worktree.record.id && await holdsSlot(other)) {
        taken.add(other.record.slot);
      }
    }
    let slot = taken.has(worktree.record.slot) ? 1 : worktree.record.slot ?? 1;
    while (taken.has(slot)) slot++;
    worktree.save({ ...changes, slot });
  });
}

async function holdsSlot(worktree: Worktree): Promise<boolean> {
  const { state } = worktree.record;
  if (state !== "deleting" && exists(worktree.trash) && !worktree.record.vanished) return true;
  const isGoing = state === "leaving" || (state === "active" && !exists(worktree.place));
  if (!isGoing) return PLACED.includes(state);
  // An onRemove that has yet to run would drop the next holder's database.
  return await settingsOf(worktree).then(
    ({ settings }) => settings.onRemove.length > 0,
    () => true,
  );
}

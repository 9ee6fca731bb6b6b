import { Failure } from "../errors.ts";
import { exists, infoOf, namesIn } from "../files/read.ts";
import { moveTree } from "../files/write.ts";
import type { Context } from "./context.ts";
import { heal } from "./heal.ts";
import { numberedName } from "./names.ts";
import { clearPlace, withName } from "./place.ts";
import { PLACED } from "./record.ts";
import { saveWithSlot } from "./slots.ts";
import type { Worktree } from "./worktree.ts";

/** Brings a trashed tree back, under a numbered name if its own is in use. Returns its path. */
export async function restore(context: Context, worktree: Worktree): Promise<string> {
  const { id, project, projectFolder } = worktree.record;
  const original = worktree.record.formerName ?? worktree.record.name;
  await worktree.locked(() => heal(worktree));
  for (let number = 1;; number++) {
    const name = number === 1 ? original : numberedName(original, number);
    const place = worktree.store.placeOf({ projectFolder, name });
    const restored = await withName(context, project, name, async (namesakes) => {
      for (const other of namesakes.filter(({ record }) => record.id !== id)) {
        const isTaken = await other.locked(async () => {
          await heal(other);
          return PLACED.includes(other.record.state);
        });
        if (isTaken) return false;
      }
      const state = await worktree.locked(async () => {
        if (worktree.record.state !== "trashed") return worktree.record.state;
        if (namesIn(place).length > 0 || infoOf(place)?.isDirectory === false) return "taken";
        clearPlace(place);
        await saveWithSlot(worktree, { state: "restoring", name, formerName: original });
        await moveTree(worktree.trash, place);
        await finishRestore(worktree);
        return "active";
      });
      if (state === "active" || state === "taken") return state === "active";
      throw new Failure(`${original} has just been deleted from the trash`, "see `wthook list`");
    });
    if (!restored) continue;
    const { name: given } = worktree.record;
    if (given !== original) {
      context.system.note(`the name ${original} is in use, so it is back as ${given}`);
    }
    return worktree.place;
  }
}

/** The steps after the rename. Safe to repeat. */
export async function finishRestore(worktree: Worktree): Promise<void> {
  const { repository: { registry }, place, trash, record: { attachedTo } } = worktree;
  let { branch } = worktree.record;
  if (registry && exists(place)) {
    const tree = worktree.at(place);
    await registry.follow(tree, trash);
    const entered = attachedTo && await registry.attach(tree, attachedTo);
    if (entered && attachedTo === branch) branch = entered;
    await registry.unpin(tree);
  }
  worktree.save({
    state: "active",
    branch,
    usedAt: Date.now(),
    clients: [],
    removedAt: undefined,
    attachedTo: undefined,
    formerName: undefined,
    work: undefined,
    farewellBegun: undefined,
    checkedAt: undefined,
    applied: undefined,
  });
}

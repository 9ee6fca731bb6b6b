import { dirname } from "@std/path";
import { Failure } from "../../errors.ts";
import { exists, infoOf, namesIn } from "../../files/read.ts";
import { ignoreAllIn, moveTree } from "../../files/write.ts";
import { whyOffLimits } from "../../project/roots.ts";
import type { Context } from "../../state/context.ts";
import { numberedName } from "../../state/names.ts";
import { PLACED } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { clearPlace, saveWithSlot, withName } from "../place.ts";
import { recover } from "../recover.ts";
import { wake } from "../reopen.ts";
import { backInPlace } from "./trash.ts";

/** Brings a trashed tree back, under a numbered name if its own is in use. Returns its path. */
export async function restore(context: Context, found: Worktree): Promise<string> {
  const gone = new Failure(
    `${found.record.name} has just been deleted from the trash`,
    "see `wthook list`",
  );
  const { record } = await found.locked(recover) ?? found;
  const { project } = record;
  const inCheckout = record.inCheckout && exists(project.checkout) &&
    !whyOffLimits(context.machine, project);
  for (let number = 1;; number++) {
    const name = number === 1 ? record.name : numberedName(record.name, number);
    const place = found.store.placeOf({ ...record, name, inCheckout });
    const restored = await withName(context, record.project, name, async (namesakes) => {
      for (const other of namesakes.filter((other) => other.record.id !== record.id)) {
        if ((await other.locked(recover))?.is(...PLACED)) return undefined;
      }
      const result = await found.locked(async (worktree) => {
        if (!worktree.is("trashed")) return worktree;
        if (namesIn(place).length > 0 || infoOf(place)?.isDirectory === false) return "taken";
        clearPlace(place);
        const restoring = await saveWithSlot(worktree, {
          ...worktree.record,
          state: "restoring",
          name,
          formerName: record.name,
          inCheckout,
        });
        moveTree(worktree.trash, place);
        if (inCheckout) ignoreAllIn(dirname(place));
        const active = await backInPlace(restoring);
        await wake(active);
        return active;
      });
      if (result === "taken") return undefined;
      if (result?.is("active")) return result;
      throw gone;
    });
    if (!restored) continue;
    const given = restored.record.name;
    if (given !== record.name) {
      context.system.note(`the name ${record.name} is in use, so it is back as ${given}`);
    }
    return restored.place;
  }
}

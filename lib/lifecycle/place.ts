import { dirname } from "@std/path";
import { Failure } from "../errors.ts";
import { deleteIfEmpty } from "../files/delete.ts";
import { exists, realPath } from "../files/read.ts";
import { isSamePath } from "../platform_paths.ts";
import { settingsOf } from "../setup/trust.ts";
import { type Context, exclusive } from "../state/context.ts";
import { NAMED, type Named, PLACED, type RecordIn } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/tree.ts";

/** Runs `action` while nobody else can take the name, and gives it the trees that may have it. */
export function withName<T>(
  context: Context,
  project: Project,
  name: string,
  action: (namesakes: Worktree[]) => Promise<T>,
): Promise<T> {
  // Names that differ only in case are one folder and one branch on many machines.
  const folded = name.toLowerCase();
  const isNamesake = (worktree: Worktree) =>
    worktree.is(...PLACED) && worktree.record.name.toLowerCase() === folded;
  const run = () => action(Worktree.all(context, project).filter(isNamesake));
  return exclusive(context, `name ${folded} ${project.path}`, run);
}

/** Saves the record with its own slot if that is free, else with the smallest that is. */
export function saveWithSlot<R extends RecordIn<Named>>(
  worktree: Worktree,
  record: R,
): Promise<Worktree<R["state"]>> {
  const { context } = worktree;
  return exclusive(context, "slots", async () => {
    const taken = new Set([0]);
    for (const other of Worktree.all(context).filter((other) => other.is(...NAMED))) {
      if (other.record.id !== record.id && await holdsSlot(other)) taken.add(other.record.slot);
    }
    let slot = taken.has(record.slot) ? 1 : record.slot;
    while (taken.has(slot)) slot++;
    return worktree.become({ ...record, slot });
  });
}

async function holdsSlot(worktree: Worktree<Named>): Promise<boolean> {
  const { record: { state }, hasVanished, place } = worktree;
  if (!hasVanished && (state !== "active" || exists(place) || worktree.isAway)) return true;
  // An onRemove that has yet to run would drop the next holder's database.
  return state !== "trashed" &&
    await settingsOf(worktree).then(({ settings }) => settings.onRemove.length > 0, () => true);
}

/** An empty folder makes way. Anything else at the path is somebody's. */
export function clearPlace(place: string): void {
  if (!isSamePath(realPath(dirname(place)), dirname(place))) {
    throw new Failure(`${dirname(place)} is a link`, "move it away: wthook writes through no link");
  }
  if (deleteIfEmpty(place)) return;
  throw new Failure(
    `${place} already exists, and wthook has no readable record of it`,
    "move it away, or choose another name",
  );
}

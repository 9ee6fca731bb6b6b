import { asFailure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import type { Depth } from "../setup/contents.ts";
import { NAMED, type WorkSummary } from "../state/record.ts";
import { NO_WORK } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { counted } from "../text.ts";
import type { Base } from "../vcs/tree.ts";
import { findWork } from "./find.ts";

/** Sums up what exists only in the tree. A check that fails is a doubt, which counts as work. */
export async function summaryOf(
  worktree: Worktree,
  root: string,
  depth?: Depth,
): Promise<WorkSummary> {
  try {
    const work = await findWork(worktree, root, depth);
    const { status, scheduled, edited, added, closed, nested, ignored } = work;
    const { appliedTo, isUpdating, heldWork } = worktree.is(...NAMED) ? worktree.record : {};
    const delivery = appliedTo &&
      await (await import("./applied.ts")).deliveryStateOf(work, appliedTo);
    const changed = new Set([scheduled, edited, added, work.private, closed].flat());
    const renames = status.renamedAway.filter((path) =>
      changed.has(path) && !exists(at(root, path))
    );
    return {
      // Any change at all has to count.
      changed: Math.max(changed.size - renames.length, Math.min(changed.size, 1)),
      commits: status.commits,
      other: [
        ...status.other.map(({ description }) => description),
        ...isUpdating ? ["an unfinished update"] : [],
        ...nested.length > 0 ? [counted(nested.length, "nested checkout")] : [],
      ],
      applied: delivery === "applied",
      changedSince: delivery === "changed since",
      heldWork: heldWork || work.origins.sent.all.some((files) => files.size > 0),
      newIgnored: ignored.length,
    };
  } catch (error) {
    worktree.context.system.signal?.throwIfAborted();
    return { ...NO_WORK, doubt: asFailure(error).message };
  }
}

/** What the tree rests on now. If that cannot be told, its work is unknown too, which is shown. */
export async function trueBaseOf(worktree: Worktree, root: string): Promise<Base | undefined> {
  const { base } = worktree.record;
  const read = async () =>
    base && await (await worktree.vcs.status()).baseOf({ ...worktree.at(root), base });
  return await read().catch(() => base);
}

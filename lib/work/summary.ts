import { asFailure } from "../errors.ts";
import type { Depth } from "../setup/contents.ts";
import { NAMED, type WorkSummary } from "../state/record.ts";
import { NO_WORK } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { counted } from "../text.ts";
import { findWork } from "./find.ts";

/** Sums up what exists only in the tree. A check that fails is a doubt, which counts as work. */
export async function summaryOf(
  worktree: Worktree,
  root: string,
  depth?: Depth,
): Promise<WorkSummary> {
  try {
    const work = await findWork(worktree, root, depth);
    const { status, edited, added, closed, nested, ignored } = work;
    const appliedTo = worktree.is(...NAMED) && worktree.record.appliedTo;
    return {
      changed: new Set([status.scheduled, edited, added, work.private, closed].flat()).size,
      commits: status.commits,
      other: [
        ...status.other,
        ...nested.length > 0 ? [counted(nested.length, "nested checkout")] : [],
      ],
      applied: !!appliedTo && await (await import("./applied.ts")).isApplied(work, appliedTo),
      newIgnored: ignored.length,
    };
  } catch (error) {
    worktree.context.system.signal?.throwIfAborted();
    return { ...NO_WORK, doubt: asFailure(error).message };
  }
}

// Checks an apply against the system's own answers, and trusts nothing that planned it.
import { Failure } from "../errors.ts";
import { at, covers } from "../files/paths.ts";
import { isFolder } from "../files/read.ts";
import { hasContent } from "../files/version.ts";
import { contentsOf } from "../setup/contents.ts";
import { isLitter } from "../setup/litter.ts";
import type { Delivery } from "../vcs/delivery.ts";
import { pathsOf } from "../work/change.ts";
import type { ChangeSet } from "../work/changes.ts";
import { kindOf } from "../work/kind.ts";
import { Origins } from "../work/origins.ts";
import type { ApplyPlan } from "./plan/plan.ts";

const BUG_HINT = "the worktree still has all of its work; please report this as a fault in wthook";

export interface Account {
  delivered: string[];
  conflicts: string[];
  /** A folder stands for all that it holds. */
  leftBehind: string[];
}

/** The changed paths that are in none of the three lists, or in several. */
export function unaccounted(
  changed: string[],
  { delivered, conflicts, leftBehind }: Account,
): string[] {
  const arrived = new Set(delivered);
  const clashing = new Set(conflicts);
  const left = new Set(leftBehind);
  return [...new Set(changed)].filter((path) =>
    [arrived.has(path), clashing.has(path), covers(left, path)].filter(Boolean).length !== 1
  );
}

export async function ensureAccountedFor(changeSet: ChangeSet, plan: ApplyPlan): Promise<void> {
  const { worktree, root, reported, unchanged, changes, leftBehind, origins, status } = changeSet;
  // A rename is in conflict under both of its names.
  const clashing = new Set(plan.conflicts.map(({ path }) => path));
  const conflicts = new Set([
    ...clashing,
    ...pathsOf(changes.filter(({ path }) => clashing.has(path))),
  ]);
  const untracked = new Set(status.untracked);
  const ignored = new Set(status.ignored);
  const changed = reported.flatMap((path) =>
    untracked.has(path) && isFolder(at(root, path))
      ? contentsOf(worktree, root, path).files.filter((file) => !covers(ignored, file))
      : path
  );
  const account = {
    delivered: [...plan.delivered, ...unchanged, ...origins.revertedDraft].filter((path) =>
      !conflicts.has(path)
    ),
    conflicts: [...conflicts],
    leftBehind: leftBehind.filter(({ isWork }) => isWork).flatMap(({ path }) => path ?? []),
  };
  const lost: string[] = [];
  for (const path of unaccounted(changed.filter(changeSet.isChosen ?? (() => true)), account)) {
    const isNoWork = isLitter(root, path) || await isNobodysWork(origins, path);
    if (!isNoWork) lost.push(path);
  }
  if (lost.length > 0) {
    throw new Failure(
      `cannot account for the change to ${lost.join(", ")}, so nothing was applied`,
      BUG_HINT,
    );
  }
}

/** Fails unless the system now versions the files that came, and none of those that went. */
export async function ensureScheduled(
  delivery: Delivery,
  { steps, unversioned }: ApplyPlan,
): Promise<void> {
  const moving = steps.filter(({ path, before, after }) =>
    !unversioned?.has(path) && hasContent(before) !== hasContent(after) && after.kind !== "folder"
  );
  if (moving.length === 0) return;
  const { versioned } = await delivery.status(moving.map(({ path }) => path));
  const wrong = moving.find(({ path, after }) => versioned.has(path) !== hasContent(after));
  if (wrong) {
    throw new Failure(`${wrong.path} could not be scheduled, so nothing was applied`, BUG_HINT);
  }
}

async function isNobodysWork(origins: Origins, path: string): Promise<boolean> {
  const facts = await origins.factsOf(path, "untracked");
  return facts.isAsGiven || ["user's own", "output"].includes(kindOf(facts));
}

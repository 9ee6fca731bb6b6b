import { Failure } from "../errors.ts";
import type { Project } from "../vcs/backend.ts";
import { digestOf } from "../worktree/applied.ts";
import { type ChangeSet, changeSetOf } from "../worktree/changes.ts";
import { exclusive, repositoryOf } from "../worktree/context.ts";
import { examine } from "../worktree/findings.ts";
import { heal } from "../worktree/heal.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { ApplyHistory } from "./history.ts";
import { carryOut, interruptedApplies, recoverApply } from "./journal.ts";
import { type ApplyPlan, planApply } from "./plan.ts";
import { targetOf } from "./target.ts";

export interface ApplyOptions {
  dryRun: boolean;
  markers: boolean;
}

export interface ApplyResult extends ApplyPlan {
  leftOut: string[];
  /** Whether the checkout now has the changes. */
  done: boolean;
  /** The folder with the earlier versions of the files that were changed. */
  saved?: string;
}

/** Runs `action` on the tree's work, while the tree can neither move nor go. */
export async function withChanges<T extends object>(
  worktree: Worktree,
  action: (changeSet: ChangeSet, root: string) => T | Promise<T>,
): Promise<T> {
  const result = await worktree.locked(async () => {
    await heal(worktree);
    const root = worktree.location;
    if (!root || worktree.record.vanished) return undefined;
    return await action(await changeSetOf(worktree, root, await examine(worktree, root)), root);
  });
  if (result) return result;
  throw new Failure(`the worktree ${worktree.record.name} is gone`, "see `wthook list`");
}

/** Merges the tree's work into the user's checkout as pending changes, all or nothing. */
export function apply(
  worktree: Worktree,
  project: Project,
  { dryRun, markers }: ApplyOptions,
): Promise<ApplyResult> {
  const { context, store } = worktree;
  // With a bare repository, this need not be the checkout that the tree was made from.
  const repository = repositoryOf(context, store, project);
  return exclusive(context, context.stores[0], `apply ${project.checkout}`, async () => {
    for (const { store, folder, journal } of interruptedApplies(context, project)) {
      if (!dryRun) await recoverApply({ context, store, project }, folder, journal);
      else context.system.note("an earlier apply was cut short, and would first be undone");
    }
    return await withChanges(worktree, async (changeSet, root) => {
      const history = new ApplyHistory(worktree);
      const { changes, unresolved } = changeSet;
      if (unresolved.length > 0) {
        throw new Failure(
          `the worktree has an unresolved conflict in ${
            unresolved.map((path) => path || ".").join(", ")
          }`,
          `resolve it in ${root}, then retry`,
        );
      }
      const target = await targetOf(repository, project.checkout, changes, history.paths);
      const plan = await planApply(worktree, root, target, changes, history);
      const result = { ...plan, leftOut: changeSet.leftOut, done: false };
      if (dryRun || (plan.conflicts.length > 0 && !markers)) return result;

      const isChange = [plan.steps, ...Object.values(plan.schedule)].some(({ length }) =>
        length > 0
      );
      const saved = isChange ? await carryOut({ context, store, project }, plan) : undefined;
      await history.record(plan.applications);
      const isWhole = plan.conflicts.length === 0 && changes.length > 0;
      worktree.save({
        applied: isWhole ? await digestOf(changeSet) : undefined,
        usedAt: Date.now(),
        checkedAt: undefined,
      });
      return { ...result, done: true, saved };
    });
  });
}

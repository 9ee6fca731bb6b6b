import { asFailure, Failure } from "../errors.ts";
import { versionAt } from "../files/version.ts";
import { recover } from "../lifecycle/recover.ts";
import { together } from "../process.ts";
import { exclusive, vcsOf } from "../state/context.ts";
import type { Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/backend.ts";
import type { Delivery } from "../vcs/delivery.ts";
import { type ChangeSet, changeSetOf, type LeftBehind, pathsOf } from "../work/changes.ts";
import { openCheckout } from "../work/checkout.ts";
import { findWork } from "../work/find.ts";
import { unlockAdvice } from "../work/indispensable.ts";
import { Rounds } from "../work/rounds.ts";
import { ensureAccountedFor } from "./audit.ts";
import { carryOut, interruptedApplies, recoverApply } from "./journal.ts";
import { type ApplyPlan, planApply } from "./plan.ts";
import {
  ensureNothingStagedIsLost,
  ensureReady,
  ensureSameBranch,
  ensureSameRepository,
} from "./refusals.ts";

export interface ApplyOptions {
  dryRun: boolean;
  markers: boolean;
  acrossBranches: boolean;
}

export interface ApplyResult extends ApplyPlan {
  leftBehind: LeftBehind[];
  /** Whether the checkout now has the changes. */
  done: boolean;
  /** The folder with the earlier versions of the files that were changed. */
  saved?: string;
}

/** Runs `action` on the tree's work, while the tree can neither move nor go. */
export async function withChanges<T extends object>(
  found: Worktree,
  action: (changeSet: ChangeSet, worktree: Worktree<Named>, root: string) => T | Promise<T>,
): Promise<T> {
  const result = await found.locked(async (current) => {
    const worktree = await recover(current);
    const root = worktree?.location;
    if (!root || !worktree.is("active", "trashed") || worktree.hasVanished) return undefined;
    return await action(
      await changeSetOf(worktree, root, await findWork(worktree, root)),
      worktree,
      root,
    );
  });
  if (result) return result;
  throw new Failure(`the worktree ${found.record.name} is gone`, "see `wthook list`");
}

/** Merges the tree's work into the user's checkout as pending changes, all or nothing. */
export async function apply(
  found: Worktree,
  project: Project,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const { context, store } = found;
  const delivery = await vcsOf(context, store, project).delivery();
  return await exclusive(context, context.stores[0], `apply ${project.checkout}`, async () => {
    for (const { store, name, journal } of interruptedApplies(context, project)) {
      if (!options.dryRun) await recoverApply({ context, store, project }, name, journal);
      else context.system.note("an earlier apply was cut short, and would first be undone");
    }
    return await withChanges(found, async (changeSet, worktree, root) => {
      const { changes, copies, leftBehind, work: { status } } = changeSet;
      await ensureSameRepository(worktree, root, project, delivery);
      const rounds = new Rounds(worktree);
      const paths = [
        ...pathsOf(changes),
        ...rounds.paths,
        ...copies.flatMap(({ from }) => from ?? []),
      ];
      const checkout = await openCheckout(worktree, project, paths);
      ensureReady(checkout, changeSet, root);
      if (!options.acrossBranches) ensureSameBranch(checkout, changeSet);
      const plan = await planApply(worktree, root, checkout, changeSet, rounds);
      await ensureAccountedFor(worktree, root, changeSet, plan);
      const unlock = unlockAdvice(worktree, root, status.locks);
      if (unlock) context.system.note(unlock);
      const result = { ...plan, leftBehind, done: false };
      if (options.dryRun || (plan.conflicts.length > 0 && !options.markers)) return result;

      ensureNothingStagedIsLost(checkout, plan);
      const saved = await carryOut({ context, store, project }, plan, checkout, root);
      await rounds.record(plan.rounds);
      worktree.update({ appliedTo: changes.length > 0 ? project : undefined, usedAt: Date.now() });
      if (worktree.is("active")) worktree.update({ checkedAt: undefined });
      if (saved && plan.marked.length > 0) {
        await recordConflicts(delivery, plan, saved).catch((error) =>
          context.system.note(
            `a commit of the markers will not be stopped: ${asFailure(error).message}`,
          )
        );
      }
      return { ...result, done: true, saved };
    });
  });
}

async function recordConflicts(
  delivery: Delivery,
  { marked, schedule }: ApplyPlan,
  saved: string,
) {
  // The user's own version has been written over, but it was saved.
  const files = await together(marked.map(async (file) => {
    const held = schedule.renames.find(({ to }) => to === file.path)?.from ?? file.path;
    const ours = await versionAt(saved, held);
    return { ...file, ours, base: file.base.source === file.ours.source ? ours : file.base };
  }));
  await delivery.recordConflicts?.(files);
}

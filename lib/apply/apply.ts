import { asFailure, Failure } from "../errors.ts";
import { versionAt } from "../files/version.ts";
import { recover } from "../lifecycle/recover.ts";
import { together } from "../process.ts";
import { NAMED } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/backend.ts";
import { type ChangeSet, changeSetOf, type LeftBehind, pathsOf } from "../work/changes.ts";
import { openCheckout } from "../work/checkout.ts";
import { narrowed } from "../work/choice.ts";
import { findWork } from "../work/find.ts";
import { unlockAdvice } from "../work/indispensable.ts";
import { ensureAccountedFor } from "./audit.ts";
import { carryOut, type Target, withTarget } from "./journal.ts";
import { type ApplyPlan, planApply } from "./plan/plan.ts";
import {
  ensureNothingStagedIsLost,
  ensureReady,
  ensureSameBranch,
  ensureSameRepository,
} from "./refusals.ts";
import { keepForUndo } from "./undo.ts";

export interface ApplyOptions {
  dryRun: boolean;
  markers: boolean;
  acrossBranches: boolean;
  /** With any, the rest stays in the worktree. */
  paths: string[];
}

export interface ApplyResult extends ApplyPlan {
  leftBehind: LeftBehind[];
  /** Whether the checkout now has the changes. */
  done: boolean;
  /** The folder with the earlier versions of the files that were changed. */
  saved?: string;
}

/** Runs `action` on the tree's work, while the tree can neither move nor go. */
export async function withChanges<T>(found: Worktree, action: (changes: ChangeSet) => T) {
  const result = await found.locked(async (current) => {
    const worktree = await recover(current);
    const root = worktree?.location;
    if (!root || !worktree.is("active", "trashed") || worktree.hasVanished) return undefined;
    return await action(await changeSetOf(await findWork(worktree, root)));
  });
  if (result) return result;
  throw new Failure(`the worktree ${found.record.name} is gone`, "see `wthook list`");
}

/** Merges the tree's work into the user's checkout as pending changes, all or nothing. */
export function apply(found: Worktree, project: Project, options: ApplyOptions) {
  return withTarget(
    found,
    project,
    options.dryRun,
    (target) =>
      withChanges(found, (all) => applyChanges(narrowed(all, options.paths), target, options)),
  );
}

async function applyChanges(
  changeSet: ChangeSet,
  target: Target,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const { worktree, root, changes, copies, leftBehind, status } = changeSet;
  const { context: { system }, project } = target;
  await ensureSameRepository(changeSet, target);
  const sources = copies.flatMap(({ from }) => from ?? []);
  const checkout = await openCheckout(worktree, project, [...pathsOf(changes), ...sources]);
  ensureReady(checkout, changeSet);
  if (!options.acrossBranches) ensureSameBranch(checkout, changeSet);
  const plan = await planApply(changeSet, checkout);
  await ensureAccountedFor(changeSet, plan);
  const unlock = unlockAdvice(worktree, root, status.locks);
  if (unlock) system.note(unlock);
  const result = { ...plan, leftBehind, done: false };
  if (options.dryRun || (plan.conflicts.length > 0 && !options.markers)) return result;

  ensureNothingStagedIsLost(checkout, plan);
  const saved = await carryOut(target, plan, checkout, changeSet);
  const lastApply = saved &&
    await keepForUndo(worktree, target, plan, checkout, saved).catch((error) => {
      system.note(`--undo cannot take this apply back: ${asFailure(error).message}`);
      return undefined;
    });
  await checkout.rounds.record(plan.rounds);
  const applied = { appliedTo: changes.length > 0 ? project : undefined, checkedAt: undefined };
  if (worktree.is(...NAMED)) {
    worktree.update({ ...applied, ...saved && { lastApply }, usedAt: Date.now() });
  }
  if (saved && plan.marked.length > 0) {
    await recordConflicts(target, plan, saved).catch((error) =>
      system.note(`a commit of the markers will not be stopped: ${asFailure(error).message}`)
    );
  }
  return { ...result, ...plan, done: true, saved };
}

async function recordConflicts({ delivery }: Target, plan: ApplyPlan, saved: string) {
  // The user's own version has been written over, but it was saved.
  const files = await together(plan.marked.map(async (file) => {
    const held = plan.schedule.renames.find(({ to }) => to === file.path)?.from ?? file.path;
    const ours = await versionAt(saved, held);
    return { ...file, ours, base: file.base.source === file.ours.source ? ours : file.base };
  }));
  await delivery.recordConflicts?.(files);
}

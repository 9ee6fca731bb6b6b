import { asFailure, Failure } from "../errors.ts";
import { covers, foldersOf } from "../files/paths.ts";
import { versionAt } from "../files/version.ts";
import { recover } from "../lifecycle/recover.ts";
import { together } from "../process.ts";
import { NAMED } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { someOf } from "../text.ts";
import type { Project } from "../vcs/tree.ts";
import { isUnversionedDraft } from "../work/applied.ts";
import { pathsOf } from "../work/change.ts";
import { type ChangeSet, changeSetOf, type LeftBehind } from "../work/changes.ts";
import { type Checkout, openCheckout } from "../work/checkout.ts";
import { narrowed } from "../work/choice.ts";
import type { Incoming } from "../work/compare.ts";
import { findWork } from "../work/find.ts";
import { unlockAdvice } from "../work/indispensable.ts";
import { withSentPaths } from "../work/offer.ts";
import { pruneSent, rememberSent } from "../work/sent.ts";
import { ensureAccountedFor } from "./audit.ts";
import { carryOut, type Target, withTarget } from "./journal.ts";
import { type ApplyPlan, leaveUnversioned, planApply } from "./plan/plan.ts";
import {
  ensureClashesSettled,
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
  /** Merges all of the work, as if none had been applied before. */
  again: boolean;
  /** With any, the rest stays in the worktree. */
  paths: string[];
}

export interface ApplyResult extends ApplyPlan {
  leftBehind: LeftBehind[];
  /** Whether the checkout now has the changes. */
  done: boolean;
  /** The folder with the earlier versions of the files that were changed. */
  saved?: string;
  /** What would take the work as commits, if it has any. */
  commitsCommand?: string[];
}

/** Runs `action` on the tree's work, while the tree can neither move nor go. */
export async function withChangeSet<T>(found: Worktree, action: (changes: ChangeSet) => T) {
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
      withChangeSet(found, (all) => applyChanges(narrowed(all, options.paths), target, options)),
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
  const memory = changeSet.origins.sent;
  const sent = options.again ? new Map(memory.draft) : memory.to(project.checkout);
  const checkout = await openCheckout(worktree, project, [
    ...pathsOf(changes),
    ...sources,
    ...memory.to(project.checkout).keys(),
  ], sent);
  if (options.again) await forgetLackingDraft(checkout);
  ensureReady(checkout, changeSet);
  if (!options.markers) await ensureClashesSettled(changeSet);
  if (!options.acrossBranches) ensureSameBranch(checkout, changeSet);
  const incoming = await withSentPaths(changeSet, memory.to(project.checkout));
  const plan = await planApply(incoming, checkout);
  keepDraftUnversioned(plan, incoming, checkout, new Set(status.untracked));
  await ensureAccountedFor(changeSet, plan);
  const unlock = unlockAdvice(worktree, root, status.locks);
  if (unlock) system.note(unlock);
  noteReturningDraft(changeSet, plan);
  const commitsCommand = await commandForCommits(changeSet);
  const result = { ...plan, leftBehind, commitsCommand, done: false };
  if (options.dryRun || (plan.conflicts.length > 0 && !options.markers)) return result;

  ensureNothingStagedIsLost(checkout, plan);
  memory.noteApplied(project.checkout, plan.sent);
  const formerlySent = memory.asStored;
  const nowSent = await memory.keep();
  const saved = await carryOut(target, plan, checkout, changeSet, {
    formerlySent,
    async record(saved) {
      const lastApply = saved && await keepForUndo(target, plan, checkout, saved, formerlySent);
      rememberSent(worktree.store, worktree.record.id, nowSent);
      if (!worktree.is(...NAMED)) return;
      const appliedTo = changes.length > 0 ? project : undefined;
      worktree.update({
        appliedTo,
        clashed: options.paths.length === 0 ? undefined : worktree.record.clashed,
        ...lastApply && { lastApply },
        checkedAt: undefined,
        usedAt: Date.now(),
      });
    },
  });
  if (saved) pruneSent(worktree.store, worktree.record.id, [formerlySent, nowSent]);
  if (saved && plan.marked.length > 0) {
    await recordConflicts(target, plan, saved).catch((error) =>
      system.note(`a commit of the markers will not be stopped: ${asFailure(error).message}`)
    );
  }
  return { ...result, ...plan, done: true, saved };
}

/** The agent's work may rest on them, so they come to a checkout that lacks them. */
function noteReturningDraft({ worktree, origins }: ChangeSet, { steps }: ApplyPlan): void {
  const own = steps.filter(({ path, after }) =>
    origins.sent.draft.has(path) && after.kind !== "folder" && origins.untouchedDraft.has(path)
  );
  if (own.length === 0) return;
  worktree.context.system.note(
    `the worktree began with your own changes to ${
      someOf(own.map(({ path }) => path))
    }, which this checkout lacks, so they come too`,
  );
}

/** There is none if it would also take a private file into the history. */
async function commandForCommits(
  { worktree, root, status, reported, manifest }: ChangeSet,
): Promise<string[] | undefined> {
  if (status.commits === 0) return undefined;
  const untracked = new Set(status.untracked);
  const secrets = [...new Set(reported)].filter((path) =>
    manifest.included.has(path) && !covers(untracked, path)
  );
  if (secrets.length === 0) {
    return await (await worktree.vcs.delivery()).commandForCommits?.(worktree.at(root));
  }
  worktree.context.system.note(
    `the agent has added your included ${
      someOf(secrets)
    } to version control: apply leaves that out, but do not push or pick its commits`,
  );
  return undefined;
}

async function recordConflicts({ delivery }: Target, plan: ApplyPlan, saved: string) {
  // The user's own version has been written over, but it was saved.
  const files = await together(plan.marked.map(async (file) => {
    const held = plan.formerNames.get(file.path) ?? file.path;
    const ours = await versionAt(saved, held);
    return { ...file, ours, base: file.base.source === file.ours.source ? ours : file.base };
  }));
  await delivery.recordConflicts?.(files);
}

/** To merge all again, only a draft that the checkout still has is taken as known. */
async function forgetLackingDraft(checkout: Checkout): Promise<void> {
  for (const [path, { base, sent }] of checkout.sent) {
    const hasIt = await checkout.mergerFor(path).has(base, await checkout.versionOf(path), sent);
    if (!hasIt) checkout.sent.delete(path);
  }
}

/** A file of the user's that neither side versions may be a secret, wherever the agent has moved it. */
function keepDraftUnversioned(
  plan: ApplyPlan,
  { changes }: Incoming,
  { versioned }: Checkout,
  untracked: Set<string>,
): void {
  const drafts = changes.filter((change) =>
    isUnversionedDraft(change, untracked) && !versioned.has(change.from ?? change.path)
  );
  const paths = new Set(drafts.map(({ path }) => path));
  if (paths.size === 0) return;
  const holders = foldersOf([...paths]);
  leaveUnversioned(plan, (path) => !paths.has(path) && !holders.has(path));
}

import { dirname } from "@std/path";
import { deleteTree } from "../files/delete.ts";
import type { PathTest } from "../files/paths.ts";
import { sameVersion, versionReader } from "../files/version.ts";
import { Worktree } from "../state/worktree.ts";
import { pathsOf } from "../work/change.ts";
import { openCheckout } from "../work/checkout.ts";
import { rememberSent, Sent } from "../work/sent.ts";
import { carryOut, type Target, targetOf } from "./journal.ts";
import { pendingIn } from "./pending.ts";
import { type ApplyPlan, conflictFailure, leaveUnversioned, planApply } from "./plan/plan.ts";

/**
 * Gives a tree that is still being made the pending changes and new files of the caller, which is
 * only read.
 */
export async function bringChanges(worktree: Worktree, root: string, comesAnyway: PathTest) {
  const { context, store, stage, record: { project } } = worktree;
  const incoming = await pendingIn(worktree, root, comesAnyway);
  if (incoming.changes.length === 0) return;

  const target = await targetOf(context, store, { ...project, checkout: stage });
  const paths = [
    ...pathsOf(incoming.changes),
    ...incoming.copies.flatMap(({ from }) => from ?? []),
  ];
  const tree = await openCheckout(worktree, target.project, paths);
  const plan = await planApply(incoming, tree);
  if (plan.conflicts.length > 0) {
    const hint = "leave out the base, or update your checkout to it";
    throw conflictFailure(plan.conflicts, "your pending changes do not fit the base", hint);
  }
  leaveUnversioned(plan, (path) => incoming.versioned.has(path));
  const saved = await carryOut(target, plan, tree, incoming);
  if (!saved) return;
  await rememberDraft(worktree, target, plan, saved, incoming.position);
  deleteTree(dirname(saved));
}

/** Remembers what the plan has done to the tree. `saved` has the versions that it replaced. */
async function rememberDraft(
  worktree: Worktree,
  { delivery, project }: Target,
  { steps, schedule }: ApplyPlan,
  saved: string,
  position: string,
): Promise<void> {
  const written = new Set(steps.map(({ path }) => path));
  const formerProperties = new Map(schedule.properties.map(({ path, before }) => [path, before]));
  const paths = [...new Set([...written, ...formerProperties.keys()])];
  const properties = await delivery.properties?.(paths);
  const read = versionReader(paths);
  const memory = await Sent.of(worktree);
  for (const path of paths) {
    const base = await read(written.has(path) ? saved : project.checkout, path);
    if (base.kind !== "absent") base.properties = formerProperties.get(path);
    const sent = { ...await read(project.checkout, path), properties: properties?.get(path) };
    if (sameVersion(base, sent)) continue;
    memory.draft.set(path, {
      base,
      sent,
      since: { position, target: base.fingerprint, sent: base },
    });
  }
  rememberSent(worktree.store, worktree.record.id, await memory.keep());
}

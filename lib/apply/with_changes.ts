import { dirname } from "@std/path";
import { deleteTree } from "../files/delete.ts";
import type { PathTest } from "../files/paths.ts";
import { versionReader } from "../files/version.ts";
import { Worktree } from "../state/worktree.ts";
import { pathsOf } from "../work/changes.ts";
import { type Checkout, openCheckout } from "../work/checkout.ts";
import { type Round, Rounds } from "../work/rounds.ts";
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
  const tree = await openCheckout(worktree, target.project, paths, Rounds.none(worktree));
  const plan = await planApply(incoming, tree);
  if (plan.conflicts.length > 0) {
    const hint = "leave out the base, or update your checkout to it";
    throw conflictFailure(plan.conflicts, "your pending changes do not fit the base", hint);
  }
  leaveUnversioned(plan, (path) => incoming.versioned.has(path));
  const saved = await carryOut(target, plan, tree, incoming);
  if (!saved) return;
  await Rounds.atStart(worktree).record(await roundsOf(target, plan, tree, saved));
  deleteTree(dirname(saved));
}

/** What carrying out the plan has done to the tree. `saved` has the versions that it replaced. */
async function roundsOf({ delivery }: Target, plan: ApplyPlan, tree: Checkout, saved: string) {
  const written = new Set(plan.steps.map(({ path }) => path));
  const paths = [...new Set([...written, ...plan.schedule.properties.map(({ path }) => path)])];
  const [properties, read] = [await delivery.properties?.(paths), versionReader(paths)];
  const rounds: Round[] = [];
  for (const path of paths) {
    const change = {
      path,
      base: await read(written.has(path) ? saved : tree.folder, path),
      work: await read(tree.folder, path),
      baseProperties: tree.properties?.get(path) ?? {},
      workProperties: properties?.get(path) ?? {},
    };
    rounds.push({ change });
  }
  return rounds;
}

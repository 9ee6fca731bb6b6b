// Taking an apply back is one more merge, from what it wrote to what was there before. So it keeps
// later edits, and is as safe against a crash as the apply itself.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { basename, dirname, join } from "@std/path";
import * as v from "valibot";
import { Failure } from "../errors.ts";
import { copyVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { ancestorsOf, at, covers, parentOf } from "../files/paths.ts";
import { exists, infoOf, isFolder } from "../files/read.ts";
import { sameProperties } from "../merge/properties.ts";
import { together } from "../process.ts";
import { NAMED, type Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/backend.ts";
import { emptySchedule, type Rename, type Schedule, scheduledPaths } from "../vcs/delivery.ts";
import { type Change, changeSetOf, pathsOf } from "../work/changes.ts";
import { type Checkout, openCheckout } from "../work/checkout.ts";
import { findWork } from "../work/find.ts";
import { joinRenames } from "../work/renames.ts";
import { Rounds, StoredRounds } from "../work/rounds.ts";
import { carryOut, StoredSchedule, type Target, withTarget } from "./journal.ts";
import { type ApplyPlan, conflictFailure, leaveUnversioned, planApply } from "./plan/plan.ts";
import { ensureNothingStagedIsLost, ensureResolved } from "./refusals.ts";

const FILE = "undo.json";
const paths = v.array(v.string());
const Undo = v.object({
  checkout: v.string(),
  position: v.string(),
  /** The revision of the tree's base. */
  base: v.optional(v.string()),
  written: paths,
  schedule: StoredSchedule,
  /** Those of the paths that were versioned before, and those that were given markers. */
  versioned: paths,
  marked: paths,
  rounds: StoredRounds,
});

const pathsIn = (written: string[], schedule: v.InferOutput<typeof StoredSchedule>) => [
  ...new Set([
    ...written,
    ...scheduledPaths(schedule),
    ...schedule.properties.map(({ path }) => path),
  ]),
];

/** Adds what an apply wrote to the folder of what it replaced. Returns that folder's name. */
export async function keepForUndo(
  { record }: Worktree,
  target: Target,
  plan: ApplyPlan,
  checkout: Checkout,
  saved: string,
) {
  const { context: { system }, store, delivery } = target;
  const { steps, schedule, marked } = plan;
  const [name, applied] = [basename(dirname(saved)), join(dirname(saved), "applied")];
  const kept = steps.filter(({ after }) => after.kind !== "absent");
  for (const folder of new Set(kept.map(({ path }) => parentOf(path)))) {
    ensureDirSync(at(applied, folder));
  }
  for (const { path, after } of kept) {
    // A renamed file may be the user's own, which is no longer where it was read.
    const source = exists(after.source) ? after.source : at(checkout.folder, path);
    if (after.kind === "folder") ensureDirSync(at(applied, path));
    else await copyVersion(system, { ...after, source }, at(applied, path));
  }
  const written = steps.map(({ path }) => path);
  store.write(
    "saved",
    `${name}/${FILE}`,
    {
      checkout: checkout.folder,
      position: await delivery.position(),
      base: record.base?.revision,
      written,
      schedule,
      versioned: pathsIn(written, schedule).filter((path) => checkout.versioned.has(path)),
      marked: marked.map(({ path }) => path),
      rounds: checkout.rounds.entries,
    } satisfies v.InferOutput<typeof Undo>,
  );
  return name;
}

/** Takes back the tree's last apply. Returns what that does to the checkout. */
export function undoApply(found: Worktree, project: Project, dryRun: boolean): Promise<ApplyPlan> {
  return withTarget(found, project, dryRun, async (target) => {
    const plan = await found.locked((worktree) =>
      worktree.is(...NAMED) && undo(worktree, target, dryRun)
    );
    if (plan) return plan;
    throw new Failure(`the worktree ${found.record.name} is gone`, "see `wthook list`");
  });
}

async function undo(
  worktree: Worktree<Named>,
  target: Target,
  dryRun: boolean,
): Promise<ApplyPlan> {
  const { store, record: { name, lastApply } } = worktree;
  const { project, delivery } = target;
  const last = lastApply && store.read("saved", `${lastApply}/${FILE}`, Undo);
  if (!last) {
    throw new Failure(
      `${name} has no apply to take back`,
      "only the last can be, once, and for keepDays",
    );
  }
  if (last.checkout !== project.checkout) {
    throw new Failure(`${name} was last applied to ${last.checkout}`, "run this there");
  }
  const [root, applied] = ["files", "applied"].map((part) =>
    store.path("saved", `${lastApply}/${part}`)
  ) as [string, string];
  const byHand = `take the earlier versions from ${root}`;
  const [all, written, versioned] = [
    pathsIn(last.written, last.schedule),
    new Set(last.written),
    new Set(last.versioned),
  ];
  const checkout = await openCheckout(worktree, project, all, Rounds.none(worktree));
  if (checkout.obstacle) throw checkout.obstacle;
  const marked = checkout.unresolved.filter((path) => last.marked.includes(path));
  ensureResolved(checkout.unresolved.filter((path) => !marked.includes(path)));
  const isCommitted = (path: string) =>
    !checkout.pending.has(path) && !isFolder(at(project.checkout, path));
  if (last.position !== await delivery.position() && last.written.some(isCommitted)) {
    throw new Failure(
      `what ${name} brought has been committed or replaced since`,
      `revert that commit, or ${byHand}`,
    );
  }

  if (await isInBase(worktree, last)) {
    throw new Failure(
      `an update has made what ${name} brought a part of its base, so it would be lost`,
      byHand,
    );
  }
  // The folders that were there before must not look new.
  for (const folder of new Set(last.written.flatMap(ancestorsOf))) {
    if (!covers(written, folder)) ensureDirSync(at(root, folder));
  }
  const properties = new Map(last.schedule.properties.map((entry) => [entry.path, entry]));
  const changes = new Map<string, Change>();
  for (const path of all.sort()) {
    const { before = {}, after = {} } = properties.get(path) ?? {};
    if (!written.has(path) && sameProperties(before, after)) continue;
    const [base, work] = await together(
      [applied, root].map((folder) =>
        checkout.read(written.has(path) ? folder : project.checkout, path)
      ),
    );
    changes.set(path, {
      path,
      base: base!,
      work: work!,
      baseProperties: after,
      workProperties: before,
    });
  }
  // Only an edited file has to travel back by a rename. The others just have their deletion undone.
  const edited: Rename[] = [];
  for (const { from, to } of last.schedule.renames) {
    const { fingerprint } = await checkout.read(project.checkout, to);
    if (fingerprint !== changes.get(to)?.base.fingerprint) edited.push({ from: to, to: from });
  }
  joinRenames(changes, edited);
  const incoming = { worktree, root, changes: [...changes.values()], copies: [], leftBehind: [] };
  const plan = await planApply(incoming, checkout);
  if (plan.conflicts.length > 0) {
    const clashes = plan.conflicts.map(({ path }) => ({
      path,
      reason: "you have changed there what the apply brought",
    }));
    throw conflictFailure(
      clashes,
      "nothing was changed",
      `revert those edits and retry, or ${byHand}`,
    );
  }
  leaveUnversioned(plan, (path) => versioned.has(path));
  if (dryRun) return plan;
  ensureNothingStagedIsLost({
    ...checkout,
    restaged: checkout.restaged.filter((path) => versioned.has(path)),
  }, plan);
  await delivery.forgetConflicts?.(marked);
  await carryOut(target, plan, checkout, incoming);
  await unscheduleRest(target, last.schedule, written);
  Rounds.applied(worktree).reset(last.rounds);
  worktree.update({ lastApply: undefined, checkedAt: undefined, usedAt: Date.now() });
  return plan;
}

/** Whether an update has taken in files of the apply, as it does from a base with pending changes. */
async function isInBase(worktree: Worktree, { base, written }: v.InferOutput<typeof Undo>) {
  const { location, record } = worktree;
  if (!location || base === record.base?.revision) return false;
  const own = new Set(pathsOf((await changeSetOf(await findWork(worktree, location))).changes));
  return written.some((path) =>
    !own.has(path) && infoOf(at(location, path))?.isDirectory === false
  );
}

/** The files that were right already, so that the apply only scheduled them. */
async function unscheduleRest(
  { delivery, project }: Target,
  schedule: Pick<Schedule, "added" | "removed">,
  written: Set<string>,
) {
  const isOnlyScheduled = (path: string) =>
    !written.has(path) && !isFolder(at(project.checkout, path));
  const [added, removed] = [
    schedule.added.filter(isOnlyScheduled),
    schedule.removed.filter(isOnlyScheduled),
  ];
  const missing = removed.filter((path) => !exists(at(project.checkout, path)));
  if (added.length + missing.length === 0) return;
  await delivery.undo({ ...emptySchedule(), added, removed: missing });
  for (const path of missing) deleteTree(at(project.checkout, path));
}

// Taking an apply back is one more merge, from what it wrote to what was there before. So it keeps
// later edits, and is as safe against a crash as the apply itself.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { basename, dirname, join } from "@std/path";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { copyVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { ancestorsOf, at, covers, parentOf } from "../files/paths.ts";
import { exists, isFolder } from "../files/read.ts";
import { sameProperties } from "../files/version.ts";
import { NAMED, type Named } from "../state/record.ts";
import { fromRounds, readSent, Rounds, StoredSent, targetKey } from "../state/sent.ts";
import { UNDO_FILE } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import { emptySchedule, type Rename, type Schedule, scheduledPaths } from "../vcs/delivery.ts";
import type { Project } from "../vcs/tree.ts";
import type { Change } from "../work/change.ts";
import { type Checkout, openCheckout } from "../work/checkout.ts";
import { joinRenames } from "../work/renames.ts";
import { rememberSent } from "../work/sent.ts";
import { carryOut, StoredSchedule, type Target, withTarget } from "./journal.ts";
import { type ApplyPlan, conflictFailure, leaveUnversioned, planApply } from "./plan/plan.ts";
import { ensureNothingStagedIsLost, ensureResolved } from "./refusals.ts";

const paths = z.array(z.string());
const Undo = z.object({
  checkout: z.string(),
  position: z.string(),

  written: paths,
  schedule: StoredSchedule,
  /** Those of the paths that were versioned before, and those that were given markers. */
  versioned: paths,
  marked: paths,
  /** What the target had got before. Format 2 has its rounds instead. */
  sent: z.optional(StoredSent),
  rounds: z.optional(Rounds),
});

const pathsIn = (written: string[], schedule: z.infer<typeof StoredSchedule>) => [
  ...new Set([
    ...written,
    ...scheduledPaths(schedule),
    ...schedule.properties.map(({ path }) => path),
  ]),
];

/** Adds what an apply wrote to the folder of what it replaced. Returns that folder's name. */
export async function keepForUndo(
  target: Target,
  plan: ApplyPlan,
  checkout: Checkout,
  saved: string,
  sent: StoredSent,
) {
  const { context: { system }, store, delivery } = target;
  const { steps, schedule, marked } = plan;
  const name = basename(dirname(saved));
  const applied = join(dirname(saved), "applied");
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
    `${name}/${UNDO_FILE}`,
    {
      checkout: checkout.folder,
      position: await delivery.position(),

      written,
      schedule,
      versioned: pathsIn(written, schedule).filter((path) => checkout.versioned.has(path)),
      marked: marked.map(({ path }) => path),
      sent,
    } satisfies z.infer<typeof Undo>,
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
  const last = lastApply && store.read("saved", `${lastApply}/${UNDO_FILE}`, Undo);
  if (!last) {
    throw new Failure(
      `${name} has no apply to take back`,
      "only the last can be, once, and for keepDays",
    );
  }
  if (last.checkout !== project.checkout) {
    throw new Failure(`${name} was last applied to ${last.checkout}`, "run this there");
  }
  const root = store.path("saved", `${lastApply}/files`);
  const applied = store.path("saved", `${lastApply}/applied`);
  const byHand = `take the earlier versions from ${root}`;
  const all = pathsIn(last.written, last.schedule);
  const written = new Set(last.written);
  const versioned = new Set(last.versioned);
  const checkout = await openCheckout(worktree, project, all);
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

  // The folders that were there before must not look new.
  for (const folder of new Set(last.written.flatMap(ancestorsOf))) {
    if (!covers(written, folder)) ensureDirSync(at(root, folder));
  }
  const properties = new Map(last.schedule.properties.map((entry) => [entry.path, entry]));
  const changes = new Map<string, Change>();
  for (const path of all.sort()) {
    const { before = {}, after = {} } = properties.get(path) ?? {};
    if (!written.has(path) && sameProperties(before, after)) continue;
    const versionIn = (folder: string) =>
      checkout.read(written.has(path) ? folder : project.checkout, path);
    const base = await versionIn(applied);
    const work = await versionIn(root);
    // A system may have given a new file properties by itself.
    const given = work.kind === "absent" ? (await checkout.versionOf(path)).properties : after;
    changes.set(path, {
      path,
      base: { ...base, properties: given },
      work: { ...work, properties: before },
    });
  }
  // Only an edited file has to travel back by a rename. The others just have their deletion undone.
  const edited: Rename[] = [];
  for (const { from, to } of last.schedule.renames) {
    const { fingerprint } = await checkout.read(project.checkout, to);
    if (fingerprint !== changes.get(to)?.base.fingerprint) edited.push({ from: to, to: from });
  }
  joinRenames(changes, edited);
  const incoming = { worktree, root, changes: [...changes.values()], copies: [] };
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
  for (const step of plan.steps) {
    const earlier = changes.get(step.path)?.work;
    if (earlier?.kind === "file" && earlier.fingerprint === step.after.fingerprint) {
      step.mode = Deno.lstatSync(earlier.source).mode! & 0o777;
    }
  }
  if (dryRun) return plan;
  ensureNothingStagedIsLost({
    ...checkout,
    restaged: checkout.restaged.filter((path) => versioned.has(path)),
  }, plan);
  await delivery.forgetConflicts?.(marked);
  await carryOut(target, plan, checkout, incoming);
  await unscheduleRest(target, last.schedule, written);
  await forgetApply(worktree, last);
  worktree.update({ lastApply: undefined, checkedAt: undefined, usedAt: Date.now() });
  return plan;
}

/** Forgets the apply. An update may have moved the rest of the memory since, which stays. */
async function forgetApply(
  worktree: Worktree,
  { checkout, sent, rounds = [] }: z.infer<typeof Undo>,
): Promise<void> {
  const { store, record } = worktree;
  const key = targetKey(record, checkout);
  const earlier = sent ? sent.targets[key] ?? [] : await fromRounds(rounds, `applied/${record.id}`);
  const { draft, targets } = await readSent(store, record);
  rememberSent(store, record.id, { draft, targets: { ...targets, [key]: earlier } });
}

/** The files that were right already, so that the apply only scheduled them. */
async function unscheduleRest(
  { delivery, project }: Target,
  schedule: Pick<Schedule, "added" | "removed">,
  written: Set<string>,
) {
  const isOnlyScheduled = (path: string) =>
    !written.has(path) && !isFolder(at(project.checkout, path));
  const added = schedule.added.filter(isOnlyScheduled);
  const removed = schedule.removed.filter(isOnlyScheduled);
  const missing = removed.filter((path) => !exists(at(project.checkout, path)));
  if (added.length + missing.length === 0) return;
  await delivery.undo({ ...emptySchedule(), added, removed: missing });
  for (const path of missing) deleteTree(at(project.checkout, path));
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { keepVersion } from "../files/copy.ts";
import { deleteIfEmpty, deleteTree } from "../files/delete.ts";
import { at, isAtOrBelow, obstacleAbove, parentOf } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";
import { hasContent, sameProperties, versionAt, versionReader } from "../files/version.ts";
import { draftOf } from "../files/write.ts";
import { type Context, exclusive, unstoppable, vcsOf } from "../state/context.ts";
import { StoredProperties, StoredSent } from "../state/sent.ts";
import { JOURNAL_FILE, type Store, UNDO_FILE } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import { randomId } from "../text.ts";
import { type Delivery, emptySchedule, type Schedule, scheduledPaths } from "../vcs/delivery.ts";
import type { Project } from "../vcs/tree.ts";
import type { Checkout } from "../work/checkout.ts";
import type { Incoming } from "../work/compare.ts";
import { rememberSent } from "../work/sent.ts";
import { ensureScheduled } from "./audit.ts";
import type { ApplyPlan } from "./plan/plan.ts";
import type { Step } from "./plan/steps.ts";
import { modeInPlaceOf, Staging } from "./staging.ts";

const text = z.string();
const paths = z.array(text);
const flag = z.optional(z.boolean());
export const StoredSchedule = z.object({
  added: paths,
  removed: paths,
  renames: z.array(z.object({ from: text, to: text })),
  properties: z.array(
    z.object({ path: text, before: StoredProperties, after: StoredProperties }),
  ),
});
const Journal = z.object({
  checkout: text,
  position: text,
  /** For each path, the fingerprint that it had, and those that the apply may have given it. */
  steps: z.array(z.object({ path: text, before: text, during: paths, isCommitted: flag })),
  schedule: StoredSchedule,
  /** Those of the scheduled paths that were versioned before. */
  versioned: z.optional(paths),
  /** What a tree remembered of its applies before this one. */
  formerlySent: z.optional(z.object({ id: text, sent: StoredSent })),
});
type Journal = z.infer<typeof Journal>;

/** The project that is applied to, and the store that keeps its earlier versions. */
export interface Target {
  context: Context;
  store: Store;
  project: Project;
  delivery: Delivery;
}

/** What has to be recorded along with an apply, whole or not at all. */
export interface Bookkeeping {
  formerlySent: StoredSent;
  /** `saved` is the folder with the earlier versions, unless there was nothing to write. */
  record(saved?: string): Promise<void>;
}

/**
 * Saves what the plan changes, then carries it out whole or not at all. Returns the folder with
 * the saved files, unless there was nothing to do.
 */
export async function carryOut(
  target: Target,
  plan: ApplyPlan,
  checkout: Checkout,
  { worktree, root: source }: Pick<Incoming, "worktree" | "root">,
  bookkeeping?: Bookkeeping,
) {
  const { steps, schedule } = plan;
  const isIdle = steps.length + scheduledPaths(schedule).length === 0 &&
    schedule.properties.every(({ before, after }) => sameProperties(before, after));
  if (isIdle) return void await bookkeeping?.record();
  const { context, context: { system }, store, delivery } = target;
  const staging = new Staging(checkout.folder);
  const name = `${new Date().toISOString().slice(0, 10)}-${worktree.record.id}-${randomId()}`;
  const folder = store.prepare().path("saved", name);
  const saved = at(folder, "files");
  const ensureUnedited = async ({ path, before }: Step) => {
    if ((await checkout.read(checkout.folder, path)).fingerprint === before.fingerprint) return;
    throw new Failure(`${path} was edited during the apply, so nothing was applied`, "retry");
  };

  const journal: Journal = {
    formerlySent: bookkeeping && { id: worktree.record.id, sent: bookkeeping.formerlySent },
    checkout: checkout.folder,
    schedule,
    position: await delivery.position(),
    versioned: scheduledPaths(schedule).filter((path) => checkout.versioned.has(path)),
    steps: steps.map(({ path, before, after, passing = after }) => ({
      path,
      before: before.fingerprint,
      isCommitted: checkout.versioned.has(path) && !checkout.pending.has(path),
      during: [
        ...new Set(["absent", after.fingerprint, flipped(after.fingerprint), passing.fingerprint]),
      ],
    })),
  };
  try {
    staging.close();
    staging.open();
    const holders = steps.filter(({ before }) => before.kind !== "absent")
      .map(({ path, before }) => hasContent(before) ? parentOf(path) : path);
    for (const holder of new Set(["", ...holders])) ensureDirSync(at(saved, holder));

    for (const [index, { path, before, after, passing, mode }] of steps.entries()) {
      system.signal?.throwIfAborted();
      if (hasContent(before)) await keepVersion(system, before, at(saved, path));
      const replaced = plan.formerNames.has(path) ? passing : before;
      await staging.write(
        system,
        `new${index}`,
        after,
        mode ?? modeInPlaceOf(replaced, after, delivery.leavesWritable?.(path)),
      );
    }
    staging.reserve("apply", "undo");
    store.write("saved", `${name}/${JOURNAL_FILE}`, journal);
  } catch (error) {
    staging.close();
    deleteTree(folder);
    throw error;
  }

  try {
    staging.discard("apply");
    await delivery.beforeWriting?.(schedule);
    for (const [index, step] of [...steps.entries()].reverse()) {
      await ensureUnedited(step);
      staging.takeOut(step.before, `old${index}`);
    }
    for (const [index, { path, after }] of steps.entries()) {
      if (after.kind !== "absent") staging.putIn(`new${index}`, path);
    }
    await delivery.afterWriting(schedule, source);
    await ensureScheduled(delivery, plan);
    await bookkeeping?.record(saved);
  } catch (error) {
    const unstopped = await vcsOf(unstoppable(context), target.project, store).delivery();
    await undo({ ...target, delivery: unstopped }, folder, journal);
    throw error;
  }
  deleteTree(at(folder, JOURNAL_FILE));
  staging.close();
  const files = steps.filter(({ before, after }) => hasContent(before) || hasContent(after));
  const added = files.filter(({ before }) => !hasContent(before));
  plan.nextSteps = delivery.nextSteps?.(
    files.map(({ path }) => path),
    added.map(({ path }) => path),
  );
  return saved;
}

/** svn sets the executable bit along with its property. */
const flipped = (fingerprint: string) =>
  fingerprint.replace(/^(file|program)/, (kind) => kind === "file" ? "program" : "file");

/** The saved folders of applies to this checkout that were cut short. */
export function interruptedApplies(context: Context, { checkout }: Project) {
  return context.stores.flatMap((store) =>
    namesIn(store.path("saved")).flatMap((name) => {
      const journal = store.read("saved", `${name}/${JOURNAL_FILE}`, Journal);
      return journal?.checkout === checkout ? [{ store, name, journal }] : [];
    })
  );
}

/** Undoes an apply that was cut short, unless the user has committed or updated since. */
async function recoverApply(target: Target, name: string, journal: Journal) {
  const folder = target.store.path("saved", name);
  const hasMoved = journal.position !== await target.delivery.position();
  if (hasMoved) {
    deleteTree(at(folder, JOURNAL_FILE));
    new Staging(journal.checkout).close();
  } else await undo(target, folder, journal);
  const outcome = hasMoved
    ? `but the checkout has moved on; the earlier versions are in ${folder}`
    : "and has been undone";
  target.context.system.note(`an earlier apply was cut short, ${outcome}`);
}

/** Puts back every file, apart from those that the user has edited since. Safe to repeat. */
async function undo(target: Target, folder: string, journal: Journal): Promise<void> {
  const { context: { system }, project: { checkout }, delivery } = target;
  const saved = at(folder, "files");
  const staging = new Staging(checkout);
  const exact = versionReader(journal.steps.map(({ path }) => path));
  // Here a folder may well turn into a link.
  const read: typeof exact = (root, path) =>
    (obstacleAbove(root, path) ? versionAt : exact)(root, path);
  const edited = new Set<string>();
  for (const { path, before, during } of journal.steps) {
    if (!obstacleAbove(checkout, path)) deleteTree(draftOf(at(checkout, path)));
    if ([before, ...during].includes((await read(checkout, path)).fingerprint)) continue;
    edited.add(path);
    system.note(
      `${path} was edited meanwhile and is left as it is; its earlier version is in ${saved}`,
    );
  }
  const steps = [...journal.steps.entries()].filter(([, { path }]) => !edited.has(path));
  const schedule = without(journal.schedule, edited);

  const clearAll = async () => {
    for (const [index, { path, before }] of steps.toReversed()) {
      const version = await read(checkout, path);
      const { kind, fingerprint, source } = version;
      if (kind === "absent") continue;
      if (fingerprint === before && !staging.has(`old${index}`)) {
        staging.takeOut(version, `old${index}`);
      } else if (kind === "folder") deleteIfEmpty(source);
      else deleteTree(source);
    }
  };
  const putBack = async (some: typeof steps) => {
    for (const [index, { path }] of some.filter(([, { before }]) => before !== "absent")) {
      // An apply that was killed may not have got as far as putting it aside.
      if (!staging.has(`old${index}`)) {
        await staging.write(system, `old${index}`, await read(saved, path));
      }
      staging.putIn(`old${index}`, path);
    }
  };
  staging.discard("undo", ...steps.map(([index]) => `new${index}`));
  staging.open();
  try {
    await clearAll();
    // A revert would write over the user's edits, and needs space only for a file that is missing.
    await putBack(steps.filter(([, { isCommitted }]) => isCommitted));
    await delivery.undo(schedule);
  } finally {
    await clearAll();
    await putBack(steps);
    staging.close();
  }
  await reschedule(target, schedule, journal.versioned);
  if (journal.formerlySent) {
    rememberSent(target.store, journal.formerlySent.id, journal.formerlySent.sent);
  }
  deleteTree(at(folder, UNDO_FILE));
  deleteTree(at(folder, JOURNAL_FILE));
}

/** Brings back what the user had scheduled for these paths, and their properties. */
async function reschedule({ delivery, project }: Target, undone: Schedule, before?: string[]) {
  const isOnDisk = (path: string) => exists(at(project.checkout, path));
  const paths = scheduledPaths(undone);
  const { versioned } = await delivery.status(paths);
  const was = before ? new Set(before) : versioned;
  const come = new Set([...undone.added, ...undone.renames.map(({ to }) => to)]);
  const own = undone.properties.filter(({ path }) =>
    (was.has(path) || !come.has(path)) && isOnDisk(path)
  );
  const now = await delivery.properties?.(own.map(({ path }) => path));
  const schedule = {
    ...emptySchedule(),
    added: paths.filter((path) => was.has(path) && !versioned.has(path) && isOnDisk(path)),
    removed: paths.filter((path) => !was.has(path) && versioned.has(path)),
    properties: own.map(({ path, before }) => ({
      path,
      before: now?.get(path) ?? {},
      after: before,
    })),
  };
  await delivery.beforeWriting?.(schedule);
  await delivery.afterWriting(schedule);
}

function without(schedule: Journal["schedule"], edited: Set<string>): Schedule {
  const isClear = (path: string) => ![...edited].some((other) => isAtOrBelow(path, other));
  return {
    ...emptySchedule(),
    added: schedule.added.filter(isClear),
    removed: schedule.removed.filter(isClear),
    renames: schedule.renames.filter(({ from, to }) => isClear(from) && isClear(to)),
    properties: schedule.properties,
  };
}

export async function targetOf(context: Context, store: Store, project: Project): Promise<Target> {
  return { context, store, project, delivery: await vcsOf(context, project, store).delivery() };
}

/** Runs `action` while no other apply works on the checkout, once any that was cut short is undone. */
export async function withTarget<T>(
  { context, store }: Worktree,
  project: Project,
  dryRun: boolean,
  action: (target: Target) => Promise<T>,
): Promise<T> {
  const target = await targetOf(context, store, project);
  return await exclusive(context, `apply ${project.checkout}`, async () => {
    for (const { store, name, journal } of interruptedApplies(context, project)) {
      if (!dryRun) await recoverApply({ ...target, store }, name, journal);
      else context.system.note("an earlier apply was cut short, and would first be undone");
    }
    return await action(target);
  });
}

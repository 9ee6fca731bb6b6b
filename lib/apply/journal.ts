import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { keepVersion } from "../files/copy.ts";
import { deleteIfEmpty, deleteTree } from "../files/delete.ts";
import { FORMAT, readStored } from "../files/json.ts";
import { at, isAtOrBelow, obstacleAbove, parentOf } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";
import { hasContent, versionAt, versionReader } from "../files/version.ts";
import { draftOf, replaceFile } from "../files/write.ts";
import { sameProperties } from "../merge/properties.ts";
import { randomId } from "../text.ts";
import type { Project } from "../vcs/backend.ts";
import { type Delivery, emptySchedule, type Schedule, scheduledPaths } from "../vcs/delivery.ts";
import type { Checkout } from "../work/checkout.ts";
import { StoredProperties } from "../work/rounds.ts";
import { type Context, repositoryOf, unstoppable } from "../worktree/context.ts";
import { JOURNAL_FILE } from "../worktree/leftovers.ts";
import type { Store } from "../worktree/store.ts";
import { ensureScheduled } from "./audit.ts";
import type { ApplyPlan } from "./plan.ts";
import { Staging } from "./staging.ts";
import type { Step } from "./steps.ts";

const paths = z.array(z.string());
const Journal = z.object({
  format: z.literal(FORMAT),
  checkout: z.string(),
  position: z.string(),
  /** For each path, the print that it had, and those that the apply may have given it. */
  steps: z.array(
    z.object({
      path: z.string(),
      before: z.string(),
      during: paths,
      isCommitted: z.optional(z.boolean()),
    }),
  ),
  schedule: z.object({
    added: paths,
    removed: paths,
    renames: z.array(z.object({ from: z.string(), to: z.string() })),
    properties: z.array(
      z.object({ path: z.string(), before: StoredProperties, after: StoredProperties }),
    ),
  }),
  /** Those of the scheduled paths that were versioned before. */
  versioned: z.optional(paths),
});
type Journal = z.infer<typeof Journal>;

/** The project that is applied to, and the store that keeps its earlier versions. */
interface Site {
  context: Context;
  store: Store;
  project: Project;
}

const deliveryAt = ({ context, store, project }: Site) =>
  repositoryOf(context, store, project).delivery;

/**
 * Saves what the plan changes, then carries it out whole or not at all. Returns the folder with
 * the saved files, unless there was nothing to do.
 */
export async function carryOut(site: Site, plan: ApplyPlan, checkout: Checkout, source: string) {
  const { steps, schedule } = plan;
  const isIdle = steps.length + scheduledPaths(schedule).length === 0 &&
    schedule.properties.every(({ before, after }) => sameProperties(before, after));
  if (isIdle) return undefined;
  const { context, store } = site;
  const [{ system }, delivery, staging] = [context, deliveryAt(site), new Staging(checkout.folder)];
  const folder = store.prepare().path(
    "saved",
    `${new Date().toISOString().slice(0, 10)}-${randomId()}`,
  );
  const saved = at(folder, "files");
  const ensureUnedited = async ({ path, before }: Step) => {
    if ((await checkout.read(checkout.folder, path)).print === before.print) return;
    throw new Failure(`${path} was edited during the apply, so nothing was applied`, "retry");
  };

  const journal: Journal = {
    format: FORMAT,
    checkout: checkout.folder,
    schedule,
    position: await delivery.position(),
    versioned: scheduledPaths(schedule).filter((path) => checkout.versioned.has(path)),
    steps: steps.map(({ path, before, after, passing = after }) => ({
      path,
      before: before.print,
      isCommitted: checkout.versioned.has(path) && !checkout.pending.has(path),
      during: [...new Set(["absent", after.print, flipped(after.print), passing.print])],
    })),
  };
  try {
    staging.close();
    staging.open();
    const holders = steps.filter(({ before }) => before.kind !== "absent")
      .map(({ path, before }) => hasContent(before) ? parentOf(path) : path);
    for (const holder of new Set(["", ...holders])) ensureDirSync(at(saved, holder));
    const formerNames = new Map(schedule.renames.map(({ from, to }) => [to, from]));
    for (const [index, { path, before, after, passing }] of steps.entries()) {
      system.signal?.throwIfAborted();
      if (hasContent(before)) await keepVersion(system, before, at(saved, path));
      await staging.write(system, `new${index}`, after, formerNames.has(path) ? passing : before);
    }
    staging.reserve("apply", "undo");
    replaceFile(at(folder, JOURNAL_FILE), JSON.stringify(journal));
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
  } catch (error) {
    await undo({ ...site, context: unstoppable(context) }, folder, journal);
    throw error;
  }
  deleteTree(at(folder, JOURNAL_FILE));
  staging.close();
  return saved;
}

/** svn sets the executable bit along with its property. */
const flipped = (print: string) =>
  print.replace(/^(file|program)/, (kind) => kind === "file" ? "program" : "file");

/** The saved folders of applies to this checkout that were cut short. */
export function interruptedApplies(context: Context, { checkout }: Project) {
  return context.stores.flatMap((store) =>
    namesIn(store.path("saved")).flatMap((name) => {
      const folder = store.path("saved", name);
      const journal = readStored(at(folder, JOURNAL_FILE), Journal);
      return journal?.checkout === checkout ? [{ store, folder, journal }] : [];
    })
  );
}

/** Undoes an apply that was cut short, unless the user has committed or updated since. */
export async function recoverApply(
  site: Site,
  folder: string,
  journal: Journal,
): Promise<void> {
  const hasMoved = journal.position !== await deliveryAt(site).position();
  if (hasMoved) {
    deleteTree(at(folder, JOURNAL_FILE));
    new Staging(journal.checkout).close();
  } else await undo(site, folder, journal);
  const outcome = hasMoved
    ? `but the checkout has moved on; the earlier versions are in ${folder}`
    : "and has been undone";
  site.context.system.note(`an earlier apply was cut short, ${outcome}`);
}

/** Puts back every file, apart from those that the user has edited since. Safe to repeat. */
async function undo(site: Site, folder: string, journal: Journal): Promise<void> {
  const { context: { system }, project: { checkout } } = site;
  const [saved, staging, delivery] = [at(folder, "files"), new Staging(checkout), deliveryAt(site)];
  const exact = versionReader(journal.steps.map(({ path }) => path));
  // Here a folder may well turn into a link.
  const read: typeof exact = (root, path) =>
    (obstacleAbove(root, path) ? versionAt : exact)(root, path);
  const edited = new Set<string>();
  for (const { path, before, during } of journal.steps) {
    if (!obstacleAbove(checkout, path)) deleteTree(draftOf(at(checkout, path)));
    if ([before, ...during].includes((await read(checkout, path)).print)) continue;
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
      const { kind, print, source } = version;
      if (kind === "absent") continue;
      if (print === before && !staging.has(`old${index}`)) staging.takeOut(version, `old${index}`);
      else if (kind === "folder") deleteIfEmpty(source);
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
  await reschedule(delivery, checkout, schedule, journal.versioned);
  deleteTree(at(folder, JOURNAL_FILE));
}

/** Brings back what the user had scheduled for these paths, and their properties. */
async function reschedule(
  delivery: Delivery,
  checkout: string,
  undone: Schedule,
  before?: string[],
) {
  const paths = scheduledPaths(undone);
  const { versioned } = await delivery.status(paths);
  const was = before ? new Set(before) : versioned;
  const come = new Set([...undone.added, ...undone.renames.map(({ to }) => to)]);
  const own = undone.properties.filter(({ path }) =>
    (was.has(path) || !come.has(path)) && exists(at(checkout, path))
  );
  const now = await delivery.properties?.(own.map(({ path }) => path));
  const schedule = {
    ...emptySchedule(),
    added: paths.filter((path) =>
      was.has(path) && !versioned.has(path) && exists(at(checkout, path))
    ),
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

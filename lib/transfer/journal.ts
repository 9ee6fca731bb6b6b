import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { copyVersion } from "../files/copy.ts";
import { deleteIfEmpty, deleteTree } from "../files/delete.ts";
import { readStored } from "../files/json.ts";
import { at, isAtOrBelow, obstacleAbove } from "../files/paths.ts";
import { infoOf, namesIn } from "../files/read.ts";
import { hasContent, type Version, versionAt } from "../files/version.ts";
import { draftOf, replaceFile, setMode } from "../files/write.ts";
import { platform } from "../platform.ts";
import type { System } from "../system.ts";
import { randomId } from "../text.ts";
import type { Project, Schedule } from "../vcs/backend.ts";
import { type Context, repositoryOf, unstoppable } from "../worktree/context.ts";
import { JOURNAL_FILE } from "../worktree/leftovers.ts";
import { FORMAT } from "../worktree/record.ts";
import type { Store } from "../worktree/store.ts";
import type { ApplyPlan } from "./plan.ts";

const paths = z.array(z.string());
const properties = z.record(z.string(), z.string());
const Journal = z.object({
  format: z.literal(FORMAT),
  checkout: z.string(),
  position: z.string(),
  /** For each path, the print that it had, and those that the apply may have given it. */
  steps: z.array(z.object({ path: z.string(), before: z.string(), during: paths })),
  schedule: z.object({
    added: paths,
    removed: paths,
    renames: z.array(z.object({ from: z.string(), to: z.string() })),
    properties: z.array(z.object({ path: z.string(), before: properties, after: properties })),
  }),
});
type Journal = z.infer<typeof Journal>;

/** The project that is applied to, and the store that keeps its earlier versions. */
interface Site {
  context: Context;
  store: Store;
  project: Project;
}

const schedulerAt = ({ context, store, project }: Site) =>
  repositoryOf(context, store, project).scheduler;

/** Saves what the plan changes, then carries it out whole or not at all. Returns the saved copy. */
export async function carryOut(
  site: Site,
  { steps, schedule }: ApplyPlan,
): Promise<string> {
  const { context, store, project: { checkout } } = site;
  const [{ system }, scheduler] = [context, schedulerAt(site)];
  const folder = store.prepare().path(
    "saved",
    `${new Date().toISOString().slice(0, 10)}-${randomId()}`,
  );
  const saved = at(folder, "files");
  ensureDirSync(saved);
  for (const { path, before } of steps) {
    if (before.kind === "absent") continue;
    ensureDirSync(dirname(at(saved, path)));
    await copyVersion(system, before, at(saved, path));
  }
  const ensureUnedited = async (path: string, prints: (string | undefined)[]) => {
    if (prints.includes((await versionAt(checkout, path)).print)) return;
    throw new Failure(`${path} was edited during the apply, so nothing was applied`, "retry");
  };
  for (const { path, before } of steps) await ensureUnedited(path, [before.print]);

  const journal: Journal = {
    format: FORMAT,
    checkout,
    schedule,
    position: await scheduler.position(),
    steps: steps.map(({ path, before, after, moved }) => ({
      path,
      before: before.print,
      during: [
        "absent",
        after.print,
        ...moved ? [moved.print] : [],
        ...after.kind === "file" ? [flipped(after.print)] : [],
      ],
    })),
  };
  replaceFile(at(folder, JOURNAL_FILE), JSON.stringify(journal));
  try {
    await scheduler.beforeWriting?.(schedule);
    for (const { path, before, after } of steps.toReversed()) {
      if (before.kind === "absent" || before.kind === after.kind) continue;
      await ensureUnedited(path, [before.print, "absent"]);
      clear(checkout, path);
    }
    for (
      const { path, before, after, moved } of steps.filter(({ after }) => after.kind !== "absent")
    ) {
      system.signal?.throwIfAborted();
      await ensureUnedited(path, [before.print, moved?.print, "absent", after.print]);
      // The user's own file is gone from its old name by now, but it was saved.
      const content = after === moved
        ? await versionAt(saved, schedule.renames.find(({ to }) => to === path)!.from)
        : after;
      await put(system, checkout, path, content);
    }
    await scheduler.afterWriting(schedule);
  } catch (error) {
    await undo({ ...site, context: unstoppable(context) }, folder, journal);
    throw error;
  }
  deleteTree(at(folder, JOURNAL_FILE));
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
  const hasMoved = journal.position !== await schedulerAt(site).position();
  if (hasMoved) deleteTree(at(folder, JOURNAL_FILE));
  else await undo(site, folder, journal);
  const outcome = hasMoved
    ? `but the checkout has moved on; the earlier versions are in ${folder}`
    : "and has been undone";
  site.context.system.note(`an earlier apply was cut short, ${outcome}`);
}

/** Puts back every file, apart from those that the user has edited since. Safe to repeat. */
async function undo(
  site: Site,
  folder: string,
  journal: Journal,
): Promise<void> {
  const { context: { system }, project: { checkout } } = site;
  const saved = at(folder, "files");
  const edited = new Set<string>();
  for (const { path, before, during } of journal.steps) {
    if (!obstacleAbove(checkout, path)) deleteTree(draftOf(at(checkout, path)));
    if ([before, ...during].includes((await versionAt(checkout, path)).print)) continue;
    edited.add(path);
    system.note(
      `${path} was edited meanwhile and is left as it is; its earlier version is in ${saved}`,
    );
  }
  const steps = journal.steps.filter(({ path }) => !edited.has(path));
  const putBack = async () => {
    for (const { path, before } of steps.toReversed()) {
      const [now, was] = [await versionAt(checkout, path), await versionAt(saved, path)];
      if (now.print !== before && now.kind !== was.kind) clear(checkout, path);
    }
    for (const { path, before } of steps.filter(({ before }) => before !== "absent")) {
      if ((await versionAt(checkout, path)).print !== before) {
        await put(system, checkout, path, await versionAt(saved, path));
      }
    }
  };
  // Files first, so that they are safe if the system fails; and again, as its undo may revert them.
  await putBack();
  try {
    await schedulerAt(site).undo(without(journal.schedule, edited));
  } finally {
    await putBack();
  }
  deleteTree(at(folder, JOURNAL_FILE));
}

function without(schedule: Schedule, edited: Set<string>): Schedule {
  const isClear = (path: string) => ![...edited].some((other) => isAtOrBelow(path, other));
  return {
    added: schedule.added.filter(isClear),
    removed: schedule.removed.filter(isClear),
    renames: schedule.renames.filter(({ from, to }) => isClear(from) && isClear(to)),
    properties: schedule.properties,
  };
}

/** Deletes a file, a link or an empty folder. */
function clear(checkout: string, path: string): void {
  if (obstacleAbove(checkout, path)) return;
  if (infoOf(at(checkout, path))?.isDirectory) deleteIfEmpty(at(checkout, path));
  else deleteTree(at(checkout, path));
}

/** Replaces a path by rename. A file keeps the user's mode, apart from the executable bit. */
async function put(
  system: System,
  checkout: string,
  path: string,
  version: Version,
): Promise<void> {
  const obstacle = obstacleAbove(checkout, path);
  if (obstacle) {
    throw new Failure(`${obstacle} is in the way of ${path}`, "move it away, then retry");
  }
  const file = at(checkout, path);
  ensureDirSync(hasContent(version) ? dirname(file) : file);
  if (!hasContent(version)) return;
  const draft = draftOf(file);
  deleteTree(draft);
  await copyVersion(system, version, draft);
  const present = infoOf(file);
  if (version.kind === "file" && present?.isFile) {
    const plain = present.mode! & 0o666;
    setMode(draft, version.executable ? plain | (plain & 0o444) >> 2 : plain);
    // Windows will not replace a read-only file.
    if (!platform.hasModes) Deno.chmodSync(file, 0o600);
  }
  Deno.renameSync(draft, file);
}

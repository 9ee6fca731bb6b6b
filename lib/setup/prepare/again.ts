// New outputs for a tree that an agent has had.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { copyTree, Selection } from "../../files/copy.ts";
import { deleteIfEmpty, deleteLargeTree } from "../../files/delete.ts";
import { at, covers, foldersOf, outermost } from "../../files/paths.ts";
import { literalPattern, Patterns } from "../../files/patterns.ts";
import { exists, isFolder, isSameFile } from "../../files/read.ts";
import { type Entry, entryAt } from "../../files/walk.ts";
import { moveTree } from "../../files/write.ts";
import { together } from "../../process.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { setsIn } from "../../state/context.ts";
import type { Named } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { counted, randomId } from "../../text.ts";
import { contentsOf } from "../contents.ts";
import { Manifest } from "../manifest.ts";
import { CachedStep } from "./cache.ts";
import { conditionsOf } from "./key.ts";
import { unversionedTops } from "./outputs.ts";
import { type Occasion, runPrepare } from "./steps.ts";

/** Whether anything that decides a step's result has changed since the tree got its outputs. */
export async function isOutdated(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
): Promise<boolean> {
  const now = await together(steps.map((_, index) => conditionsOf(worktree, steps, index)));
  return now.some((conditions, index) =>
    (conditions?.key ?? "") !== worktree.record.preparedAs?.[index]
  );
}

/** Gives the tree the outputs that a new one would get. If a step fails, it keeps its old ones. */
export async function prepareAgain(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  occasion: Occasion,
): Promise<void> {
  const { place, outputs, vcs, record: { exposedOutputs = [], preparedAs = [] } } = worktree;
  // A package manager that finds its old outputs may call them up to date.
  const status = await (await vcs.status()).statusOf({ ...worktree.at(place), outputs: [] });
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  const old = [
    ...unversionedTops(place, new Patterns(outputs.map(literalPattern)), status).map(({ path }) =>
      path
    ),
    ...exposedOutputs.filter((path) => covers(unversioned, path) && exists(at(place, path))),
  ];
  await saveChanged(worktree, old, preparedAs);
  const aside = worktree.scratch();
  worktree.update({ preparedAs: [] });
  try {
    for (const path of old) moveTree(at(place, path), at(aside, path));
    for (const folder of [...foldersOf(exposedOutputs)].sort().reverse()) {
      if (steps.some(({ outputs }) => new Patterns(outputs).matches(folder, true))) {
        deleteIfEmpty(at(place, folder));
      }
    }
    Object.assign(worktree.record, { outputs: [], exposedOutputs: [] });
    await runPrepare(worktree, steps, occasion);
  } catch (error) {
    for (const path of old.filter((path) => exists(at(aside, path)))) {
      await deleteLargeTree(at(place, path));
      moveTree(at(aside, path), at(place, path));
    }
    worktree.update({
      outputs: outermost([...outputs, ...worktree.outputs]),
      exposedOutputs: [...new Set([...exposedOutputs, ...worktree.record.exposedOutputs ?? []])],
    });
    throw error;
  }
}

/** Keeps a copy of each file among these outputs that was written after the tree got them, and is not as in the cache. */
async function saveChanged(
  worktree: Worktree<Named>,
  tops: string[],
  keys: string[],
): Promise<void> {
  const { context, context: { system }, place, store, record } = worktree;
  const manifest = new Manifest(worktree, place);
  const sets = keys.flatMap((key) => key && setsIn(context).find(key, CachedStep) || []);
  const files = tops.flatMap((top) =>
    isFolder(at(place, top))
      ? contentsOf({ vcs: worktree.vcs, outputs: [] }, place, top).files
      : top
  );
  const changed: Entry[] = [];
  for (const path of files) {
    if (
      await manifest.isUntouched(path) ||
      sets.some(({ files }) => isSameFile(at(files, path), at(place, path)))
    ) continue;
    changed.push(entryAt(place, path)!);
  }
  if (changed.length === 0) return;
  const folder = store.path("saved", `${record.id}-${randomId()}`);
  ensureDirSync(folder);
  await copyTree(system, { from: place, to: folder, selection: Selection.of(changed) });
  system.note(
    `${
      counted(changed.length, "file")
    } of the old outputs had been changed; copies are in ${folder}`,
  );
}

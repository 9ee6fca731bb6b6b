import { deleteIfEmpty, deleteLargeTree, deleteTree } from "../files/delete.ts";
import { lockIfFree } from "../files/lock.ts";
import { at } from "../files/paths.ts";
import { exists, infoOf, isFolder, modifiedAt, namesIn } from "../files/read.ts";
import { keepDays } from "../project/layers.ts";
import { type Context, scratchOwner } from "../state/context.ts";
import { MIRRORED_FILES } from "../state/names.ts";
import { Processes } from "../state/processes.ts";
import { type Area, BACKGROUND_LOCK, JOURNAL_FILE, type Store } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import { DAY, HOUR } from "../text.ts";

/** Deletes the small files that killed processes left in the store, and expired saved copies. */
export async function clearLeftovers(context: Context, store: Store): Promise<void> {
  const olderThan = (age: number, area: Area) =>
    namesIn(store.path(area)).map((name) => store.path(area, name))
      .filter((path) => Date.now() - modifiedAt(path) > age);

  const scratches = namesIn(store.path("scratch"));
  const processes = scratches.length > 0 ? await Processes.now(context) : undefined;
  for (const name of scratches) {
    if (processes?.isAlive(scratchOwner(name)) === false) {
      await deleteLargeTree(store.path("scratch", name));
    }
  }
  for (const area of ["records", "manifests", "jobs"] as const) {
    for (const draft of olderThan(HOUR, area).filter((path) => !path.endsWith(".json"))) {
      deleteTree(draft);
    }
  }
  // Taking a lock and letting go of it deletes its file.
  for (const file of olderThan(HOUR, "locks").filter((path) => !path.endsWith(BACKGROUND_LOCK))) {
    (await lockIfFree(file))?.release();
  }
  // A folder that still has its journal belongs to an apply that has yet to be undone.
  for (const saved of olderThan(Math.max(1, keepDays(context.machine)) * DAY, "saved")) {
    if (!namesIn(saved).includes(JOURNAL_FILE)) await deleteLargeTree(saved);
  }
  // What a spare held for keys that its tree turned out not to have.
  for (const record of store.records().filter(({ state }) => state === "active")) {
    await deleteLargeTree(new Worktree(context, store, record).readyOutputs);
  }
  for (const file of olderThan(30 * DAY, "demand")) deleteTree(file);
  // A tree is recorded well before it is moved into its project's folder.
  const inUse = new Set(store.records().map(({ projectFolder }) => projectFolder));
  for (const name of namesIn(store.root).filter((name) => /-[0-9a-f]{8}$/.test(name))) {
    if (inUse.has(name) || !isFolder(at(store.root, name))) continue;
    deleteMirror(at(store.root, name));
  }
  // A program that outlived a killed wthook can make a tree's folder again after its record went.
  for (const id of namesIn(store.path("spares"))) {
    if (!exists(store.path("records", `${id}.json`))) {
      await deleteLargeTree(store.path("spares", id));
    }
  }
}

function deleteMirror(folder: string): void {
  deleteTree(at(folder, ".claude"));
  for (const name of MIRRORED_FILES) {
    if (infoOf(at(folder, name))?.isFile) deleteTree(at(folder, name));
  }
  deleteIfEmpty(folder);
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { copyTree, Selection } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { at } from "../files/paths.ts";
import { isFolder, modifiedAt } from "../files/read.ts";
import { type Entry, walk } from "../files/walk.ts";
import type { System } from "../system.ts";
import { HOUR } from "../text.ts";
import type { BackendContext } from "./backend.ts";

/**
 * Copies working files from a checkout that may be in use. No file ends up with new content under
 * an old time, so the system's own `status` finds all that it must repair.
 */
export async function mirrorFiles(
  system: System,
  from: string,
  to: string,
  wanted: (entry: Entry) => boolean,
): Promise<void> {
  // The margin allows for a file server's clock.
  const recently = Date.now() - HOUR;
  const selection = new Selection();
  walk(from, "", (entry) => selection.offer(entry, wanted(entry)));
  await copyTree(system, { from, to, selection });
  for (const { path, kind } of selection.entries) {
    if (kind !== "file") continue;
    const time = modifiedAt(at(from, path));
    if (time > recently && time !== modifiedAt(at(to, path))) deleteTree(at(to, path));
  }
}

/** A copy of a tree to try something on. Ignored folders come empty, as only their names can clash. */
export async function trialCopy(
  { system, scratch }: BackendContext,
  from: string,
  ignored: string[],
) {
  const [to, selection] = [scratch(), new Selection()];
  const folders = ignored.filter((path) => isFolder(at(from, path)));
  const emptied = new Set(folders);
  walk(from, "", (entry) => selection.offer(entry, !emptied.has(entry.path)), () => {});
  await copyTree(system, { from, to, selection });
  for (const folder of folders) ensureDirSync(at(to, folder));
  return to;
}

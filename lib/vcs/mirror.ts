import { copyTree, Selection } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { at } from "../files/paths.ts";
import { modifiedAt } from "../files/read.ts";
import { type Entry, walk } from "../files/walk.ts";
import type { System } from "../system.ts";
import { HOUR } from "../text.ts";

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
  await copyTree(system, { from, to, selection, needsExactTimes: true });
  for (const { path, kind } of selection.entries) {
    if (kind !== "file") continue;
    const time = modifiedAt(at(from, path));
    if (time > recently && time !== modifiedAt(at(to, path))) deleteTree(at(to, path));
  }
}

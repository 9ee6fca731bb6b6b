import { at, pathInside } from "../files/paths.ts";
import { exists, realPath } from "../files/read.ts";
import { isWithin } from "../platform_paths.ts";
import type { Origin } from "../project/locate.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import { PLACED, TreeRecord } from "./record.ts";
import { Store } from "./store.ts";

/** Inside one of wthook's trees, the project is the one that the tree was made from. */
export function recordedOrigin(path: string, stores: Store[]): Origin | undefined {
  const real = realPath(path);
  for (const store of stores) {
    for (const record of store.records()) {
      const isPlaced = PLACED.some((state) => state === record.state);
      if (!isPlaced || !("slot" in record)) continue;
      const place = store.placeOf(record);
      if (isWithin(place, real)) {
        return { project: record.project, caller: place, untrusted: record.untrusted };
      }
    }
  }
  return undefined;
}

/** The tree's project as it is now, if that was moved or renamed and has become `found`. */
export function movedProject({ id, project }: TreeRecord, found: Project): Project | undefined {
  if (project.vcs !== found.vcs || !found.repository || exists(project.repository!)) {
    return undefined;
  }
  const entries = backendOf(found).entriesOf?.({ id, project: found }) ?? [];
  if (entries.length === 0 || !entries.every(exists)) return undefined;
  // Beside a bare repository, the checkout is one of several.
  const inside = pathInside(project.path, project.checkout);
  return { ...found, checkout: inside === undefined ? project.checkout : at(found.path, inside) };
}

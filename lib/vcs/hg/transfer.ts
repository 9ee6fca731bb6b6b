import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import { withSlashes } from "../../platform.ts";
import type { Changes, Scheduler, Tree, Workshop } from "../backend.ts";
import { scheduledPaths, unresolvedFailure } from "../schedule.ts";
import { anyOf, exactly, type Hg } from "./client.ts";
import { inheritedHeads, isRepository, ownCommits } from "./commits.ts";

export async function changesIn(
  workshop: Workshop,
  clone: Hg,
  user: Hg,
  tree: Tree,
): Promise<Changes> {
  const inherited = tree.inherited ?? [];
  const own = isRepository(user.folder)
    ? anyOf(await ownCommits(clone, user, inherited))
    : `(not public() - ::${anyOf(inheritedHeads(inherited))})`;
  const found = await clone.log(`heads(::parents() - ${own})`);
  const bases = found.length > 0 ? found : ["null"];
  const changes: Changes = { paths: [], deleted: [], renames: [], bases: [] };
  for (const base of bases) {
    for (const { state, path, copiedFrom } of await clone.status("-mardC", "--rev", base)) {
      changes.paths.push(path);
      if (state === "R" || state === "!") changes.deleted.push(path);
      if (copiedFrom) changes.renames.push({ from: copiedFrom, to: path });
    }
  }
  for (const base of bases) {
    changes.bases.push(await exported(workshop, clone, base, changes.paths));
  }
  const [ancestor] = bases.length > 1 ? await clone.log(`ancestor(${anyOf(bases)})`) : [];
  if (ancestor) changes.ancestor = await exported(workshop, clone, ancestor, changes.paths);
  return changes;
}

/** A folder with the changeset's versions of these paths, as an update would write them. */
async function exported(workshop: Workshop, clone: Hg, node: string, paths: string[]) {
  const folder = join(workshop.scratch(), "base");
  const wanted = new Set(paths);
  const present = (await clone.files("--rev", node)).filter((path) => wanted.has(path));
  if (present.length === 0) return folder;
  const includes = exactly(present).map((pattern) => `--include=${pattern}`);
  // hg reads the destination as a template.
  const destination = withSlashes(folder).replaceAll("%", "%%").replaceAll("{", "{'\\{'}");
  const archive = [
    "archive",
    "-q",
    "--hidden",
    "--type=files",
    "--rev",
    node,
    ...includes,
    destination,
  ];
  await clone.run(archive, ["ui.archivemeta=false"]);
  return folder;
}

export function schedulerOf(user: Hg, workshop: Workshop): Scheduler {
  return {
    reachesParts: false,
    committed: (paths) => exported(workshop, user, ".", paths),
    position: async () => (await user.log("parents()")).join(),
    async pending(paths) {
      if (exists(at(user.folder, ".hg/updatestate"))) {
        throw new Failure(
          `an update is unfinished in ${user.folder}`,
          "wait for it, or run `hg update`",
        );
      }
      const blocked = (await user.unresolved()).find((path) => paths.includes(path));
      if (blocked) throw unresolvedFailure(blocked);
      return (await user.status("-mard")).map(({ path }) => path);
    },
    async afterWriting({ added, removed, renames }) {
      for (const { from, to } of renames) {
        await user.run(["rename", "-q", "--after", "--", `./${from}`, to], PATIENCE);
      }
      const versioned = new Set(await user.files());
      const gone = removed.filter((path) => versioned.has(path) && !isFile(path));
      if (gone.length > 0) await user.run(["forget", "-q", "--", ...exactly(gone)], PATIENCE);
      const fresh = added.filter((path) => isFile(path) && !versioned.has(path));
      if (fresh.length > 0) await user.run(["add", "-q", "--", ...exactly(fresh)], PATIENCE);
    },
    async undo(schedule) {
      const touched = new Set(scheduledPaths(schedule));
      const paths = (await user.status("-ard")).map(({ path }) => path).filter((path) =>
        touched.has(path)
      );
      if (paths.length > 0) {
        await user.run(["revert", "-q", "--no-backup", "--", ...exactly(paths)], PATIENCE);
      }
    },
  };

  function isFile(path: string): boolean {
    return exists(at(user.folder, path)) && !isFolder(at(user.folder, path));
  }
}

// By default hg waits ten minutes for a lock.
const PATIENCE = ["ui.timeout=5"];

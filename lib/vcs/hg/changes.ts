import { join } from "@std/path";
import { at, isMisread } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { withSlashes } from "../../platform_paths.ts";
import { type Branches, type Changes, noChanges, type Snapshot } from "../delivery.ts";
import { anyOf, exactly, Hg, withoutStandIn } from "./client.ts";
import { largeFileStores } from "./large_files.ts";

export async function changesIn(
  clone: Hg,
  bases: string[],
  except = new Set<string>(),
): Promise<Changes> {
  const changes = noChanges(await branchesOf(clone));
  for (const base of bases) {
    for (const { state, path, copiedFrom } of await clone.status("-mardC", "--rev", base)) {
      changes.paths.push(path);
      if (state === "R" || state === "!") changes.deleted.push(path);
      if (copiedFrom) changes.renames.push({ from: withoutStandIn(copiedFrom), to: path });
    }
    // Against the working files, hg overlooks a large file that was committed and not touched since.
    const committed = await clone.status("-mar", "--rev", base, "--rev", ".");
    const known = new Set(changes.paths);
    for (const { state, path } of committed.filter(({ path }) => !known.has(path))) {
      changes.paths.push(path);
      if (state === "R" || (state === "A" && !exists(at(clone.folder, path)))) {
        changes.deleted.push(path);
      }
    }
  }
  changes.paths = changes.paths.filter((path) => !except.has(path));
  for (const base of bases) {
    changes.bases.push(await exported(clone, base, changes.paths));
  }
  const [ancestor] = bases.length > 1 ? await clone.log(`ancestor(${anyOf(bases)})`) : [];
  if (ancestor) changes.ancestor = await exported(clone, ancestor, changes.paths);
  return { ...changes, copies: changes.renames };
}

/** The changeset's versions of these paths, as an update would write them. */
export async function exported(clone: Hg, node: string, paths: string[]): Promise<Snapshot> {
  const folder = join(clone.context.scratch(), "base");
  const wanted = new Set(paths.filter((path) => !isMisread(path)));
  const present = (await clone.files("--rev", node)).filter((path) => wanted.has(path));
  if (present.length === 0) return { folder };
  const includes = exactly(present).map((pattern) => `--include=${pattern}`);
  // hg reads the destination as a template.
  const destination = withSlashes(folder).replaceAll("%", "%%").replaceAll("{", "{'\\{'}");
  const flags = ["-q", "--hidden", "--type=files", "--rev", node];
  const archive = ["archive", ...flags, ...includes, destination];
  await clone.run(archive, ["ui.archivemeta=false", ...largeFileStores(clone)]);
  return { folder };
}

export async function branchesOf(hg: Hg): Promise<Branches> {
  return new Map([["", (await hg.run(["branch"])).trim()]]);
}

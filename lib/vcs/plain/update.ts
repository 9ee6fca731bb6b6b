import { copyVersion, keepVersion, putVersion } from "../../files/copy.ts";
import { ancestorsOf, at, nameOf, obstacleAbove } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import { SavedSet } from "../../files/sets.ts";
import { absent, knownVersion } from "../../files/version.ts";
import { entryAt } from "../../files/walk.ts";
import { randomId } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import type { Project } from "../tree.ts";
import type { Move, Moving } from "../trees.ts";
import { type Listing, type PlainTree, remember, rememberedBy } from "./remembered.ts";

/** What has changed in the folder since the tree last took it in. */
export async function planMove(
  context: BackendContext,
  project: Project,
  tree: PlainTree,
  listing: Listing,
): Promise<Move & { key: string } | undefined> {
  const to = await remember(context, project, listing, listing.key !== tree.state.remembered);
  const from = rememberedBy(context, tree);
  if (from?.key === to.key) return undefined;
  // A crash must not let clean-up take it before the move is finished.
  tree.keepSet(to.key);
  const before = stampsOf(from);
  const after = stampsOf(to);
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter((path) =>
    before.get(path) !== after.get(path)
  ).sort();
  return {
    paths,
    uncommitted: paths,
    snapshot: () => Promise.resolve({ folder: to.files }),
    destination: to.key,
    key: to.key,
  };
}

const stampsOf = (set?: SavedSet) =>
  new Map(set?.entries().map(({ path, stamp }) => [path, stamp]));

export async function moveCopy(
  context: BackendContext,
  tree: PlainTree,
  { destination, paths, bases }: Moving<string>,
): Promise<void> {
  const folder = rememberedBy(context, { ...tree, state: { remembered: destination } })!;
  const set = bases.size > 0 ? await withBases(context, folder, bases) : folder;
  const stamps = stampsOf(set);
  const versions = paths.toSorted().map((path) => {
    const source = at(set.files, path);
    const kind = stamps.has(path) ? entryAt(set.files, path)?.kind : undefined;
    return { path, version: knownVersion(kind ?? "absent", source) };
  });
  for (const { path, version } of versions.toReversed()) {
    const isInTheWay = version.kind === "absent" ||
      (version.kind !== "folder" && isFolder(at(tree.path, path)));
    if (isInTheWay && !obstacleAbove(tree.path, path)) {
      await putVersion(context.system, absent(version), at(tree.path, path));
    }
  }
  for (const { path, version } of versions) {
    if (version.kind !== "absent" && !obstacleAbove(tree.path, path)) {
      await putVersion(context.system, version, at(tree.path, path));
    }
  }
  // An edit from before must still show, so the time of the first copy stands.
  const former = tree.state.remembered;
  tree.keepSet(set.key);
  tree.remember({ remembered: set.key });
  for (const unused of [former, folder.key]) if (unused !== set.key) tree.keepSet(set.key, unused);
}

/** A set like the folder's, in which these paths are as given. */
function withBases(
  { sets, system }: BackendContext,
  folder: SavedSet,
  bases: Moving["bases"],
): Promise<SavedSet> {
  return sets.save(randomId(), folder.details, async (to) => {
    const entries = new Map(
      folder.entries().filter(({ path }) => !bases.has(path)).map((entry) => [entry.path, entry]),
    );
    for (const [path, { kind }] of bases) {
      if (kind === "absent") continue;
      for (const holder of ancestorsOf(path)) {
        entries.set(holder, { path: holder, name: nameOf(holder), kind: "folder" });
      }
      entries.set(path, { path, name: nameOf(path), kind, stamp: randomId() });
    }
    const sorted = [...entries.values()].sort((a, b) => a.path < b.path ? -1 : 1);
    for (const { path, kind } of sorted) {
      const given = bases.get(path);
      if (given) await copyVersion(system, given, at(to, path));
      else await keepVersion(system, knownVersion(kind, at(folder.files, path)), at(to, path));
    }
    return { entries: sorted, bytes: folder.bytes };
  });
}

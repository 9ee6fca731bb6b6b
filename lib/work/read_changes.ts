import { ancestorsOf, covers } from "../files/paths.ts";
import { type Version, versionAt, versionReader } from "../files/version.ts";
import { VERBATIM } from "../merge/lines.ts";
import { Merger } from "../merge/versions.ts";
import { once } from "../process.ts";
import { scratchIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import type { Changes, Delivery } from "../vcs/delivery.ts";
import type { Change } from "./change.ts";
import type { Work } from "./find.ts";
import { treeReader } from "./origins.ts";
import { guessRenames, joinRenames } from "./renames.ts";

/** Each of these paths of a tree with its base, whatever it is and whether or not it differs. */
export async function readChanges(
  { worktree, root, status }: Work,
  found: Changes,
  paths: string[],
): Promise<Map<string, Change>> {
  const readTree = await treeReader(worktree, root, paths);
  const read = versionReader(paths);
  const reported = new Set(found.paths);
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  const changes = new Map<string, Change>();
  for (const path of paths.toSorted()) {
    const work = await readTree(path);
    const isAsOnBase = !reported.has(path) && !covers(unversioned, path);
    changes.set(path, {
      path,
      work,
      base: isAsOnBase ? work : await baseVersion(worktree, found, path, read),
    });
  }
  return changes;
}

/** Where several lines of history were taken in, the base is their merge. */
export async function baseVersion(
  { context, store }: Worktree,
  { bases, ancestor }: Changes,
  path: string,
  read: typeof versionAt,
): Promise<Version> {
  const { folder, properties } = bases[0]!;
  let version: Version = { ...await read(folder, path), properties: properties?.get(path) };
  if (ancestor === undefined) return version;
  const common = await read(ancestor.folder, path);
  const merger = new Merger(() => scratchIn(context, store));
  for (const { folder } of bases.slice(1)) {
    const merged = await merger.merge(common, version, await read(folder, path));
    if (!merged.conflict) version = merged.value;
  }
  return version;
}

/** Joins the renames that the system knows, that were sent before, or that `unrecorded` deletions turn out to be. */
export function joinAllRenames(
  { status, origins }: Work,
  changes: Map<string, Change>,
  found: Changes,
  unrecorded: string[] = [],
): void {
  const sent = origins.sent.all.flatMap((files) =>
    [...files].flatMap(([to, { from }]) => from ? { from, to } : [])
  );
  joinRenames(changes, [...found.renames, ...sent]);
  const partOf = (path: string) => ancestorsOf(path).findLast((top) => status.parts.includes(top));
  for (const [part, gone] of Map.groupBy([...found.maybeRenamed ?? [], ...unrecorded], partOf)) {
    const inPart = new Map([...changes].filter(([path]) => partOf(path) === part));
    joinRenames(changes, guessRenames(inPart, gone));
  }
}

/** A merger for each of these paths, by the rules of the checkout's system. */
export function mergersFor(
  { context, store }: Worktree,
  delivery: Delivery,
  paths: string[],
): (path: string) => Merger {
  const rules = once(() => delivery.mergeRules(paths.filter(Boolean)));
  return (path) =>
    new Merger(() => scratchIn(context, store), async () => (await rules()).get(path) ?? VERBATIM);
}

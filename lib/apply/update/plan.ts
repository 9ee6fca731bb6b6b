// Merges a tree's work with a new base, in scratch folders. No file of the tree is written.
import { at, covers, isAtOrBelow, isMisread, obstacleAbove } from "../../files/paths.ts";
import { exists, infoOf, isFolder } from "../../files/read.ts";
import {
  absent,
  hasContent,
  sameVersion,
  type Version,
  versionReader,
} from "../../files/version.ts";
import { inTheWayOf } from "../../files/walk.ts";
import { ancestorFor, hasOnlyEarlier, withDraftKept } from "../../merge/across.ts";
import { markersIn } from "../../merge/lines.ts";
import { type Merged, Merger, writtenVersion } from "../../merge/versions.ts";
import type { Changes, Copy, MarkedFile, Rename } from "../../vcs/delivery.ts";
import { isPlainPath } from "../../vcs/metadata.ts";
import type { Move, Moving } from "../../vcs/trees.ts";
import { type Change, pathsOf } from "../../work/change.ts";
import type { Work } from "../../work/find.ts";
import { kindOf } from "../../work/kind.ts";
import { joinAllRenames, mergersFor, readChanges } from "../../work/read_changes.ts";
import { onBase, type SentFile, type SentFiles } from "../../work/sent.ts";

/** One path of the tree whose work has to outlast the move. */
export interface KeptFile {
  path: string;
  before: Version;
  after: Version;
}

export interface UpdatePlan extends Pick<Moving, "merged" | "bases"> {
  files: Map<string, KeptFile>;
  /** The tree's own renames and copies, before the move and after it. */
  renames: { before: Rename[]; after: Rename[] };
  copies: Copy[];
  /** Both sides changed these. `after` has markers, or else the tree's version. */
  conflicts: string[];
  /** Those of them that get markers. */
  marked: MarkedFile[];
  /** With any of these, it cannot be carried out. */
  obstacles: string[];
}

/** Also moves the tree's memory of what was sent, which the caller has to save. */
export async function planUpdate(work: Work, move: Move): Promise<UpdatePlan> {
  const { worktree, root, status } = work;
  const delivery = await worktree.vcs.delivery();
  const found = await delivery.changes(worktree.at(root), status, new Set());
  const changes = await changesInTheWay(work, found, move);
  const newNames = new Map(move.renames?.map(({ from, to }) => [from, to]));
  const blocked = move.paths.filter((path) =>
    obstacleAbove(root, path) || isFolder(at(root, path))
  );
  const paths = pathsOf(changes).flatMap((path) => [path, newNames.get(path) ?? path]);
  const snapshot = await move.snapshot([...new Set([...paths, ...blocked])]);
  const read = versionReader(paths);
  const newBaseOf = async (path: string) => ({
    ...await read(snapshot.folder, path),
    properties: snapshot.properties?.get(path),
  });

  const plan: UpdatePlan = {
    files: new Map(),
    renames: { before: renamesIn(changes), after: [] },
    copies: found.copies,
    conflicts: [],
    marked: [],
    obstacles: obstaclesTo(
      work,
      move,
      blocked.filter((path) => infoOf(at(snapshot.folder, path))?.isDirectory === false),
    ),
    merged: new Map(),
    bases: new Map(),
  };
  const planning: Planning = {
    plan,
    work,
    newBaseOf,
    newNames,
    mergerFor: mergersFor(worktree, delivery, paths),
    uncommitted: new Set(move.uncommitted),
    pending: new Set([...status.edited, ...status.scheduled, ...work.added]),
    own: new Set(pathsOf(changes)),
    unversioned: new Set([...status.untracked, ...status.ignored]),
  };
  for (const change of changes) await mergeChange(planning, change);
  return plan;
}

interface Planning {
  plan: UpdatePlan;
  work: Work;
  newBaseOf(path: string): Promise<Version>;
  mergerFor(path: string): Merger;
  /** What the new base has renamed. */
  newNames: Map<string, string>;
  uncommitted: Set<string>;
  pending: Set<string>;
  own: Set<string>;
  unversioned: Set<string>;
}

const renamesIn = (changes: Change[]): Rename[] =>
  changes.flatMap(({ from, path }) => from === undefined ? [] : { from, to: path });

/** All in the move's paths that differs from the base or was sent, whoever made it. */
async function changesInTheWay(work: Work, found: Changes, move: Move): Promise<Change[]> {
  const { root, status, origins, manifest } = work;
  const moving = new Set(move.paths);
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  const deleted = new Set([...found.deleted, ...status.edited, ...status.scheduled]);
  const separate = new Set(status.separateParts);
  const remembered = origins.sent.all.flatMap((files) => [...files.keys()]).filter((path) =>
    moving.has(path)
  );
  const changed = [found.paths, status.edited, status.scheduled, work.added].flat()
    // A sparse tree lacks files that it has not deleted.
    .filter((path) => deleted.has(path) || exists(at(root, path)));
  const onlyOnDisk = move.paths.filter((path) =>
    covers(unversioned, path) && infoOf(at(root, path))?.isDirectory === false
  );
  const paths = [...new Set([...changed, ...onlyOnDisk, ...remembered])]
    .filter((path) =>
      !covers(separate, path) && !manifest.isLeftOut(path) && (!path || isPlainPath(path))
    );
  const changes = await readChanges(work, found, paths);
  joinAllRenames(work, changes, found);
  return [...changes.values()].filter(({ path, from = path }) =>
    moving.has(path) || moving.has(from)
  );
}

function obstaclesTo({ root, status }: Work, move: Move, newFiles: string[]): string[] {
  const moving = new Set(move.paths);
  const changed = [status.edited, status.scheduled].flat();
  return [
    ...move.obstacles ?? [],
    ...inTheWayOf(root, newFiles, moving).filter((path) => !status.separateParts.includes(path)),

    ...changed.filter((path) => moving.has(path) && isMisread(path)),
    ...status.separateParts.filter((part) =>
      moving.has(part) && changed.some((path) => isAtOrBelow(part, path))
    ),
  ];
}

/** Finds which file of the new base a change belongs to, and merges the two. */
async function mergeChange(planning: Planning, change: Change): Promise<void> {
  const { plan, newBaseOf, newNames, own } = planning;
  const { path, from, base, work } = change;
  const gone = absent(work);
  if (from === undefined) {
    const newName = newNames.get(path);
    if (newName === undefined || own.has(newName) || !hasContent(base)) {
      return await mergeInto(planning, change, path, path);
    }
    if (!hasContent(work)) plan.conflicts.push(path);
    plan.files.set(path, { path, before: work, after: gone });
    return await mergeInto(planning, change, newName, newName);
  }

  const isOldNameThere = (await newBaseOf(from)).kind !== "absent";
  await mergeInto(planning, { path: from, base, work: gone }, from, from, "renamed away");
  if ((await newBaseOf(path)).kind === "absent") {
    if (isOldNameThere) plan.renames.after.push({ from, to: path });
    return await mergeInto(planning, change, from, path);
  }
  // The new base has the new name too: by the same rename, or else as a file of its own.
  if (!isOldNameThere) return await mergeInto(planning, change, path, path);
  if (!sameVersion(base, await newBaseOf(from))) plan.conflicts.push(from);
  await mergeInto(planning, { path, base: gone, work }, path, path);
}

/** Merges the change with what the new base has at `origin`. The result is to lie at `to`. */
async function mergeInto(
  planning: Planning,
  change: Change,
  origin: string,
  to: string,
  only?: "renamed away",
): Promise<void> {
  const { plan, work: { origins }, newBaseOf, mergerFor } = planning;
  const { path, from = path, base } = change;
  const merger = mergerFor(path);
  const newBase = await newBaseOf(origin);
  const remembered = new Map<SentFiles, SentFile>();
  for (const files of origins.sent.all) {
    const name = files.has(path) ? path : from;
    const file = files.get(name);
    if (file) remembered.set(files, await onBase(merger, name, file, base, from));
  }
  const lacking = new Set<Version>();
  for (const { sent, since } of remembered.values()) {
    if (since && await hasOnlyEarlier(merger, base, newBase, since.sent, sent)) lacking.add(sent);
  }
  const candidates = [...remembered.values()].flatMap((
    { sent, since },
  ) => [sent, since?.sent ?? sent]);
  const ancestor = await ancestorFor(
    merger,
    base,
    newBase,
    candidates.filter((version) => !lacking.has(version)),
  );

  // Once the base has the user's draft, a revert of it would pass for work.
  const draft = remembered.get(origins.sent.draft)?.sent;
  const hasDraft = draft && await merger.has(base, newBase, draft);
  const tree = hasDraft ? await withDraftKept(merger, base, draft, change.work) : change.work;
  const { value, conflict } = only
    ? { value: change.work } as Merged
    : await merger.merge(ancestor, newBase, tree);
  const after = conflict && value === newBase ? change.work : value;
  plan.files.set(to, { path: to, before: to === path ? change.work : absent(after), after });
  if (!conflict && !planning.pending.has(path)) plan.merged.set(to, after);
  if (conflict) plan[await isPrivate(planning, path) ? "obstacles" : "conflicts"].push(path);

  if (conflict && after !== change.work && after.kind === "file" && markersIn(after) > 0) {
    // The tree's own file is about to be replaced.
    const work = await writtenVersion(merger.scratch(), tree, tree.executable);
    plan.marked.push({ path: to, base: ancestor, ours: newBase, work });
  }

  // What was sent never becomes a part of the base before it is committed.
  const holdsSent = planning.uncommitted.has(origin) && ancestor !== base;
  const keptBase = holdsSent
    ? await withoutSent(planning, change, origin, newBase, ancestor)
    : newBase;
  for (const [files, file] of remembered) {
    if (only && !files.has(path)) continue;
    const moved = async (version: Version) => {
      if (only) {
        return version.kind === "absent" ? version : await merger.rebased(base, newBase, version);
      }
      if (!lacking.has(version) && await merger.has(base, newBase, version)) return newBase;
      return await merger.rebased(ancestor, newBase, version);
    };
    const isRenamed = files.has(path) && files.get(path)!.from !== undefined;
    if (!files.has(path) && origin === from) continue;
    if (to !== path) files.delete(path);
    files.set(to, {
      from: isRenamed && (origin !== to || holdsSent) ? from : undefined,
      base: keptBase,
      sent: await moved(file.sent),
      since: file.since &&
        { ...file.since, sent: holdsSent ? keptBase : await moved(file.since.sent) },
    });
  }
}

/** Takes what was sent out of the new base again, and returns the base that is left for this change. */
async function withoutSent(
  { plan, mergerFor }: Planning,
  { path, from, base }: Change,
  origin: string,
  newBase: Version,
  sent: Version,
): Promise<Version> {
  const { value, conflict } = await mergerFor(path).merge(sent, newBase, base);
  const kept = conflict ? base : value;
  const isRenamedThere = from !== undefined && origin === path;
  plan.bases.set(isRenamedThere ? from : origin, kept);
  if (isRenamedThere) plan.bases.set(path, absent(kept));
  return kept;
}

/** Markers would put such a file under version control. */
async function isPrivate({ work, unversioned }: Planning, path: string): Promise<boolean> {
  if (!covers(unversioned, path)) return false;
  const tracking = covers(new Set(work.status.untracked), path) ? "untracked" : "ignored";
  return ["included", "output"].includes(kindOf(await work.origins.factsOf(path, tracking)));
}

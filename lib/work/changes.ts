import {
  ancestorsOf,
  at,
  covers,
  isAtOrBelow,
  isMisread,
  nameOf,
  parentOf,
  topsOf,
} from "../files/paths.ts";
import { exists, isFolder } from "../files/read.ts";
import { type Version, versionAt, versionReader } from "../files/version.ts";
import { type Properties, sameProperties } from "../merge/properties.ts";
import { versionMerger } from "../merge/versions.ts";
import { isDeviceName } from "../platform.ts";
import { scratchIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import type { Changes, Snapshot } from "../vcs/delivery.ts";
import { LOCAL_SETTINGS } from "../vcs/include_list.ts";
import { isPlainPath } from "../vcs/systems.ts";
import type { Work } from "./find.ts";
import { guessRenames, joinRenames } from "./renames.ts";
import { fromStart } from "./start.ts";

/** One path that the worktree has changed. */
export interface Change {
  path: string;
  /** Where `base` was, if it has been renamed. */
  from?: string;
  base: Version;
  work: Version;
  baseProperties: Properties;
  workProperties: Properties;
}

/** Work that `apply` does not carry. */
export interface LeftBehind {
  what: string;
  path?: string;
  reason: string;
  /** False for what was never meant for a commit. */
  isProjectChange: boolean;
}

export interface ChangeSet extends Work, Pick<Changes, "copies" | "branches"> {
  changes: Change[];
  leftBehind: LeftBehind[];
  /** Every path that the system calls changed, and those of them that are as on the base. */
  reported: string[];
  unchanged: string[];
  /** If the user has named some paths: whether this is one of them. */
  isChosen?(path: string): boolean;
}

const REASONS = {
  included: "included files stay out of commits",
  personal: "only your own ignore list hides it, so it is not for a commit",
  state: "that is no change to a file",
  nested: "it lies in another repository",
  name: "its name is not UTF-8, or is one that version control keeps for itself",
  garbled: "its name has a letter that this system's code page lacks, so it cannot be scheduled",
  device: "Windows keeps its name for a device",
  stray: "it is output that was meant for nowhere",
  absent: "it is not on disk, as in a sparse checkout",
  closed: "it cannot be read",
  special: "it is neither a file nor a link",
  untracked: "the file itself is still there",
  reverted: "the worktree has dropped your own pending change there, and you keep it",
  hidden: "only what is on disk is carried",
};
type Reason = keyof typeof REASONS;
const NOT_FOR_COMMITS: Reason[] = ["included", "personal", "state", "stray", "reverted"];

function left(why: Reason, path?: string, what = path!): LeftBehind {
  return { what, path, reason: REASONS[why], isProjectChange: !NOT_FOR_COMMITS.includes(why) };
}

/** All of a tree's own work against its base, without included files and the edits in `except`. */
export async function changeSetOf(treeWork: Work, except = new Set<string>()): Promise<ChangeSet> {
  const { worktree, root, status, manifest, start } = treeWork;
  const delivery = await worktree.vcs.delivery();
  const found = await delivery.changes(worktree.at(root), status, except);
  const [deleted, added] = [new Set(found.deleted), new Set(treeWork.added)];
  const edited = new Set([...treeWork.edited, ...treeWork.scheduled]);
  const isOnlySetup = new Set(status.edited.filter((path) => !edited.has(path)));
  const whyBarred = await barriersOf(treeWork, found.bases[0]!);

  const leftBehind = [
    ...treeWork.private.map((path) => left("included", path)),
    ...[...start.reverted].map((path) => left("reverted", path)),
    ...treeWork.closed.map((path) => left("closed", path)),
    ...treeWork.nested.map((marker) => left("nested", parentOf(marker) || marker)),
  ];
  const named = new Set(leftBehind.map(({ path }) => path));
  const paths: string[] = [];
  for (const path of new Set([...found.paths, ...edited, ...added])) {
    if (named.has(path) || except.has(path) || isOnlySetup.has(path)) continue;
    if (start.untouched.has(path) || manifest.isLeftOut(path)) continue;
    if (manifest.included.has(path) && await manifest.isUntouched(path)) continue;
    const reason = whyBarred(path);
    if (reason) leftBehind.push(left(reason, path));
    else paths.push(path);
  }

  const read = versionReader(paths);
  const properties = await delivery.properties?.(paths, worktree.at(root));
  const changes = new Map<string, Change>();
  const unchanged = [...start.untouched];
  for (const path of paths.sort()) {
    const [work, workProperties] = [await read(root, path), properties?.get(path) ?? {}];
    const change = await fromStart(treeWork, {
      path,
      base: await baseVersion(worktree, found, path, read),
      work,
      baseProperties: found.bases[0]!.properties?.get(path) ?? {},
      workProperties,
    });
    const { base } = change;

    // As after `git rm --cached`. Only a new file by the same name is an edit.
    const isUntracked = deleted.has(path) && work.kind !== "absent" && work.kind === base.kind &&
      !(added.has(path) && differs(change));
    if (work.kind === "absent" && !deleted.has(path) && !edited.has(path)) {
      leftBehind.push(left("absent", path));
    } else if (work.fingerprint.startsWith("version:")) leftBehind.push(left("special", path));
    else if (isUntracked) {
      leftBehind.push(left("untracked", path, `the removal of ${path} from version control`));
    } else if (differs(change)) changes.set(path, change);
    else if (status.restaged.includes(path)) {
      leftBehind.push(left("hidden", path, `the staged ${path}`));
    } else unchanged.push(path);
  }
  joinRenames(changes, found.renames);
  const partOf = (path: string) => ancestorsOf(path).findLast((top) => status.parts.includes(top));
  for (const [part, gone] of Map.groupBy(found.maybeRenamed ?? [], partOf)) {
    const inPart = new Map([...changes].filter(([path]) => partOf(path) === part));
    joinRenames(changes, guessRenames(inPart, gone));
  }
  const garbled = await delivery.cannotSchedule?.(paths) ?? new Set();
  const stuck = [...changes.values()].filter((change) =>
    needsScheduling(change) && pathsOf([change]).some((path) => garbled.has(path))
  );
  for (const { path } of stuck) changes.delete(path);
  leftBehind.push(...pathsOf(stuck).map((path) => left("garbled", path)));
  // A folder's copy or move would name all that is in it.
  const copies = found.copies.filter(({ from, to }) =>
    ![...garbled].some((path) => path === from || isAtOrBelow(to, path))
  );

  leftBehind.push(...status.other.map((what) => left("state", undefined, what)));
  leftBehind.push(...found.notOnDisk?.map((what) => left("hidden", undefined, what)) ?? []);
  if (!status.allOnDisk) {
    leftBehind.push(left("hidden", undefined, "commits that are not checked out"));
  }
  return {
    ...treeWork,
    changes: [...changes.values()],
    copies,
    branches: found.branches,
    leftBehind,
    reported: [found.paths, status.edited, status.scheduled, status.untracked].flat(),
    unchanged,
  };
}

export const differs = ({ base, work, baseProperties, workProperties }: Change): boolean =>
  base.fingerprint !== work.fingerprint || !sameProperties(baseProperties, workProperties);

const needsScheduling = ({ from, base, work, baseProperties, workProperties }: Change) =>
  from !== undefined || base.kind !== work.kind || !sameProperties(baseProperties, workProperties);

/** Tells from a path alone why it cannot be carried. */
async function barriersOf(treeWork: Work, base: Snapshot) {
  const { worktree, root, status, manifest, added, nested, closed } = treeWork;
  const { unversioned } = await worktree.vcs.status();
  const foreign = new Set([...status.sealedParts, ...nested.map(parentOf)]);
  const tops = topsOf(added.filter((path) => !isMisread(path)));
  const ignored = new Set(
    tops.length > 0 ? (await unversioned(tops, worktree.at(root))).ignored : [],
  );
  const [personal, unreadable] = [
    new Set(added.filter((path) => covers(ignored, path))),
    new Set(closed),
  ];
  return (path: string): Reason | undefined => {
    if (covers(foreign, path)) return "nested";
    if (covers(unreadable, path)) return "closed";
    if (path.split("/").some((name) => isDeviceName(name))) {
      return /^nul$/i.test(nameOf(path)) ? "stray" : "device";
    }
    if (path && (!isPlainPath(path) || (isMisread(path) && !exists(at(root, path))))) return "name";
    if (personal.has(path)) return "personal";
    const isIncluded =
      (manifest.included.has(path) || manifest.hasMoved(path) || path === LOCAL_SETTINGS) &&
      !isFolder(at(root, path)) && !exists(at(base.folder, path));
    return isIncluded ? "included" : undefined;
  };
}

/** Where several lines of history were taken in, the base is their merge. */
async function baseVersion(
  { context, store }: Worktree,
  { bases, ancestor }: Changes,
  path: string,
  read: typeof versionAt,
): Promise<Version> {
  let version = await read(bases[0]!.folder, path);
  if (ancestor === undefined) return version;
  const common = await read(ancestor.folder, path);
  const { merge } = versionMerger(() => scratchIn(context, store));
  for (const { folder } of bases.slice(1)) {
    const merged = await merge(common, version, await read(folder, path));
    if (!merged.conflict) version = merged.value;
  }
  return version;
}

export const pathsOf = (
  changes: Change[],
): string[] => [...new Set(changes.flatMap(({ path, from = path }) => [from, path]))];

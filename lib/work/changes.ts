import { at, covers, isAtOrBelow, isMisread, nameOf, parentOf, topsOf } from "../files/paths.ts";
import { exists, isFolder } from "../files/read.ts";
import { sameProperties, sameVersion } from "../files/version.ts";
import { withDraftKept } from "../merge/across.ts";
import { isDeviceName } from "../platform_paths.ts";
import type { Changes } from "../vcs/delivery.ts";
import { isPlainPath } from "../vcs/metadata.ts";
import type { Status } from "../vcs/status.ts";
import { type Change, differs, pathsOf } from "./change.ts";
import type { Work } from "./find.ts";
import { kindOf, type PathFacts } from "./kind.ts";
import { joinAllRenames, mergersFor, readChanges } from "./read_changes.ts";
import { onBase } from "./sent.ts";

/** Work that `apply` does not carry. */
export interface LeftBehind {
  what: string;
  path?: string;
  reason: string;
  /** False for what was never meant for a commit. */
  isProjectChange: boolean;
  /** Whether only the tree has it. */
  isWork: boolean;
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
  return {
    what,
    path,
    reason: REASONS[why],
    isProjectChange: !NOT_FOR_COMMITS.includes(why),
    isWork: why !== "reverted",
  };
}

/** All of a tree's own work against its base, without included files and the edits in `except`. */
export async function changeSetOf(work: Work, except = new Set<string>()): Promise<ChangeSet> {
  const { worktree, root, status, origins } = work;
  const delivery = await worktree.vcs.delivery();
  const found = await delivery.changes(worktree.at(root), status, except);
  const leftBehind = [
    ...work.private.map((path) => left("included", path)),
    ...work.closed.map((path) => left("closed", path)),
    ...work.nested.map((marker) => left("nested", parentOf(marker) || marker)),
  ];
  const named = new Set([...leftBehind.map(({ path }) => path), ...except]);
  const reported = [found.paths, work.edited, work.scheduled, work.added].flat();
  const whyBarred = await barriersOf(work);
  const unchanged = [...origins.untouchedDraft];
  const onlyOnDisk = new Set(status.edited);
  const paths: string[] = [];
  for (const path of new Set(reported.filter((path) => !named.has(path)))) {
    const facts = await origins.factsOf(path, trackingOf(work, found, path));
    // Even what the set-up made is work once the agent has scheduled or committed it.
    const isAdopted = facts.origin === "set up" && !onlyOnDisk.has(path) &&
      !origins.manifest.isLeftOut(path);
    if (facts.isAsGiven && !isAdopted) continue;
    const reason = whyBarred(path) ??
      (kindOf({ ...facts, isAsGiven: false }) !== "work" && "included");
    if (reason) leftBehind.push(left(reason, path));
    else paths.push(path);
  }

  const changes = await readChanges(work, found, paths);
  await startFromDraft(work, changes, leftBehind);
  const whyNotCarried = obstaclesOf(work, found);
  for (const [path, change] of changes) {
    const obstacle = whyNotCarried(change);
    if (obstacle) leftBehind.push(obstacle);
    else if (!differs(change)) unchanged.push(path);
    if (obstacle || !differs(change)) changes.delete(path);
  }
  const dropped = joinWithDraft(work, changes, found);
  leftBehind.push(...dropped.map((path) => left("reverted", path)));

  const garbled = await delivery.cannotSchedule?.(paths) ?? new Set();
  const stuck = [...changes.values()].filter((change) =>
    needsScheduling(change) && pathsOf([change]).some((path) => garbled.has(path))
  );
  for (const { path } of stuck) changes.delete(path);
  leftBehind.push(
    ...pathsOf(stuck).map((path) => left("garbled", path)),
    ...notFiles(status, found),
  );
  // A folder's copy or move would name all that is in it.
  const copies = found.copies.filter(({ from, to }) =>
    ![...garbled].some((path) => path === from || isAtOrBelow(to, path))
  );

  return {
    ...work,
    changes: [...changes.values()],
    copies,
    branches: found.branches,
    leftBehind,
    reported: [found.paths, status.edited, status.scheduled, status.untracked].flat(),
    unchanged,
  };
}

function trackingOf({ root }: Work, { bases }: Changes, path: string): PathFacts["tracking"] {
  return exists(at(bases[0]!.folder, path)) || isFolder(at(root, path)) ? "versioned" : "scheduled";
}

/** The user's draft counts as a part of the base, and a revert of it as no work. */
async function startFromDraft(
  { worktree, origins: { sent } }: Work,
  changes: Map<string, Change>,
  leftBehind: LeftBehind[],
): Promise<void> {
  const mergerFor = mergersFor(worktree, await worktree.vcs.delivery(), [...sent.draft.keys()]);
  for (const [path, file] of sent.draft) {
    const change = changes.get(path);
    if (!change) continue;
    const merger = mergerFor(path);
    const { sent: draft } = await onBase(merger, path, file, change.base, path);
    const work = await withDraftKept(merger, change.base, draft, change.work);
    if (!sameVersion(work, change.work)) {
      leftBehind.push(left("reverted", undefined, `a part of ${path}`));
    }
    changes.set(path, { path, base: draft, work, committed: change.base });
  }
}

/** Joins the renames. Returns the paths of the draft that the agent has reverted, and not just moved. */
function joinWithDraft(work: Work, changes: Map<string, Change>, found: Changes): string[] {
  const { revertedDraft, sent } = work.origins;
  const gone = [...revertedDraft].filter((path) => sent.draft.get(path)!.base.kind === "absent");
  for (const path of gone) {
    const { base, sent: draft } = sent.draft.get(path)!;
    changes.set(path, { path, base: draft, work: base, committed: base });
  }
  joinAllRenames(work, changes, found, gone);
  const moved = new Set(gone.filter((path) => !changes.delete(path)));
  return [...revertedDraft].filter((path) => !moved.has(path));
}

/** Tells from a change's versions why it cannot be carried. */
function obstaclesOf(work: Work, found: Changes): (change: Change) => LeftBehind | undefined {
  const deleted = new Set(found.deleted);
  const added = new Set(work.added);
  const edited = new Set([...work.edited, ...work.scheduled]);
  const restaged = new Set(work.status.restaged);
  return (change) => {
    const { path, base, work } = change;
    if (work.kind === "absent" && !deleted.has(path) && !edited.has(path)) {
      return left("absent", path);
    }
    if (work.fingerprint.startsWith("version:")) return left("special", path);
    // As after `git rm --cached`. Only a new file by the same name is an edit.
    const isStillThere = deleted.has(path) && work.kind !== "absent" && work.kind === base.kind;
    if (isStillThere && !(added.has(path) && differs(change))) {
      return left("untracked", path, `the removal of ${path} from version control`);
    }
    return restaged.has(path) && !differs(change)
      ? left("hidden", path, `the staged ${path}`)
      : undefined;
  };
}

function notFiles({ other, allOnDisk }: Status, { notOnDisk = [] }: Changes): LeftBehind[] {
  const hidden = allOnDisk ? notOnDisk : [...notOnDisk, "commits that are not checked out"];
  return [
    ...other.map(({ description }) => left("state", undefined, description)),
    ...hidden.map((what) => left("hidden", undefined, what)),
  ];
}

function needsScheduling({ from, base, work }: Change): boolean {
  return from !== undefined || base.kind !== work.kind ||
    !sameProperties(base.properties, work.properties);
}

/** Tells from a path alone why it cannot be carried. */
async function barriersOf({ worktree, root, status, added, nested, closed }: Work) {
  const { unversioned } = await worktree.vcs.status();
  const foreign = new Set([...status.separateParts, ...nested.map(parentOf)]);
  const tops = topsOf(added.filter((path) => !isMisread(path)));
  const ignored = new Set(
    tops.length > 0 ? (await unversioned(tops, worktree.at(root))).ignored : [],
  );
  const personal = new Set(added.filter((path) => covers(ignored, path)));
  const unreadable = new Set(closed);
  return (path: string): Reason | undefined => {
    if (covers(foreign, path)) return "nested";
    if (covers(unreadable, path)) return "closed";
    if (path.split("/").some((name) => isDeviceName(name))) {
      return /^nul$/i.test(nameOf(path)) ? "stray" : "device";
    }
    if (path && (!isPlainPath(path) || (isMisread(path) && !exists(at(root, path))))) return "name";
    return personal.has(path) ? "personal" : undefined;
  };
}

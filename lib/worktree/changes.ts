import { mergeVersions } from "../files/merge.ts";
import { at, covers, isPlainPath, parentOf, topsOf } from "../files/paths.ts";
import { exists, isFolder } from "../files/read.ts";
import { type Version, versionAt } from "../files/version.ts";
import { together } from "../process.ts";
import type { Changes, Properties } from "../vcs/backend.ts";
import { scratchIn } from "./context.ts";
import type { Findings } from "./findings.ts";
import { LOCAL_SETTINGS } from "./includes.ts";
import type { Worktree } from "./worktree.ts";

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

export interface ChangeSet {
  changes: Change[];
  /** Work that is no change to a file of the project, and so stays in the worktree. */
  leftOut: string[];
  unresolved: string[];
}

/** All of a tree's own work against its base, without included files. */
export async function changeSetOf(
  worktree: Worktree,
  root: string,
  findings: Findings,
): Promise<ChangeSet> {
  const { repository } = worktree;
  const { survey, manifest } = findings;
  const found = await repository.changes(worktree.at(root));
  const [deleted, edited] = [
    new Set(found.deleted),
    new Set([...findings.edited, ...survey.scheduled]),
  ];
  const foreign = new Set([
    ...repository.scheduler.reachesParts ? [] : survey.parts,
    ...findings.nested.map(parentOf),
  ]);
  const leftOut = new Set([
    ...findings.private,
    ...findings.nested.map((marker) => parentOf(marker) || marker),
  ]);
  const isOnlySetup = new Set(survey.edited.filter((path) => !edited.has(path)));

  // What only the user's own ignore list hides is work, but not for a commit.
  const tops = topsOf(findings.added);
  const personal = new Set(
    tops.length > 0 ? (await repository.unversioned(tops, worktree.at(root))).ignored : [],
  );
  const added = findings.added.filter((path) => !covers(personal, path));
  for (const path of findings.added.filter((path) => covers(personal, path))) leftOut.add(path);

  const paths: string[] = [];
  for (const path of new Set([...found.paths, ...edited, ...added])) {
    if (
      isOnlySetup.has(path) || (manifest.included.has(path) && await manifest.isUntouched(path))
    ) continue;
    const isIncluded = manifest.included.has(path) || path === LOCAL_SETTINGS;
    const isBarred = covers(foreign, path) || (path !== "" && !isPlainPath(path));
    if (
      isBarred || (isIncluded && !isFolder(at(root, path)) && !exists(at(found.bases[0]!, path)))
    ) leftOut.add(path);
    else paths.push(path);
  }
  const [baseProperties, workProperties] = await together(
    [found.bases[0]!, root].map((folder) => repository.properties?.(folder, paths)),
  );

  // As after `git rm --cached`. Only a new file by the same name is an edit.
  const fresh = new Set(added);
  const isUntracked = (change: Change) =>
    deleted.has(change.path) && change.work.kind !== "absent" &&
    change.work.kind === change.base.kind && !(fresh.has(change.path) && differs(change));

  const byPath = new Map<string, Change>();
  for (const path of paths.sort()) {
    const change: Change = {
      path,
      base: await baseVersion(worktree, found, path),
      work: await versionAt(root, path),
      baseProperties: baseProperties?.get(path) ?? {},
      workProperties: workProperties?.get(path) ?? {},
    };
    if (change.work.kind === "absent" && !deleted.has(path) && !edited.has(path)) leftOut.add(path);
    else if (isUntracked(change)) leftOut.add(`the removal of ${path} from version control`);
    else if (differs(change)) byPath.set(path, change);
  }
  for (const { from, to } of found.renames) {
    const [source, target] = [byPath.get(from), byPath.get(to)];
    const isMove = source?.work.kind === "absent" && target?.base.kind === "absent" &&
      source.base.kind === target.work.kind && source.base.kind !== "folder";
    if (!isMove) continue;
    byPath.delete(from);
    byPath.set(to, { ...target, from, base: source.base, baseProperties: source.baseProperties });
  }
  const other = [
    ...survey.other,
    ...survey.allOnDisk ? [] : ["commits that are not checked out"],
    ...survey.restaged.filter((path) => !byPath.has(path)).map((path) => `the staged ${path}`),
  ];
  return {
    changes: [...byPath.values()],
    leftOut: [...leftOut, ...other],
    unresolved: survey.unresolved,
  };
}

function differs({ base, work, baseProperties, workProperties }: Change): boolean {
  return base.print !== work.print || !sameProperties(baseProperties, workProperties);
}

export function sameProperties(a: Properties, b: Properties): boolean {
  return Object.keys({ ...a, ...b }).every((name) => a[name] === b[name]);
}

/** Where several lines of history were taken in, the base is their merge. */
async function baseVersion(
  worktree: Worktree,
  { bases, ancestor }: Changes,
  path: string,
): Promise<Version> {
  let version = await versionAt(bases[0]!, path);
  if (ancestor === undefined) return version;
  const common = await versionAt(ancestor, path);
  const scratch = () => scratchIn(worktree.context, worktree.store);
  for (const base of bases.slice(1)) {
    const merged = await mergeVersions(common, version, await versionAt(base, path), scratch);
    if (!merged.conflict) version = merged.version;
  }
  return version;
}

import { type Merged, mergeLines, mergeVersions } from "../files/merge.ts";
import { ancestorsOf, obstacleAbove } from "../files/paths.ts";
import { hasContent, splitLines, type Version, versionAt } from "../files/version.ts";
import { childrenOf } from "../files/walk.ts";
import type { Properties, Schedule } from "../vcs/backend.ts";
import { type Change, sameProperties } from "../worktree/changes.ts";
import { scratchIn } from "../worktree/context.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { Application, ApplyHistory } from "./history.ts";

/** One path of the user's checkout that is to change. */
export interface Step {
  path: string;
  before: Version;
  after: Version;
  /** For the new name of a renamed file: the user's file under its old name. */
  moved?: Version;
}

export interface Conflict {
  path: string;
  reason: string;
}

export interface ApplyPlan {
  /** Sorted by path, so a folder comes before its content. */
  steps: Step[];
  schedule: Schedule;
  conflicts: Conflict[];
  applications: Application[];
}

const absent = (version: Version): Version => ({
  ...version,
  kind: "absent",
  print: "absent",
  executable: false,
});

/** Works out what merging the changes would do to the checkout, without touching it. */
export async function planApply(
  worktree: Worktree,
  root: string,
  checkout: string,
  changes: Change[],
  history: ApplyHistory,
): Promise<ApplyPlan> {
  const { repository } = worktree;
  const scratch = () => scratchIn(worktree.context, worktree.store);
  const steps = new Map<string, Step>();
  const plan: ApplyPlan = {
    ...{ steps: [], conflicts: [], applications: [] },
    schedule: { added: [], removed: [], renames: [], properties: [] },
  };
  const involved = changes.flatMap(({ path, from }) => from ? [from, path] : [path]);
  const userProperties = await repository.properties?.(checkout, involved);

  for (const change of [...changes, ...await takenBack(root, involved, history)]) {
    const { path, from, work } = change;
    const before = await versionAt(checkout, path);
    const former = from === undefined ? undefined : await versionAt(checkout, from);
    const moved = former && hasContent(former) ? former : undefined;
    if (moved && before.kind !== "absent") {
      plan.conflicts.push({ path, reason: `renamed from ${from}, but your checkout has both` });
      continue;
    }
    const ours = moved ?? before;
    if (former && ours.kind === "absent") {
      plan.conflicts.push({
        path,
        reason: `renamed from ${from}, which is missing in your checkout`,
      });
      continue;
    }
    const { version: after, conflict } = await mergeAgain(
      change,
      ours,
      await history.lastApplied(path),
      scratch,
    );
    if (conflict) plan.conflicts.push({ path, reason: conflict });
    if (conflict && after === ours) continue;
    plan.applications.push({ path, applied: work, before: before.print, after: after.print });
    if (moved) {
      plan.schedule.renames.push({ from: from!, to: path });
      steps.set(from!, { path: from!, before: moved, after: absent(moved) });
    }
    if (after.print !== before.print) steps.set(path, { path, before, after, moved });

    const ourProperties = userProperties?.get(moved ? from! : path) ?? {};
    const properties = mergeProperties(change, ourProperties, plan.conflicts);
    if (work.kind !== "absent" && !sameProperties(ourProperties, properties)) {
      if (after.kind === "absent") {
        plan.conflicts.push({
          path,
          reason: "its properties changed, but it is missing in your checkout",
        });
      } else plan.schedule.properties.push({ path, before: ourProperties, after: properties });
    }
  }
  await settleFolders(checkout, root, steps, plan);
  plan.steps = [...steps.values()].sort((a, b) => a.path < b.path ? -1 : 1);

  const renamed = new Set(plan.schedule.renames.flatMap(({ from, to }) => [from, to]));
  for (const { path, before, after } of plan.steps) {
    if (before.kind === after.kind || renamed.has(path)) continue;
    if (before.kind !== "absent") plan.schedule.removed.push(path);
    if (after.kind !== "absent") plan.schedule.added.push(path);
  }
  return plan;
}

/** Paths that were applied earlier and that the worktree has since put back as they were. */
async function takenBack(
  root: string,
  involved: string[],
  history: ApplyHistory,
): Promise<Change[]> {
  const known = new Set(involved);
  const changes: Change[] = [];
  for (const path of history.paths.filter((path) => !known.has(path))) {
    const work = await versionAt(root, path);
    changes.push({ path, base: work, work, baseProperties: {}, workProperties: {} });
  }
  return changes;
}

/** Merges against what was applied last time, where the user's file has that in it. */
async function mergeAgain(
  { base, work }: Change,
  ours: Version,
  last: Application | undefined,
  scratch: () => string,
): Promise<Merged> {
  const against = (version: Version) => mergeVersions(version, ours, work, scratch);
  if (last && ours.print === last.after) return await against(last.applied);
  const merged = await against(base);
  const wasUndone = ours.print === last?.before || ours.print === base.print;
  return merged.conflict && last && !wasUndone ? await against(last.applied) : merged;
}

function mergeProperties(
  { path, baseProperties: base, workProperties: work }: Change,
  ours: Properties,
  conflicts: Conflict[],
): Properties {
  const merged = { ...ours };
  for (const name of Object.keys({ ...base, ...work })) {
    const [was, mine, theirs] = [base[name], ours[name], work[name]];
    if (theirs === was || theirs === mine) continue;
    const lines = mine !== undefined && theirs !== undefined &&
      mergeLines(splitLines(was ?? ""), splitLines(mine), splitLines(theirs));
    if (mine === was && theirs === undefined) delete merged[name];
    else if (mine === was) merged[name] = theirs!;
    else if (lines && lines.clean) merged[name] = lines.text;
    else conflicts.push({ path: path || ".", reason: `both sides changed the property ${name}` });
  }
  return merged;
}

/** Adds the folders that have to come or go, and drops the steps that something is in the way of. */
async function settleFolders(
  checkout: string,
  root: string,
  steps: Map<string, Step>,
  plan: ApplyPlan,
): Promise<void> {
  const drop = (path: string, reason: string) => {
    const rename = plan.schedule.renames.find(({ to }) => to === path);
    plan.conflicts.push({ path, reason });
    plan.applications = plan.applications.filter((application) => application.path !== path);
    plan.schedule.renames = plan.schedule.renames.filter((other) => other !== rename);
    plan.schedule.properties = plan.schedule.properties.filter((entry) => entry.path !== path);
    steps.delete(path);
    if (rename) steps.delete(rename.from);
  };
  const leaves = (path: string) => steps.get(path)?.after.kind === "absent";

  for (const { path, after } of [...steps.values()]) {
    const obstacle = obstacleAbove(checkout, path);
    const planned = obstacle && steps.get(obstacle)?.after;
    if (obstacle && after.kind !== "absent" && (!planned || hasContent(planned))) {
      drop(path, `${obstacle} is a link or a file in your checkout`);
    }
  }
  for (const { path, after } of [...steps.values()]) {
    for (const folder of ancestorsOf(path).filter((folder) => !steps.has(folder))) {
      const [before, inTree] = [await versionAt(checkout, folder), await versionAt(root, folder)];
      const comes = after.kind !== "absent" && before.kind === "absent";
      const goes = after.kind === "absent" && before.kind === "folder" && inTree.kind === "absent";
      if (comes || goes) steps.set(folder, { path: folder, before, after: inTree });
    }
  }
  // Innermost first: a folder goes only if all that the user has in it goes.
  const folders = [...steps.values()].filter(({ before }) => before.kind === "folder").sort((
    a,
    b,
  ) => a.path < b.path ? 1 : -1);
  for (const { path, after } of folders) {
    if (childrenOf(checkout, path).every((entry) => leaves(entry.path))) continue;
    if (after.kind === "absent") steps.delete(path);
    else drop(path, "a folder with other files in your checkout");
  }
}

import { type Merged, mergeVersions } from "../files/merge.ts";
import { absent, hasContent, type Version, versionAt } from "../files/version.ts";
import type { Schedule } from "../vcs/backend.ts";
import { type Change, sameProperties } from "../worktree/changes.ts";
import { scratchIn } from "../worktree/context.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { settleFolders } from "./folders.ts";
import type { Application, ApplyHistory } from "./history.ts";
import { mergeProperties } from "./properties.ts";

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

/** The user's checkout. */
export interface Target {
  folder: string;
  /** The paths with a change that is not yet committed. */
  pending: Set<string>;
  ignoredBelow(folders: string[]): Promise<string[]>;
}

/** Works out what merging the changes would do to the checkout, without touching it. */
export async function planApply(
  worktree: Worktree,
  root: string,
  target: Target,
  changes: Change[],
  history: ApplyHistory,
): Promise<ApplyPlan> {
  const scratch = () => scratchIn(worktree.context, worktree.store);
  const steps = new Map<string, Step>();
  const plan: ApplyPlan = {
    steps: [],
    conflicts: [],
    applications: [],
    schedule: { added: [], removed: [], renames: [], properties: [] },
  };
  const { schedule, conflicts, applications } = plan;
  const involved = changes.flatMap(({ path, from }) => from ? [from, path] : [path]);
  const known = new Set(involved);
  const stillPending = history.paths.filter((path) => !known.has(path) && target.pending.has(path));
  const userProperties = await worktree.repository.properties?.(target.folder, [
    ...involved,
    ...stillPending,
  ]);

  async function planChange(change: Change): Promise<unknown> {
    const { path, from, base, work } = change;
    const stuck = (reason: string) => conflicts.push({ path, reason });
    const before = await versionAt(target.folder, path);
    const former = from === undefined ? undefined : await versionAt(target.folder, from);
    const moved = former && hasContent(former) ? former : undefined;
    const ours = moved ?? before;
    if (moved && before.kind !== "absent") {
      return stuck(`renamed from ${from}, but your checkout has both`);
    }
    if (from !== undefined && ours.kind === "absent") {
      // An earlier apply took the old name away, so this is just a new file.
      if (await history.lastApplied(from)) {
        return await planChange({ ...change, from: undefined, base: absent(base) });
      }
      return stuck(`renamed from ${from}, which is missing in your checkout`);
    }
    const ourProperties = userProperties?.get(moved ? from! : path) ?? {};
    if (
      work.kind === "absent" && hasContent(ours) && base.kind !== "absent" &&
      !sameProperties(ourProperties, change.baseProperties)
    ) {
      return stuck("deleted in the worktree, but its properties changed in your checkout");
    }

    const last = await history.lastApplied(path);
    const isPending = target.pending.has(path);
    const { version: after, conflict } = await mergeAgain(change, ours, last, isPending, scratch);
    if (conflict) stuck(conflict);
    if (conflict && after === ours) return;
    const { merged: properties, clashes } = mergeProperties(
      change,
      ourProperties,
      last?.properties,
      isPending && ours.print === last?.after,
    );
    applications.push({
      path,
      applied: work,
      base: base.print,
      before: before.print,
      after: after.print,
      properties: {
        base: change.baseProperties,
        applied: change.workProperties,
        after: properties,
      },
    });
    if (moved) {
      schedule.renames.push({ from: from!, to: path });
      steps.set(from!, { path: from!, before: moved, after: absent(moved) });
      applications.push({
        path: from!,
        applied: absent(moved),
        base: base.print,
        before: moved.print,
        after: "absent",
      });
    }
    if (after.print !== before.print) steps.set(path, { path, before, after, moved });
    // The user may have the same new file, but not yet under version control.
    else if (base.kind === "absent" && hasContent(work) && !last) schedule.added.push(path);

    for (const name of clashes) {
      conflicts.push({ path: path || ".", reason: `both sides changed the property ${name}` });
    }
    if (work.kind === "absent" || sameProperties(ourProperties, properties)) return;
    if (after.kind === "absent") {
      return stuck("its properties changed, but it is missing in your checkout");
    }
    schedule.properties.push({ path, before: ourProperties, after: properties });
  }

  for (const change of [...changes, ...await takenBack(worktree, root, stillPending, history)]) {
    await planChange(change);
  }
  await settleFolders(target, root, steps, plan);
  plan.steps = [...steps.values()].sort((a, b) => a.path < b.path ? -1 : 1);

  const renamed = new Set(schedule.renames.flatMap(({ from, to }) => [from, to]));
  for (const { path, before, after } of plan.steps) {
    if (before.kind === after.kind || renamed.has(path)) continue;
    if (before.kind !== "absent") schedule.removed.push(path);
    if (after.kind !== "absent") schedule.added.push(path);
  }
  return plan;
}

/** Those of the paths applied earlier that the worktree has since put back as they were. */
async function takenBack(
  { repository }: Worktree,
  root: string,
  paths: string[],
  history: ApplyHistory,
): Promise<Change[]> {
  const changes: Change[] = [];
  const found = await repository.properties?.(root, paths);
  for (const path of paths) {
    const [work, last] = [await versionAt(root, path), await history.lastApplied(path)];
    if (last?.base === work.print || work.kind === "absent") {
      const properties = found?.get(path) ?? {};
      changes.push({
        path,
        base: work,
        work,
        baseProperties: properties,
        workProperties: properties,
      });
    }
  }
  return changes;
}

/** Merges against what was applied last time, where the user's file has that in it. */
async function mergeAgain(
  { base, work }: Change,
  ours: Version,
  last: Application | undefined,
  isPending: boolean,
  scratch: () => string,
): Promise<Merged> {
  const against = (version: Version) => mergeVersions(version, ours, work, scratch);
  if (last && ours.print === last.after) {
    // Against a moved base, this would bring in upstream's changes; once committed, it would undo the user's.
    const isSameFooting = isPending && (base.print === last.base || base === work);
    if (isSameFooting || work.print === last.applied.print) return await against(last.applied);
  }
  const merged = await against(base);
  const wasUndone = ours.print === last?.before || ours.print === base.print;
  return merged.conflict && last && !wasUndone ? await against(last.applied) : merged;
}

import { absent, hasContent, type Version, versionAt } from "../files/version.ts";
import type { Schedule } from "../vcs/backend.ts";
import { type Change, sameProperties } from "../worktree/changes.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { settleFolders } from "./folders.ts";
import type { Application, ApplyHistory } from "./history.ts";
import { mergeChange } from "./merges.ts";
import type { Target } from "./target.ts";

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

/** Works out what merging the changes would do to the checkout, without touching it. */
export async function planApply(
  worktree: Worktree,
  root: string,
  target: Target,
  changes: Change[],
  history: ApplyHistory,
): Promise<ApplyPlan> {
  const steps = new Map<string, Step>();
  const plan: ApplyPlan = {
    steps: [],
    conflicts: [],
    applications: [],
    schedule: { added: [], removed: [], renames: [], properties: [] },
  };
  const { schedule, conflicts, applications } = plan;
  const involved = new Set(changes.flatMap(({ path, from = path }) => [from, path]));

  /** Where the user has a renamed file: under its old name, or one that an earlier apply gave it. */
  async function formerOf(from: string) {
    for (const path of [from, ...history.renamedFrom(from).filter((path) => !involved.has(path))]) {
      const version = await versionAt(target.folder, path);
      if (hasContent(version)) return { path, version };
    }
    return undefined;
  }

  async function planChange(change: Change): Promise<unknown> {
    const { path, from, base, work, baseProperties, workProperties } = change;
    const stuck = (reason: string) => conflicts.push({ path: path || ".", reason });
    const before = await versionAt(target.folder, path);
    const former = from === undefined ? undefined : await formerOf(from);
    if (former && before.kind !== "absent") {
      return stuck(`renamed from ${former.path}, but your checkout has both`);
    }
    const held = former ?? { path, version: before };
    if (from !== undefined && held.version.kind === "absent") {
      // An earlier apply took the old name away, so this is just a new file.
      if (await history.lastApplied(from)) {
        return await planChange({
          ...change,
          from: undefined,
          base: absent(base),
          baseProperties: {},
        });
      }
      return stuck(`renamed from ${from}, which is missing in your checkout`);
    }
    involved.add(held.path);
    const last = await history.lastApplied(held.path);
    // A deletion that is taken back brings the base's properties with it.
    const own = target.properties?.get(held.path) ??
      (last?.work.kind === "absent" ? baseProperties : {});
    const isUnchanged = [baseProperties, last?.properties?.after].some((known) =>
      known && sameProperties(own, known)
    );
    if (
      work.kind === "absent" && held.version.kind !== "absent" && base.kind !== "absent" &&
      !isUnchanged
    ) {
      return stuck("deleted in the worktree, but its properties changed in your checkout");
    }

    const [content, properties] = await mergeChange(worktree, target, change, {
      ...held,
      properties: own,
      last,
    });
    const after = content.version;
    if (content.conflict) stuck(content.conflict);
    if (content.conflict && after === held.version) return;
    applications.push({
      path,
      from,
      base,
      work,
      before: before.print,
      after: after.print,
      properties: {
        base: baseProperties,
        work: workProperties,
        before: own,
        after: properties.version,
      },
    });
    if (former) {
      const gone = absent(former.version);
      schedule.renames.push({ from: former.path, to: path });
      steps.set(former.path, { path: former.path, before: former.version, after: gone });
      applications.push({
        path: former.path,
        base: former.path === from ? base : gone,
        work: gone,
        before: former.version.print,
        after: gone.print,
      });
    }
    if (after.print !== before.print) {
      steps.set(path, { path, before, after, moved: former?.version });
    } // The user may have the same new file, but not yet under version control.
    else if (base.kind === "absent" && hasContent(work) && !last) schedule.added.push(path);

    if (work.kind === "absent") return;
    if (properties.conflict) stuck(properties.conflict);
    if (sameProperties(own, properties.version)) return;
    if (after.kind === "absent") {
      return stuck("its properties changed, but it is missing in your checkout");
    }
    schedule.properties.push({ path, before: own, after: properties.version });
  }

  for (const change of changes) await planChange(change);
  const stillPending = history.paths.filter((path) =>
    !involved.has(path) && target.pending.has(path)
  );
  for (const change of await takenBack(worktree, root, stillPending, history)) {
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
    if (last && work.print === (last.from === undefined ? last.base.print : "absent")) {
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

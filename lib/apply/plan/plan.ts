import { Failure } from "../../errors.ts";
import { ancestorsOf } from "../../files/paths.ts";
import { counted, printable } from "../../text.ts";
import { emptySchedule, scheduledPaths } from "../../vcs/delivery.ts";
import { type Conflict, pathsOf } from "../../work/change.ts";
import type { Checkout } from "../../work/checkout.ts";
import { compare, type Incoming } from "../../work/compare.ts";
import { settleFolders } from "./folders.ts";
import { completeSchedule } from "./schedule.ts";
import { addSteps, type Draft, inOrder, type Step } from "./steps.ts";

export interface ApplyPlan extends Omit<Draft, "steps"> {
  steps: Step[];
  /** The paths whose change the checkout has once the plan is carried out. */
  delivered: string[];
  /** The commands that the user has to run once it is carried out. */
  nextSteps?: string[];
  /** New files that are not to be scheduled. */
  unversioned?: Set<string>;
}

/** Works out what merging the changes would do to the checkout, without touching it. */
export async function planApply(changeSet: Incoming, checkout: Checkout): Promise<ApplyPlan> {
  const draft: Draft = {
    steps: new Map(),
    schedule: emptySchedule(),
    conflicts: [],
    marked: [],
    formerNames: new Map(),
    arriving: [],
    sent: new Map(),
    changedSince: [],
  };
  for (const result of await compare(changeSet, checkout)) {
    if ("change" in result) addSteps(draft, checkout, result);
    else draft.conflicts.push(result);
  }
  await settleFolders(checkout, changeSet.root, draft);

  await completeSchedule(checkout, draft, changeSet.copies);
  const conflicted = new Set(draft.conflicts.map(({ path }) => path));
  const arrived = draft.arriving.filter(({ path }) => !conflicted.has(path));
  return { ...draft, steps: inOrder(draft.steps), delivered: pathsOf(arrived) };
}

/** Leaves those of the new paths unscheduled that are not to be versioned. */
export function leaveUnversioned(plan: ApplyPlan, isVersioned: (path: string) => boolean): void {
  const { schedule } = plan;
  const holders = new Set(scheduledPaths(schedule).filter(isVersioned).flatMap(ancestorsOf));
  const unversioned = new Set(
    schedule.added.filter((path) => !isVersioned(path) && !holders.has(path)),
  );
  schedule.added = schedule.added.filter((path) => !unversioned.has(path));
  schedule.restored = schedule.restored.filter((path) => !unversioned.has(path));
  schedule.properties = schedule.properties.filter(({ path }) => !unversioned.has(path));
  plan.unversioned = unversioned;
}

export function conflictFailure(conflicts: Conflict[], outcome: string, hint: string): Failure {
  const detail = conflicts.map(({ path, reason }) => `  ${printable(path || ".")}: ${reason}`);
  return new Failure(
    `${counted(conflicts.length, "conflict")}; ${outcome}`,
    hint,
    detail.join("\n"),
  );
}

import { Worktree } from "../state/worktree.ts";
import { emptySchedule } from "../vcs/delivery.ts";
import { type ChangeSet, pathsOf } from "../work/changes.ts";
import type { Checkout } from "../work/checkout.ts";
import { compare } from "../work/compare.ts";
import { Rounds } from "../work/rounds.ts";
import { settleFolders } from "./folders.ts";
import { completeSchedule } from "./schedule.ts";
import { addSteps, type Draft, type Step } from "./steps.ts";

export interface ApplyPlan extends Omit<Draft, "steps"> {
  /** Sorted by path, so a folder comes before its content. */
  steps: Step[];
  /** The paths whose change the checkout has once the plan is carried out. */
  delivered: string[];
}

/** Works out what merging the changes would do to the checkout, without touching it. */
export async function planApply(
  worktree: Worktree,
  root: string,
  checkout: Checkout,
  changeSet: ChangeSet,
  rounds: Rounds,
): Promise<ApplyPlan> {
  const draft: Draft = {
    steps: new Map(),
    schedule: emptySchedule(),
    conflicts: [],
    marked: [],
    rounds: [],
    overruled: [],
  };
  for (const result of await compare(worktree, root, checkout, rounds, changeSet)) {
    if ("change" in result) addSteps(draft, checkout, result);
    else draft.conflicts.push(result);
  }
  await settleFolders(checkout, root, draft);

  const steps = [...draft.steps.values()].sort((a, b) => a.path < b.path ? -1 : 1);
  await completeSchedule(checkout, steps, draft.schedule, changeSet.copies);
  const conflicted = new Set(draft.conflicts.map(({ path }) => path));
  const arrived = draft.rounds.map(({ change }) => change).filter(({ path }) =>
    !conflicted.has(path)
  );
  return { ...draft, steps, delivered: pathsOf(arrived) };
}

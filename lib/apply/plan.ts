import { emptySchedule } from "../vcs/delivery.ts";
import { type ChangeSet, pathsOf } from "../work/changes.ts";
import type { Checkout } from "../work/checkout.ts";
import { compare } from "../work/compare.ts";
import { settleFolders } from "./folders.ts";
import { completeSchedule } from "./schedule.ts";
import { addSteps, type Draft, inOrder, type Step } from "./steps.ts";

export interface ApplyPlan extends Omit<Draft, "steps"> {
  steps: Step[];
  /** The paths whose change the checkout has once the plan is carried out. */
  delivered: string[];
}

/** Works out what merging the changes would do to the checkout, without touching it. */
export async function planApply(changeSet: ChangeSet, checkout: Checkout): Promise<ApplyPlan> {
  const lists = { conflicts: [], marked: [], rounds: [], overruled: [] };
  const draft: Draft = { steps: new Map(), schedule: emptySchedule(), ...lists };
  for (const result of await compare(changeSet, checkout)) {
    if ("change" in result) addSteps(draft, checkout, result);
    else draft.conflicts.push(result);
  }
  await settleFolders(checkout, changeSet.root, draft);

  await completeSchedule(checkout, draft, changeSet.copies);
  const conflicted = new Set(draft.conflicts.map(({ path }) => path));
  const arrived = draft.rounds.map(({ change }) => change).filter(({ path }) =>
    !conflicted.has(path)
  );
  return { ...draft, steps: inOrder(draft.steps), delivered: pathsOf(arrived) };
}

import { absent, linesOf, type Version } from "../../files/version.ts";
import { markersIn } from "../../merge/lines.ts";
import type { MarkedFile, Schedule } from "../../vcs/delivery.ts";
import type { Checkout } from "../../work/checkout.ts";
import { type Comparison, type Conflict, unscheduled } from "../../work/compare.ts";
import type { Round } from "../../work/rounds.ts";

/** One path of the user's checkout that is to change. */
export interface Step {
  path: string;
  before: Version;
  after: Version;
  /** What the system puts there for a moment, as it records a copy, a move or an undeletion. */
  passing?: Version;
}

/** A plan in the making. */
export interface Draft {
  steps: Map<string, Step>;
  schedule: Schedule;
  conflicts: Conflict[];
  marked: MarkedFile[];
  rounds: Round[];
  /** The paths in which the user keeps what the worktree has taken back. */
  overruled: string[];
}

/** A folder comes before its content. */
export const inOrder = (steps: Draft["steps"]): Step[] =>
  [...steps.values()].sort((a, b) => a.path < b.path ? -1 : 1);

/** Turns the merge of one change into steps. */
export function addSteps(draft: Draft, checkout: Checkout, comparison: Comparison): void {
  const { change, held, follows, ours, ownProperties, merged, mergedProperties } = comparison;
  const { path, from, base, work, baseProperties } = change;
  const { steps, schedule, conflicts } = draft;
  const after = merged.value;
  const reason = [merged.conflict, mergedProperties.conflict].filter(Boolean).join("; ");
  if (reason) conflicts.push({ path, reason });
  if (merged.conflict && after === ours) return;
  if (merged.conflict && hasMarkers(after) && ours.kind === "file") {
    draft.marked.push({ path, base: merged.base, ours, work });
  }

  draft.rounds.push({ change, follows });
  if (merged.overrules || mergedProperties.overrules) draft.overruled.push(path);
  if (held !== path) {
    const gone = absent(ours);
    schedule.renames.push({ from: held, to: path });
    steps.set(held, { path: held, before: ours, after: gone });
    steps.set(path, { path, before: gone, after, passing: ours });
    const removal = { path: held, work: gone, baseProperties, workProperties: {} };
    draft.rounds.push({ change: { ...removal, base: held === from ? base : gone } });
  } else {
    if (after.fingerprint !== ours.fingerprint) steps.set(path, { path, before: ours, after });
    const list = unscheduled(checkout, comparison);
    if (list) schedule[list].push(path);
  }
  // Also where nothing changes: an undo has to bring back the properties of what it reverts.
  if (
    Object.keys({ ...ownProperties, ...mergedProperties.value }).length === 0 &&
    base.kind !== "absent"
  ) return;
  if (held !== path || after.kind === "absent") {
    schedule.properties.push({ path: held, before: ownProperties, after: ownProperties });
  }
  if (after.kind !== "absent") {
    schedule.properties.push({ path, before: ownProperties, after: mergedProperties.value });
  }
}

const hasMarkers = (version: Version) => markersIn(linesOf(version) ?? []) > 0;

/** Takes the change to a path out of the plan. */
export function dropSteps(draft: Draft, path: string, reason: string): void {
  const { steps, schedule } = draft;
  const rename = schedule.renames.find(({ to }) => to === path);
  const isOther = (other: string) => other !== path && other !== rename?.from;
  draft.conflicts = [...draft.conflicts.filter((conflict) => conflict.path !== path), {
    path,
    reason,
  }];
  draft.rounds = draft.rounds.filter(({ change }) => isOther(change.path));
  draft.marked = draft.marked.filter((file) => isOther(file.path));
  schedule.renames = schedule.renames.filter((other) => other !== rename);
  schedule.properties = schedule.properties.filter((entry) => isOther(entry.path));
  steps.delete(path);
  if (rename) steps.delete(rename.from);
}

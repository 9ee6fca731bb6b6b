import { absent, type Version } from "../../files/version.ts";
import { markersIn } from "../../merge/lines.ts";
import type { MarkedFile, Schedule } from "../../vcs/delivery.ts";
import type { Change, Conflict } from "../../work/change.ts";
import type { Checkout } from "../../work/checkout.ts";
import { type Comparison, unscheduled } from "../../work/compare.ts";
import type { SentFiles } from "../../work/sent.ts";

/** One path of the user's checkout that is to change. */
export interface Step {
  path: string;
  before: Version;
  after: Version;
  /** What the system puts there for a moment, as it records a copy, a move or an undeletion. */
  passing?: Version;
  /** The mode that it is to have, where that is not to follow from the file that it replaces. */
  mode?: number;
}

/** A plan in the making. */
export interface Draft {
  steps: Map<string, Step>;
  schedule: Schedule;
  conflicts: Conflict[];
  marked: MarkedFile[];
  /** For each file that is renamed, the name that the checkout has it under. */
  formerNames: Map<string, string>;
  /** The changes that arrive, and what is to be remembered of them. */
  arriving: Change[];
  sent: SentFiles;
  /** The paths in which the checkout has dropped or rewritten earlier work. */
  changedSince: string[];
}

/** A folder comes before its content. */
export const inOrder = (steps: Draft["steps"]): Step[] =>
  [...steps.values()].sort((a, b) => a.path < b.path ? -1 : 1);

/** Turns the merge of one change into steps. */
export function addSteps(draft: Draft, checkout: Checkout, comparison: Comparison): void {
  const { change, held, ours, merged: { value: after, conflict, ancestor, isChangedSince } } =
    comparison;
  const { path } = change;
  if (conflict) draft.conflicts.push({ path, reason: conflict });
  if (conflict && after === ours) return;
  if (conflict && ours.kind === "file" && markersIn(after) > 0) {
    draft.marked.push({ path, base: ancestor, ours, work: change.work });
  }
  if (isChangedSince) draft.changedSince.push(path);
  draft.arriving.push(change);
  draft.sent.set(path, comparison.sent);

  if (held !== path) addRename(draft, checkout, comparison);
  else {
    if (after.fingerprint !== ours.fingerprint) {
      draft.steps.set(path, { path, before: ours, after });
    }
    const list = unscheduled(checkout, comparison);
    if (list) draft.schedule[list].push(path);
  }
  addProperties(draft.schedule, comparison);
}

function addRename(
  draft: Draft,
  checkout: Checkout,
  { change: { path, from }, held, ours, merged, sent }: Comparison,
): void {
  const gone = absent(ours);
  const isVersioned = checkout.versioned.has(held);
  if (isVersioned) draft.schedule.renames.push({ from: held, to: path });
  draft.steps.set(held, { path: held, before: ours, after: gone });
  draft.steps.set(path, {
    path,
    before: gone,
    after: merged.value,
    passing: isVersioned ? ours : undefined,
  });
  draft.sent.set(held, { base: held === from ? sent.base : gone, sent: gone });
  draft.formerNames.set(path, held);
}

/** Also where nothing changes: an undo has to bring back the properties of what it reverts. */
function addProperties(
  schedule: Schedule,
  { change, held, ours, merged: { value } }: Comparison,
): void {
  const { path, committed: base = change.base } = change;
  // A deletion that is taken back brings the base's properties with it.
  const isBack = ours.kind === "absent" && value.kind !== "absent";
  const before = (isBack ? base.properties : ours.properties) ?? {};
  const after = value.properties ?? {};
  if (Object.keys({ ...before, ...after }).length === 0 && base.kind !== "absent") return;
  if (held !== path || value.kind === "absent") {
    schedule.properties.push({ path: held, before, after: before });
  }
  if (value.kind !== "absent") schedule.properties.push({ path, before, after });
}

/** Takes the change to a path out of the plan. */
export function dropSteps(draft: Draft, path: string, reason: string): void {
  const { steps, schedule, sent, formerNames } = draft;
  const dropped = [path, formerNames.get(path) ?? path];
  const stays = (item: { path: string }) => !dropped.includes(item.path);
  draft.conflicts = [...draft.conflicts.filter((conflict) => conflict.path !== path), {
    path,
    reason,
  }];
  draft.arriving = draft.arriving.filter(stays);
  draft.marked = draft.marked.filter(stays);
  schedule.renames = schedule.renames.filter(({ to }) => to !== path);
  schedule.properties = schedule.properties.filter(stays);
  formerNames.delete(path);
  for (const one of dropped) {
    steps.delete(one);
    sent.delete(one);
  }
}

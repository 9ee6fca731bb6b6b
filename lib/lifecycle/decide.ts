// What clean-up does with a tree. Nothing here looks at the disk or the clock.
import { isAutomaticName } from "../state/names.ts";
import type { WorkSummary } from "../state/record.ts";
import { describeWork, hasWork, needsTree } from "../state/summary.ts";
import { DAY, duration, HOUR, MINUTE } from "../text.ts";

export const SPARE_LIFE_MS = 7 * DAY;

/** In the background, a tree that was found to have work is left alone for this long. */
const RECHECK_MS = 10 * MINUTE;

/** After an apply, people try the result and go back to the tree for the next round. */
const APPLIED_GRACE_MS = DAY;

/** The facts that take a program to find out. Each is gathered only if the verdict rests on it. */
export interface CostlyFacts {
  /** Why the tree counts as in use, and whether all the clients that had it have ended. */
  use: { reason?: string; clientsHaveEnded: boolean };
  work: WorkSummary;
  /** Why it must outlive its time in the trash, if it must. */
  indispensable: string | false;
}

export type Facts =
  & Partial<CostlyFacts>
  & (
    | { state: "half made" | "half deleted" | "vanished" }
    | { state: "away"; idleMs: number }
    | { state: "spare"; ageMs: number; isIntact: boolean; isWanted: boolean }
    | { state: "archived"; bundlesIn?: string }
    | {
      state: "active";
      name: string;
      hadClient: boolean;
      wasApplied: boolean;
      isLocked: boolean;
      awaitsTrash?: boolean;
      idleMs: number;
      sinceCheckMs: number;
    }
    | { state: "trashed"; name: string; ageMs: number; recordedWork: WorkSummary }
  );

export interface Policy {
  keepDays: number;
  /** Someone reads the verdicts, so every tree is checked anew. */
  attended: boolean;
}

export interface Verdict {
  action: "stay" | "trash" | "delete";
  reason: string;
}

export type Decision = Verdict | { needs: keyof CostlyFacts };

const stay = (reason: string): Verdict => ({ action: "stay", reason });
const toDelete = (reason: string): Verdict => ({ action: "delete", reason });

export function decide(facts: Facts, policy: Policy): Decision {
  switch (facts.state) {
    case "half made":
    case "half deleted":
      return toDelete(`it was left ${facts.state}`);
    case "vanished":
      return toDelete("it was deleted by hand");
    case "away":
      return facts.idleMs < policy.keepDays * DAY
        ? stay("its project is not where it was: run `wthook list` in its new place")
        : toDelete("its project is gone");
    case "spare":
      if (facts.ageMs > SPARE_LIFE_MS) return toDelete("it was unused for 7 days");
      if (!facts.isIntact) return toDelete("it or its project is gone");
      return facts.isWanted
        ? stay("it is ready for the next create")
        : toDelete("fewer spares are wanted");
    case "archived":
      return facts.bundlesIn
        ? stay(`its commits are in ${facts.bundlesIn}`)
        : toDelete("its bundles were deleted");
    case "active":
      return whenActive(facts, policy);
    case "trashed":
      return whenTrashed(facts, policy);
  }
}

function whenActive(facts: Facts & { state: "active" }, { keepDays, attended }: Policy): Decision {
  const { idleMs, use, work } = facts;
  const trash = (reason: string): Verdict => ({ action: "trash", reason });
  if (facts.awaitsTrash && !facts.isLocked) return trash("it was removed while in use");
  const isAutomatic = isAutomaticName(facts.name) && facts.hadClient;
  // Even with no days to keep, the background must not take a tree that was just handed out.
  const isUnused = idleMs >= Math.max(keepDays * DAY, attended ? 0 : HOUR);
  const isDue = isUnused || (facts.wasApplied ? idleMs >= APPLIED_GRACE_MS : isAutomatic);
  if (!attended && (!isDue || facts.sinceCheckMs < RECHECK_MS)) return stay("it is not due");
  if (facts.isLocked) return stay("it is locked");
  if (!use) return { needs: "use" };
  if (use.reason) return stay(`it is in use: ${use.reason}`);
  if (!work) return { needs: "work" };
  if (work.changedSince && isUnused) {
    return trash("its work was applied and has been changed since");
  }
  if (needsTree(work)) return stay(`it has work: ${work.doubt ?? describeWork(work)}`);

  if (work.applied) return trash("its work has been applied");
  if (isAutomatic && use.clientsHaveEnded) return trash("its Claude Code has ended");
  if (isUnused) return trash(`it was unused for ${duration(idleMs)}`);
  return stay(`it has no work, but was used ${duration(idleMs)} ago`);
}

function whenTrashed(facts: Facts & { state: "trashed" }, { keepDays }: Policy): Decision {
  const { use, indispensable } = facts;
  const work = facts.work ?? facts.recordedWork;
  const remaining = timeInTrash(work, facts.name, keepDays) - facts.ageMs;
  if (remaining > 0) {
    const holds = hasWork(work) ? `work: ${describeWork(work)}` : whatElseIsIn(work);
    return stay(`it is in the trash for ${duration(remaining)} more, with ${holds}`);
  }
  if (!use) return { needs: "use" };
  if (use.reason) return stay(`it is in the trash, but ${use.reason}`);
  // A process may have written to it since it was checked.
  if (!hasWork(work) && !facts.work) return { needs: "work" };
  if (!hasWork(work) && !work.heldWork) return toDelete("it held no work");
  if (indispensable === undefined) return { needs: "indispensable" };
  return indispensable ? stay(indispensable) : toDelete("its time in the trash was over");
}

const whatElseIsIn = ({ heldWork }: WorkSummary) =>
  heldWork ? "earlier work or your own edits" : "new ignored files";

export function timeInTrash(work: WorkSummary, name: string, keepDays: number): number {
  if (hasWork(work) || work.heldWork) return keepDays * DAY;
  // A database looks just like build output.
  const isSuspect = work.newIgnored > 0 && !isAutomaticName(name);
  return isSuspect ? Math.min(1, keepDays) * DAY : 0;
}

const IDLE_WITH_OUTPUTS_MS = 7 * DAY;

/** Whether a tree that stays does without the outputs that the cache has. */
export function givesUpOutputs(facts: Facts): boolean {
  return facts.state === "trashed" ||
    (facts.state === "active" && facts.idleMs >= IDLE_WITH_OUTPUTS_MS);
}

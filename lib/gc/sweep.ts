import { dirname } from "@std/path";
import pLimit from "p-limit";
import { asFailure, isDenial } from "../errors.ts";
import { lockIfFree } from "../files/lock.ts";
import { isHeld } from "../files/patience.ts";
import { exists } from "../files/read.ts";
import { ownBytes } from "../files/walk.ts";
import { ignoreAllIn } from "../files/write.ts";
import { type Facts, givesUpOutputs, timeInTrash, type Verdict } from "../lifecycle/decide.ts";
import { recover } from "../lifecycle/recover.ts";
import { deleteWorktree } from "../lifecycle/removal/delete.ts";
import { moveToTrash } from "../lifecycle/removal/trash.ts";
import { together } from "../process.ts";
import { keepDays } from "../project/layers.ts";
import { whyOffLimits } from "../project/roots.ts";
import type { Context } from "../state/context.ts";
import { log } from "../state/log.ts";
import { Processes } from "../state/processes.ts";
import { PLACED, UNFINISHED } from "../state/record.ts";
import { hasWork, needsTree } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { treesFolderOf } from "../vcs/include_list.ts";
import { verdictOn } from "./facts.ts";
import { CHECKS_AT_ONCE } from "./inventory.ts";

/** What clean-up did with one thing, or would do, and why. */
export interface Swept {
  subject: string;
  action: Verdict["action"] | "failed";
  reason: string;
  bytes?: number;
}

export interface SweepOptions {
  dryRun?: boolean;
  attended?: boolean;
}

/** Carries out the verdict on every recorded tree. One tree's failure stops no other. */
export async function sweep(context: Context, options: SweepOptions): Promise<Swept[]> {
  async function sweepOne(worktree: Worktree): Promise<Swept[]> {
    const { store, lockFile, record: { name, projectFolder } } = worktree;
    const subject = `${projectFolder}/${name || "(spare)"}`;
    try {
      const { inCheckout, project } = worktree.record;
      const offLimits = inCheckout && worktree.is(...PLACED) &&
        whyOffLimits(context.machine, project);
      if (offLimits) {
        return [{ subject, action: "stay", reason: `${treesFolderOf(project)} ${offLimits}` }];
      }
      const held = worktree.isGranted && await lockIfFree(lockFile);
      if (!held) return [{ subject, action: "stay", reason: "another wthook is working on it" }];
      const result = await worktree.locked((current) => carryOutVerdict(current, options), held);
      if (result && result.action !== "stay" && !options.dryRun) {
        log(store, { event: "gc", name, result: `${PAST_TENSE[result.action]}: ${result.reason}` });
      }
      return result ? [{ subject, ...result }] : [];
    } catch (error) {
      context.system.signal?.throwIfAborted();
      const { message, hint } = asFailure(error);
      log(store, { event: "gc", name, project: worktree.record.project.path, error: message });
      return [{ subject, action: "failed", reason: `${message}; ${hint}` }];
    }
  }
  return (await together(Worktree.all(context).map((worktree) => limit(() => sweepOne(worktree)))))
    .flat();
}

const limit = pLimit(CHECKS_AT_ONCE);

export const PAST_TENSE = { stay: "kept", trash: "trashed", delete: "freed", failed: "failed" };

async function carryOutVerdict(
  found: Worktree,
  options: SweepOptions,
): Promise<Omit<Swept, "subject">> {
  const { dryRun, attended = false } = options;
  const policy = { attended, keepDays: keepDays(found.context.machine) };
  const isLeftAsFound = dryRun || found.is(...UNFINISHED) || found.isAway;
  const worktree = isLeftAsFound ? found : await recover(found) ?? found;
  // `git clean` takes the file that hides the trees.
  if (!dryRun && worktree.record.inCheckout && worktree.isInPlace) {
    ignoreAllIn(dirname(worktree.place));
  }
  // What onRemove has just written is no work.
  const isFresh = found.record.state !== "trashed" && worktree.is("trashed") &&
    worktree.record.commandsStarted;
  const [verdict, facts] = await verdictOn(
    worktree,
    policy,
    isFresh ? { work: worktree.record.work } : {},
  );
  const { work } = facts;
  if (
    verdict.action === "trash" && dryRun && work &&
    timeInTrash(work, worktree.record.name, policy.keepDays) === 0
  ) {
    verdict.action = "delete";
  }
  const bytes = attended && verdict.action === "delete" && worktree.location
    ? await ownBytes(worktree.location)
    : undefined;
  if (dryRun) return { ...verdict, bytes };

  if (work && worktree.is("active") && needsTree(work)) {
    worktree.update({ checkedAt: Date.now(), heldWork: true });
  }
  if (work && worktree.is("trashed") && hasWork(work)) worktree.update({ work });
  if (verdict.action === "delete") return { bytes, ...await deleted(worktree, verdict) };
  if (verdict.action === "stay") return { ...verdict, bytes: await shrink(worktree, facts) };
  if (!worktree.is("active")) return verdict;
  const moved = await moveToTrash(worktree).catch((error) => {
    if (!isHeld(error)) throw error;
  });
  if (!moved) return { action: "stay", reason: "another program is using it" };
  const next = await carryOutVerdict(moved, options);
  return {
    ...next,
    action: next.action === "stay" ? "trash" : next.action,
    reason: `${verdict.reason}; ${next.reason}`,
  };
}

async function deleted(worktree: Worktree, verdict: Verdict): Promise<Verdict> {
  try {
    const homes = [...await deleteWorktree(worktree), ...[worktree.archive].filter(exists)];
    return homes.length > 0
      ? { ...verdict, reason: `${verdict.reason}; its commits are in ${homes.join(", ")}` }
      : verdict;
  } catch (error) {
    if (isHeld(error)) return { action: "stay", reason: "another program is using it" };
    const isForeign = error instanceof Deno.errors.PermissionDenied && !isDenial(error);
    if (!isForeign || !worktree.reread()?.is("deleting")) throw error;
    // Such as a container's volume. Nothing that wthook could do later would help.
    return {
      action: "stay",
      reason: `another user owns files in it: delete ${worktree.trash} as that user`,
    };
  }
}

/** Has a tree that stays give up its outputs, if it is due to. Returns the bytes that this frees. */
async function shrink(worktree: Worktree, facts: Facts): Promise<number | undefined> {
  const { location, context, outputs } = worktree;
  if (!location || outputs.length === 0 || !givesUpOutputs(facts)) return undefined;
  if (!worktree.is("active", "trashed") || worktree.record.lacksOutputs) return undefined;
  const processes = await Processes.now(context);
  // What onCreate started may need them too.
  if (
    await processes.useOf(worktree.record, location) ||
    (await processes.inside(location)).length > 0
  ) return undefined;
  return await (await import("../setup/prepare/give_up.ts")).giveUpOutputs(worktree, location);
}

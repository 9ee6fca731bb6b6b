import { asFailure, Failure } from "../../errors.ts";
import { covers } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import { prepareAnew } from "../../lifecycle/prepare_anew.ts";
import { recover } from "../../lifecycle/recover.ts";
import { type CreateRequest, withSettings } from "../../lifecycle/request.ts";
import { isSamePath } from "../../platform_paths.ts";
import { settingsOf } from "../../setup/trust.ts";
import { unstoppable } from "../../state/context.ts";
import { describeBase } from "../../state/summary.ts";
import { Worktree } from "../../state/worktree.ts";
import { counted, printable, someOf } from "../../text.ts";
import type { Base } from "../../vcs/tree.ts";
import type { TreeRequest } from "../../vcs/trees.ts";
import { findWork, type Work } from "../../work/find.ts";
import { type Target, withTarget } from "../journal.ts";
import { unresolvedIn } from "../refusals.ts";
import { carryOutUpdate } from "./carry_out.ts";
import { readUpdateJournal, writeUpdateJournal } from "./journal.ts";
import { saveLaterEdits } from "./later_edits.ts";
import { planUpdate } from "./plan.ts";

export interface UpdateOptions extends Pick<CreateRequest, "sparsePaths" | "symlinkDirectories"> {
  revision?: string;
  markers: boolean;
  /** The checkout or worktree that the command is run in. */
  caller?: string;
}

export interface UpdateResult {
  base: Base;
  moved: boolean;
  /** The files that are left for the agent to resolve. */
  conflicts: string[];
}

/** Runs `action` while nothing else writes to the tree. A signal does not stop what it is given. */
function withTree<T>(
  found: Worktree,
  action: (worktree: Worktree<"active">, target: Target) => Promise<T>,
): Promise<T> {
  const asTarget = { ...found.record.project, checkout: found.place };
  const unstopped = new Worktree(unstoppable(found.context), found.store, found.record);
  return withTarget(unstopped, asTarget, false, async (target) => {
    const result = await found.locked(async (current) => {
      const worktree = await recover(current);
      return worktree?.is("active") ? [await action(worktree, target)] as const : undefined;
    });
    if (result) return result[0];
    throw new Failure(`the worktree ${found.record.name} is gone`, "see `wthook list`");
  });
}

/** Brings a tree to its newest base, or to `revision`, and keeps its work. */
export function update(found: Worktree, options: UpdateOptions): Promise<UpdateResult> {
  return withTree(found, async (worktree, target) => {
    await finishLocked(worktree, target);
    const result = await moveToNewBase(worktree, target, options);
    await prepareAnew(worktree, result.moved).catch((error) => {
      const { message, hint, detail } = asFailure(error);
      throw new Failure(
        `${worktree.record.name} is on ${describeBase(result.base)}, but ${message}`,
        `${hint}; then update again`,
        detail,
      );
    });
    return result;
  });
}

/** Finishes or undoes an update that was cut short. */
export const finishUpdate = (found: Worktree): Promise<void> => withTree(found, finishLocked);

async function finishLocked(worktree: Worktree<"active">, target: Target): Promise<void> {
  const journal = worktree.record.isUpdating && readUpdateJournal(worktree);
  if (!journal) return;
  await withoutSignals(
    worktree,
    async (unstopped) =>
      await carryOutUpdate(unstopped, target, journal, await saveLaterEdits(unstopped, journal)),
  );
  worktree.context.system.note(
    `the update of ${worktree.record.name} was cut short, and has been finished`,
  );
}

async function withoutSignals(
  worktree: Worktree<"active">,
  action: (unstopped: Worktree<"active">) => Promise<void>,
): Promise<void> {
  const unstopped = new Worktree<"active">(
    unstoppable(worktree.context),
    worktree.store,
    worktree.record,
  );
  try {
    await action(unstopped);
  } finally {
    worktree.record = unstopped.record;
  }
}

async function moveToNewBase(
  worktree: Worktree<"active">,
  target: Target,
  options: UpdateOptions,
): Promise<UpdateResult> {
  const { context: { system }, place } = worktree;
  const work = await findWork(worktree, place);
  ensureSettled(work);
  system.progress("finding the newest base");
  const { base, isUntrusted, move } = await (await worktree.vcs.trees()).planUpdate(
    worktree.at(place),
    await requestFor(worktree, options),
  );
  if (!move) {
    worktree.update({ isUpdating: undefined });
    return { base, moved: false, conflicts: [] };
  }

  system.progress("updating");
  const plan = await planUpdate(work, move);
  const blocking = [...new Set([...plan.obstacles, ...options.markers ? [] : plan.conflicts])];
  if (blocking.length > 0) {
    throw new Failure(
      `${counted(blocking.length, "conflict")} with ${describeBase(base)}; nothing was changed`,
      plan.obstacles.length > 0
        ? `commit or move away ${someOf(plan.obstacles)} in ${place}, then retry`
        : "add --markers to leave them in the worktree for its agent to resolve",
      blocking.map((path) => `  ${printable(path || ".")}`).join("\n"),
    );
  }
  const journal = await writeUpdateJournal(work, target, base, move, plan);
  await ensureUnedited(work);
  system.signal?.throwIfAborted();
  const { untrusted, heldWork } = worktree.record;
  const hasWork =
    work.status.commits + work.edited.length + work.added.length + work.scheduled.length > 0;
  worktree.update({
    isUpdating: true,
    untrusted: untrusted || isUntrusted,
    heldWork: heldWork || hasWork,
  });
  await withoutSignals(worktree, (unstopped) => carryOutUpdate(unstopped, target, journal));
  if (plan.marked.length > 0) {
    await target.delivery.recordConflicts?.(plan.marked).catch((error) =>
      system.note(`a commit of the markers will not be stopped: ${asFailure(error).message}`)
    );
  }
  return { base, moved: true, conflicts: plan.conflicts };
}

function ensureSettled(work: Work): void {
  const [unresolved] = unresolvedIn(work);
  const obstacle = unresolved === undefined
    ? work.status.other.find(({ isUnfinished }) => isUnfinished)?.description
    : `an unresolved conflict in ${unresolved || "."}`;
  if (obstacle) {
    throw new Failure(`the worktree has ${obstacle}`, `finish that in ${work.root}, then retry`);
  }
}

/** Finding the base may have taken long, and the move resets files that seemed to hold no work. */
async function ensureUnedited({ worktree, root, status }: Work): Promise<void> {
  const now = await (await worktree.vcs.status()).statusOf(worktree.at(root));
  const known = new Set([...status.edited, ...status.scheduled]);
  const edited = [...now.edited, ...now.scheduled].find((path) =>
    !known.has(path) && !covers(new Set(status.untracked), path)
  );
  if (edited !== undefined) {
    throw new Failure(`${edited} was edited just now, so nothing was changed`, "retry");
  }
}

async function requestFor(
  worktree: Worktree<"active">,
  options: UpdateOptions,
): Promise<TreeRequest> {
  const { name, project, base, madeIn = options.caller } = worktree.record;
  const isUsable = madeIn !== undefined && isFolder(madeIn) && !isSamePath(madeIn, worktree.place);
  const request = {
    ...options,
    name,
    baseRef: base?.source === "head" ? "head" : "fresh",
    caller: isUsable ? madeIn : project.checkout,
    mustBeNewest: true,
  } as const;
  // A tree follows the base that it was given, whatever the settings say now.
  const { settings } = await settingsOf(worktree);
  return {
    ...withSettings(request, { ...settings, base: undefined, withChanges: false }),
    isSetting: false,
  };
}

import { asFailure, Failure } from "../errors.ts";
import { covers, parentOf } from "../files/paths.ts";
import { fenceIn } from "../setup/fence.ts";
import { settingsOf } from "../setup/trust.ts";
import { describeBase } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { counted, printable } from "../text.ts";
import type { Base } from "../vcs/backend.ts";
import { carriedMerger, watchTakenBack } from "../work/carried.ts";
import { findWork } from "../work/find.ts";
import { Rounds } from "../work/rounds.ts";
import { restart } from "../work/start.ts";
import { recover } from "./recover.ts";
import { asSettingsHaveIt, type CreateRequest } from "./request.ts";

type Shape = Pick<CreateRequest, "sparsePaths" | "symlinkDirectories">;

/** Brings a tree to its newest base, or to `revision`, and keeps its work. Says whether it moved. */
export async function update(
  found: Worktree,
  shape: Shape,
  revision?: string,
): Promise<{ base: Base; moved: boolean }> {
  const result = await found.locked(async (current) => {
    const worktree = await recover(current);
    return worktree?.is("active") && await updateLocked(worktree, shape, revision);
  });
  if (result) return result;
  throw new Failure(`the worktree ${found.record.name} is gone`, "see `wthook list`");
}

async function updateLocked(worktree: Worktree<"active">, shape: Shape, revision?: string) {
  const { context: { system }, place, record: { name, project, base, untrusted } } = worktree;
  const work = await findWork(worktree, place);
  const { unresolved, other } = work.status;
  const obstacle = unresolved.length > 0
    ? `an unresolved conflict in ${unresolved[0] || "."}`
    : other.find((what) => /in progress|unfinished/.test(what));
  if (obstacle) {
    throw new Failure(`the worktree has ${obstacle}`, `finish that in ${place}, then retry`);
  }
  system.progress("finding the newest base");
  const { settings } = await settingsOf(worktree);
  const baseRef = base?.source === "head" ? "head" : "fresh";
  const request = {
    ...shape,
    name,
    revision,
    baseRef,
    caller: project.checkout,
    mustBeNewest: true,
  } as const;
  // A tree follows the base that it was given, whatever the settings say now.
  const asked = asSettingsHaveIt(request, { ...settings, base: undefined, withChanges: false });
  const planned = await (await worktree.vcs.trees()).planUpdate(worktree.at(place), {
    ...asked,
    isSetting: false,
    mergeCarried: carriedMerger(work),
  });
  if (worktree.record.isUpdating) worktree.update({ isUpdating: undefined });
  if (planned.conflicts.length > 0) {
    throw new Failure(
      `${counted(planned.conflicts.length, "conflict")} with ${
        describeBase(planned.base)
      }; nothing was changed`,
      `have the agent merge that in ${place}, or take the work with \`wthook apply --markers\``,
      planned.conflicts.map((path) => `  ${printable(path || ".")}`).join("\n"),
    );
  }
  if (planned.carryOut) {
    system.progress("updating");
    const setUpEdits: string[] = [];
    for (const path of work.status.edited) {
      if (await work.manifest.isUntouched(path)) setUpEdits.push(path);
    }
    const findReturned = await watchTakenBack(work);
    if (Rounds.applied(worktree).paths.length > 0) {
      worktree.record.appliedFrom ??= { base, state: structuredClone(worktree.record.backend) };
    }
    worktree.update({ untrusted: untrusted || planned.isUntrusted, isUpdating: true });
    await planned.carryOut();
    worktree.update({
      base: planned.base,
      usedAt: Date.now(),
      checkedAt: undefined,
      isUpdating: undefined,
    });
    for (const path of await findReturned()) {
      system.note(`${path} has an edit again that the worktree took back, as the new base has it`);
    }
    await restart(work);
    await work.manifest.renew(setUpEdits);
  }
  await prepareAnew(worktree, planned.carryOut !== undefined).catch((error) => {
    const { message, hint, detail } = asFailure(error);
    throw new Failure(
      `${name} is on ${describeBase(planned.base)}, but ${message}`,
      `${hint}; then update again`,
      detail,
    );
  });
  return { base: planned.base, moved: planned.carryOut !== undefined };
}

/** A new base may have another lock file. */
export async function prepareAnew(worktree: Worktree<"active">, hasMoved = true): Promise<void> {
  fenceIn(worktree);
  const { prepare, onCreate } = (await settingsOf(worktree)).settings;
  // In a tree from before the steps, their outputs may be links to the user's own.
  if (prepare.length === 0 || !worktree.record.preparedAs) return;
  const { isOutdated, prepareAgain } = await import("../setup/prepare/steps.ts");
  const isDue = await isOutdated(worktree, prepare, hasMoved);
  if (isDue) {
    await ensureNoRepositoryInOutputs(worktree);
    await prepareAgain(worktree, prepare);
  }
  if (onCreate.length > 0 && (isDue || hasMoved)) {
    // It may make a database or take a port, and so is not safe to repeat.
    worktree.context.system.note(
      "onCreate was not run again: if it generates code, run it by hand",
    );
  }
}

async function ensureNoRepositoryInOutputs(worktree: Worktree<"active">): Promise<void> {
  const { nested } = await findWork(worktree, worktree.place, "before deletion");
  const marker = nested.find((marker) => covers(new Set(worktree.outputs), marker));
  if (marker) {
    throw new Failure(
      `new outputs would replace the repository in ${parentOf(marker)}`,
      "move it out of them",
    );
  }
}

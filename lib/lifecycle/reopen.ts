import { asFailure, Failure } from "../errors.ts";
import { bringOutputsBack } from "../setup/set_up.ts";
import { refreshEnvironment } from "../setup/shell_environment.ts";
import { settingsFor } from "../setup/trust.ts";
import { enqueue } from "../state/jobs.ts";
import { Client } from "../state/record.ts";
import { hasWork } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { Sent } from "../work/sent.ts";
import { summaryOf } from "../work/summary.ts";
import { completeSetUp, prepareAnew } from "./prepare_anew.ts";
import type { CreateRequest } from "./request.ts";

const REMEMBERED = 20;

/** Hands out an active tree again, with its work. Returns its path. */
export async function reopen(
  worktree: Worktree<"active">,
  request: CreateRequest,
): Promise<string> {
  const { context, record, place } = worktree;
  const { name, session, client } = request;
  if (record.name !== name) {
    throw new Failure(
      `the name ${name} differs only in letter case from the worktree ${record.name}`,
      `use ${record.name}, or another name`,
    );
  }
  if (record.awaitsTrash) {
    context.system.note(`${name} was removed, but a program still uses it, so it is reopened`);
  }
  const inUseAgain = {
    usedAt: Date.now(),
    refusal: undefined,
    checkedAt: undefined,
    awaitsTrash: undefined,
  };
  worktree.update(inUseAgain);
  noteSession(worktree, session, client);
  await wake(worktree);
  if (request.overrides?.withChanges) {
    context.system.note(`${name} already exists, so --with-changes has no effect`);
  }
  if (request.revision !== undefined) {
    context.system.note(`${name} already exists, so --base has no effect`);
  } else if (
    request.baseRef === "fresh" && record.base?.source === "fresh" &&
    (await Sent.of(worktree)).all.every((files) => files.size === 0)
  ) {
    await moveToNewBase(worktree, request);
  }
  if (record.sessions.includes(session!) && request.trustProject && record.setupSkipped) {
    await catchUpOnSetup(worktree, session);
  }
  if (worktree.store.isSweepDue()) enqueue(worktree);
  return place;
}

/** Records that a session works in the tree now. */
export function noteSession(worktree: Worktree<"active">, session?: string, client?: Client): void {
  const { sessions, clients } = worktree.record;
  const latest = <T>(known: T[], last?: T) =>
    [...known.filter((one) => JSON.stringify(one) !== JSON.stringify(last)), ...last ? [last] : []]
      .slice(-REMEMBERED);
  worktree.update({
    usedAt: Date.now(),
    sessions: latest(sessions, session),
    clients: latest(clients, client),
  });
}

const isPristine = async (worktree: Worktree) =>
  !hasWork(await summaryOf(worktree, worktree.place));

/** As the built-in does, if the tree is clean, on its own branch and merely behind. */
async function moveToNewBase(worktree: Worktree<"active">, request: CreateRequest): Promise<void> {
  const { plan, fastForward } = await worktree.vcs.trees();
  if (!fastForward) return;
  // The tree is good as it is, even if no base can be found now.
  const { base, isUntrusted } = await plan(request).catch(() => undefined) ?? {};
  if (
    !base || isUntrusted || base.revision === worktree.record.base?.revision ||
    !await isPristine(worktree)
  ) return;
  if (!await fastForward(worktree.at(worktree.place), base)) return;
  worktree.update({ base });
  // The tree is the user's already, so it is handed out even if a step fails.
  await prepareAnew(worktree).catch((error) =>
    worktree.context.system.note(asFailure(error).message)
  );
}

/** With wthook registered twice, the call that may not run the project's commands can come first. */
async function catchUpOnSetup(worktree: Worktree<"active">, session?: string): Promise<void> {
  if (!await isPristine(worktree)) return;
  const { context, record } = worktree;
  await completeSetUp(worktree, { session, vouchedFor: true, isFresh: true }).catch((error) => {
    if (!worktree.record.failedStep) throw error;
  });
  const { sources, layer } = await settingsFor(context, record.project, worktree.record);
  if (sources.notify === layer.file) {
    enqueue(worktree, { kind: "announce", record: worktree.record });
  }
}

/** Makes a tree that may have been idle for long ready to work in. */
export async function wake(worktree: Worktree<"active">): Promise<void> {
  await bringOutputsBack(worktree);
  await refreshEnvironment(worktree);
}

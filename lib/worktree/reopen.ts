import { Failure } from "../errors.ts";
import { enqueue } from "./jobs.ts";
import { Manifest } from "./manifest.ts";
import { type Order, requestFor } from "./order.ts";
import { setUp } from "./setup.ts";
import { settingsFor, UNAPPROVED_NOTE } from "./trust.ts";
import { hasWork, workIn } from "./work.ts";
import type { Worktree } from "./worktree.ts";

const REMEMBERED = 20;

/** Hands out an active tree again, with its work. Returns its path. */
export async function reopen(worktree: Worktree, order: Order): Promise<string> {
  const { context, store, record, place } = worktree;
  const { session, client } = order;
  if (record.name !== order.name) {
    throw new Failure(
      `the name ${order.name} differs only in letter case from the worktree ${record.name}`,
      `use ${record.name}, or another name`,
    );
  }
  const isSameSession = session !== undefined && record.sessions.includes(session);
  const others = record.clients.filter(({ pid, host }) =>
    pid !== client?.pid || host !== client.host
  );
  worktree.save({
    usedAt: Date.now(),
    refusal: undefined,
    checkedAt: undefined,
    sessions: [...record.sessions.filter((id) => id !== session), ...session ? [session] : []]
      .slice(-REMEMBERED),
    clients: [...others, ...client ? [client] : []].slice(-REMEMBERED),
  });
  if (order.revision !== undefined) {
    context.system.note(`${record.name} already exists, so --base has no effect`);
  } else if (order.baseRef === "fresh" && record.base?.source === "fresh") {
    await moveToNewBase(worktree, order);
  }
  if (isSameSession && order.trustProject && record.setupSkipped) {
    await catchUpOnSetup(worktree, order);
  }
  enqueue(context, store, {});
  return place;
}

const isPristine = async (worktree: Worktree) => !hasWork(await workIn(worktree, worktree.place));

/** As the built-in does for git, if the tree is clean, on its own branch and merely behind. */
async function moveToNewBase(worktree: Worktree, order: Order): Promise<void> {
  const { repository, record, place } = worktree;
  if (!repository.registry) return;
  // The tree is good as it is, even if no base can be found now.
  const plan = await repository.plan(requestFor(order)).catch(() => undefined);
  if (!plan || plan.base.revision === record.base?.revision || !await isPristine(worktree)) return;
  if (await repository.registry.fastForward(worktree.at(place), plan.base)) {
    worktree.save({ base: plan.base });
  }
}

/** With wthook registered twice, the call that may not run the project's commands can come first. */
async function catchUpOnSetup(worktree: Worktree, order: Order): Promise<void> {
  if (!await isPristine(worktree)) return;
  const { context, record, place } = worktree;
  const { settings, sources, layer, vouchedFor } = await settingsFor(context, record.project, {
    ...record,
    vouchedFor: true,
  });
  if (sources.onCreate === layer.file) {
    const { patterns, included } = new Manifest(worktree, place);
    await setUp(worktree, settings.onCreate, { patterns, included: [...included] }, order.session);
  }
  worktree.save({
    vouchedFor,
    setupSkipped: false,
    notes: record.notes.filter((note) => note !== UNAPPROVED_NOTE),
  });
  if (sources.notify === layer.file) {
    enqueue(context, worktree.store, { announce: worktree.record });
  }
}

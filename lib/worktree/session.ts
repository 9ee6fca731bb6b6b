import { realPath } from "../files/read.ts";
import { isWithin } from "../platform.ts";
import { delay } from "../process.ts";
import { SECOND } from "../text.ts";
import { runTolerantly } from "./commands.ts";
import type { Context } from "./context.ts";
import { enqueue, type Job } from "./jobs.ts";
import { isAutomaticName } from "./names.ts";
import { Processes } from "./processes.ts";
import { settingsOf } from "./trust.ts";
import { workIn } from "./work.ts";
import { Worktree } from "./worktree.ts";

export type Ending = NonNullable<Job["ending"]>;

export interface KeptTree {
  name: string;
  path: string;
  work: string;
}

/** Starts clean-up, and returns the trees whose removal this session was refused, only once. */
export async function endSession(context: Context, ending: Ending): Promise<KeptTree[]> {
  const isDue = ({ record: { state, refusal } }: Worktree) =>
    state === "active" && refusal !== undefined && refusal.session === ending.session;
  const kept: KeptTree[] = [];
  for (const worktree of Worktree.all(context).filter(isDue)) {
    await worktree.locked(() => {
      if (!isDue(worktree)) return;
      kept.push({
        name: worktree.record.name,
        path: worktree.place,
        work: worktree.record.refusal!.work,
      });
      worktree.save({ refusal: undefined });
    });
  }
  enqueue(context, context.stores[0], { ending });
  return kept;
}

const EXIT_PATIENCE_MS = 5 * SECOND;

/** The client is still running when it sends SessionEnd, which would keep its trees alive. */
export async function awaitClientEnd(context: Context, { client }: Ending): Promise<void> {
  const matters = Worktree.all(context).some(({ record }) =>
    record.clients.some(({ pid }) => pid === client?.pid) &&
    (record.state !== "active" || isAutomaticName(record.name))
  );
  if (!client || !matters) return;
  const deadline = Date.now() + EXIT_PATIENCE_MS;
  while (Date.now() < deadline && (await Processes.now(context)).isAlive(client)) await delay(200);
}

/** Runs `notify` for each tree that outlives the session. */
export async function announceKept(
  context: Context,
  { session, client, cwd }: Ending,
): Promise<void> {
  const ending = `${session} ${client?.pid}`;
  for (const worktree of Worktree.all(context)) {
    const { place, record: { sessions, state } } = worktree;
    // A resumed session sends no WorktreeCreate, so only its directory names the tree.
    const belongs = (session && sessions.includes(session)) ||
      (cwd && isWithin(place, realPath(cwd)));
    if (state !== "active" || !belongs) continue;
    const isNews = await worktree.locked(() => {
      if (worktree.record.state !== "active" || worktree.record.lastEnding === ending) return false;
      worktree.save({ lastEnding: ending, usedAt: Date.now() });
      return true;
    });
    const { notify } = (await settingsOf(worktree)).settings;
    if (!isNews || notify.length === 0) continue;
    const work = await workIn(worktree, place);
    await runTolerantly(worktree, "notify", notify, worktree.store.state, {
      event: "kept",
      session,
      work,
    });
  }
}

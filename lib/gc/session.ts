import { realPath } from "../files/read.ts";
import { isWithin } from "../platform_paths.ts";
import { delay } from "../process.ts";
import { runTolerantly } from "../setup/commands.ts";
import { settingsOf } from "../setup/trust.ts";
import type { Context } from "../state/context.ts";
import { enqueue, type JobOf } from "../state/jobs.ts";
import { isAutomaticName } from "../state/names.ts";
import { Processes } from "../state/processes.ts";
import { Worktree } from "../state/worktree.ts";
import { SECOND } from "../text.ts";
import { summaryOf } from "../work/summary.ts";

type SessionEnd = JobOf<"sessionEnd">;

/** Starts clean-up, and returns the trees whose removal this session was refused, only once. */
export async function endSession(context: Context, end: SessionEnd) {
  const isDue = ({ record }: Worktree) =>
    record.state === "active" && record.refusal !== undefined &&
    record.refusal.session === end.session;
  const kept: { name: string; path: string; work: string }[] = [];
  for (const found of Worktree.all(context).filter(isDue)) {
    await found.locked((worktree) => {
      if (!isDue(worktree) || !worktree.is("active")) return;
      kept.push({
        name: worktree.record.name,
        path: worktree.place,
        work: worktree.record.refusal!.work,
      });
      worktree.update({ refusal: undefined });
    });
  }
  enqueue({ context, store: context.stores[0] }, { kind: "sessionEnd", ...end });
  return kept;
}

const EXIT_PATIENCE_MS = 5 * SECOND;

/** The client is still running when it sends SessionEnd, which would keep its trees alive. */
export async function awaitClientEnd(context: Context, { client }: SessionEnd): Promise<void> {
  const matters = Worktree.all(context).some(({ record }) =>
    "clients" in record && record.clients.some(({ pid }) => pid === client?.pid) &&
    (record.state !== "active" || isAutomaticName(record.name))
  );
  if (!client || !matters) return;
  const deadline = Date.now() + EXIT_PATIENCE_MS;
  while (Date.now() < deadline && (await Processes.now(context)).isAlive(client)) await delay(200);
}

/** Runs `notify` for each tree that outlives the session. */
export async function announceKept(context: Context, { session, client, cwd }: SessionEnd) {
  const lastSessionEnd = `${session} ${client?.pid}`;
  for (const found of Worktree.all(context).filter((worktree) => worktree.is("active"))) {
    // A resumed session sends no WorktreeCreate, so only its directory names the tree.
    if (
      !found.record.sessions.includes(session!) && !(cwd && isWithin(found.place, realPath(cwd)))
    ) continue;
    const kept = await found.locked((worktree) => {
      if (!worktree.is("active") || worktree.record.lastSessionEnd === lastSessionEnd) return;
      worktree.update({ lastSessionEnd, usedAt: Date.now() });
      return worktree;
    });
    if (!kept || (await settingsOf(kept)).settings.notify.length === 0) continue;
    await runTolerantly(kept, "notify", {
      event: "kept",
      session,
      work: await summaryOf(kept, kept.place),
    });
  }
}

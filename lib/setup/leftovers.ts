// What onCreate leaves running is wthook's own doing, and ends with the tree.
import type { Environment } from "../platform.ts";
import { together } from "../process.ts";
import { type Context, unstoppable } from "../state/context.ts";
import { Processes } from "../state/processes.ts";
import type { Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { DescribedProcess } from "../system.ts";
import { randomId } from "../text.ts";

const MARKER = "WTHOOK_SET_UP";

/** `action` has to pass the variable on to its commands. A server that leaves the tree still carries it. */
export async function notingLeftovers(
  worktree: Worktree<Named>,
  action: (marker: Environment) => Promise<void>,
): Promise<void> {
  const { host } = worktree.context;
  const mark = randomId();

  try {
    await action({ [MARKER]: mark });
  } finally {
    const context = unstoppable(worktree.context);
    const [described, processes] = await together([
      context.system.launcher.describe(`${MARKER}=${mark}`),
      // Some servers write their title over their environment. Nobody else knows a new tree's path.
      worktree.is("creating") ? Processes.now(context).catch(() => undefined) : undefined,
    ]);
    const inside = (await processes?.inside(worktree.place))?.map(({ pid }) => pid) ?? [];
    const left = described.filter(({ pid, isMarked }) => isMarked || inside.includes(pid));
    if (left.length > 0) {
      worktree.update({
        leftovers: [
          ...worktree.record.leftovers ?? [],
          ...left.map(({ pid, startedAt }) => ({ pid, startedAt, host })),
        ],
      });
    }
  }
}

export async function endLeftovers({ context, record }: Worktree, folder: string): Promise<void> {
  if (!("usedAt" in record) || !record.leftovers?.length) return;
  const processes = await Processes.now(context);
  await context.system.launcher.end(
    await withoutProtected(context, processes, await processes.leftoversOf(record, folder)),
  );
}

/** Without wthook itself, Claude Code, and the ancestors of either. */
export async function withoutProtected(
  context: Context,
  processes: Processes,
  candidates: DescribedProcess[],
): Promise<DescribedProcess[]> {
  const described = await processes.described();
  const clients = Worktree.all(context).flatMap(({ record }) =>
    "clients" in record ? record.clients : []
  );
  const named = described.filter(({ name }) => /^(claude|wthook)(\.exe)?$/i.test(name));
  const protectedIds = new Set([
    Deno.pid,
    Number(context.system.env.CLAUDE_PID),
    ...[...clients, ...named].map(({ pid }) => pid),
  ]);
  for (const id of protectedIds) {
    protectedIds.add(described.find(({ pid }) => pid === id)?.parent ?? 0);
  }
  return candidates.filter(({ pid }) => !protectedIds.has(pid));
}

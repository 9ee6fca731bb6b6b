import { Failure } from "../errors.ts";
import { platform } from "../platform.ts";
import { endOf, run, type RunResult } from "../process.ts";
import { timeLimitSeconds } from "../project/layers.ts";
import { log } from "../state/log.ts";
import type { Named } from "../state/record.ts";
import type { Worktree } from "../state/worktree.ts";
import { SECOND } from "../text.ts";
import { withoutRedirection } from "../vcs/systems.ts";
import { type CommandEvent, messageFor } from "./message.ts";
import { settingsOf } from "./trust.ts";

/** Runs `onRemove` or `notify`. A failure or a hang is logged, and stops nothing. */
export async function runTolerantly(
  worktree: Worktree<Named>,
  key: "onRemove" | "notify",
  happened: CommandEvent,
): Promise<void> {
  const { context, store, trash, record: { name } } = worktree;
  const [limit, cwd] = [
    timeLimitSeconds(context.machine),
    key === "onRemove" ? trash : store.state,
  ];
  const commands = (await settingsOf(worktree)).settings[key];
  for (const [index, command] of commands.entries()) {
    // Neither the command nor its output is logged: either may hold a token.
    const trouble = await runCommand(worktree, command, cwd, happened, limit * SECOND).then(
      ({ code, timedOut }) =>
        timedOut ? `timed out after ${limit} s` : code !== 0 && `failed with exit code ${code}`,
      () => "could not be started",
    );
    context.system.signal?.throwIfAborted();
    if (trouble) log(store, { event: key, name, error: `${key} command ${index + 1} ${trouble}` });
  }
}

async function runCommand(
  worktree: Worktree<Named>,
  command: string,
  cwd: string,
  happened: CommandEvent,
  timeoutMs?: number,
): Promise<RunResult> {
  const { context: { system }, record, place } = worktree;
  const { shell } = system.programs;
  if (!shell) throw new Failure(`${platform.tools.shell} was not found`, "put its folder on PATH");
  const env = {
    ...withoutRedirection(system.env),
    WORKTREE_NAME: record.name,
    WORKTREE_PATH: place,
    WORKTREE_PROJECT: record.project.path,
    WORKTREE_VCS: record.project.vcs,
    WORKTREE_SLOT: String(record.slot),
  };
  const input = `${JSON.stringify(messageFor(worktree, happened))}\n`;
  const argv = [shell, ...platform.shellArguments(command)];
  return await run(system, argv, { cwd, env, input, timeoutMs, chatty: true });
}

/** Runs a command of the set-up, which has to succeed. */
export async function runInTree(
  worktree: Worktree<Named>,
  key: "prepare" | "onCreate",
  label: string,
  command: string,
  session?: string,
): Promise<void> {
  worktree.context.system.progress(`running ${command}`);
  const happened = { event: "created", session } as const;
  const { code, stdout, stderr } = await runCommand(worktree, command, worktree.place, happened);
  if (code === 0) return;
  throw new Failure(
    `${label} failed with exit code ${code}`,
    `fix the command, or change "${key}" in wthook.json`,
    [`$ ${command}`, endOf(stdout), endOf(stderr)].filter(Boolean).join("\n"),
  );
}

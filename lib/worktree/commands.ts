import { Failure } from "../errors.ts";
import { platform } from "../platform.ts";
import { endOf, type Outcome, run } from "../process.ts";
import { timeLimitSeconds } from "../settings/layers.ts";
import type { CommandKey } from "../settings/schema.ts";
import { SECOND } from "../text.ts";
import { withoutRedirection } from "../vcs/environment.ts";
import { log } from "./log.ts";
import { messageFor, type Occasion } from "./message.ts";
import type { Worktree } from "./worktree.ts";

/** Runs `onCreate` in the tree, and fails with the end of the output if a command does. */
export async function runSetup(worktree: Worktree, commands: string[], occasion: Occasion) {
  for (const [index, command] of commands.entries()) {
    worktree.context.system.progress(`running ${command}`);
    const { code, stdout, stderr } = await runCommand(worktree, command, worktree.place, occasion);
    if (code === 0) continue;
    throw new Failure(
      `onCreate command ${index + 1} failed with exit code ${code}`,
      'fix the command, or change "onCreate" in wthook.json',
      [`$ ${command}`, endOf(stdout), endOf(stderr)].filter(Boolean).join("\n"),
    );
  }
}

/** Runs `onRemove` or `notify`. A failure or a hang is logged, and stops nothing. */
export async function runTolerantly(
  worktree: Worktree,
  key: CommandKey,
  commands: string[],
  cwd: string,
  occasion: Occasion,
): Promise<void> {
  const limit = timeLimitSeconds(worktree.context.machine);
  for (const [index, command] of commands.entries()) {
    // Neither the command nor its output is logged: either may hold a token.
    const trouble = await runCommand(worktree, command, cwd, occasion, limit * SECOND).then(
      ({ code, timedOut }) =>
        timedOut ? `timed out after ${limit} s` : code !== 0 && `failed with exit code ${code}`,
      () => "could not be started",
    );
    worktree.context.system.signal?.throwIfAborted();
    if (!trouble) continue;
    log(worktree.store, {
      event: key,
      name: worktree.record.name,
      error: `${key} command ${index + 1} ${trouble}`,
    });
  }
}

async function runCommand(
  worktree: Worktree,
  command: string,
  cwd: string,
  occasion: Occasion,
  timeoutMs?: number,
): Promise<Outcome> {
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
  const input = `${JSON.stringify(messageFor(worktree, occasion))}\n`;
  return await run(system, [shell, ...platform.shellArguments(command)], {
    cwd,
    env,
    input,
    timeoutMs,
    chatty: true,
  });
}

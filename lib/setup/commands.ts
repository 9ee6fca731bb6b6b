import { ensureDirSync } from "@std/fs/ensure-dir";
import { Failure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { at } from "../files/paths.ts";
import { textOf } from "../files/read.ts";
import { type Environment, platform } from "../platform.ts";
import { run, type RunOptions, type RunResult } from "../process.ts";
import { timeLimitSeconds } from "../project/layers.ts";
import { log } from "../state/log.ts";
import type { Named } from "../state/record.ts";
import type { Worktree } from "../state/worktree.ts";
import { lines, SECOND } from "../text.ts";
import { inheritedEnvironment, variablesOf } from "./environment.ts";
import { type CommandEvent, messageFor } from "./message.ts";
import { settingsOf } from "./trust.ts";

/** Runs `onRemove` or `notify`. A failure or a hang is logged, and stops nothing. */
export async function runTolerantly(
  worktree: Worktree<Named>,
  key: "onRemove" | "notify",
  happened: CommandEvent,
): Promise<void> {
  const { context, store, trash, record: { name } } = worktree;
  const limit = timeLimitSeconds(context.machine);
  const cwd = key === "onRemove" ? trash : store.state;
  const commands = (await settingsOf(worktree)).settings[key];
  for (const [index, command] of commands.entries()) {
    // Neither the command nor its output is logged: either may hold a token.
    const trouble = await runCommand(worktree, command, {
      ...toldOf(worktree, happened),
      cwd,
      timeoutMs: limit * SECOND,
    }).then(
      ({ code, timedOut }) =>
        timedOut ? `timed out after ${limit} s` : code !== 0 && `failed with exit code ${code}`,
      () => "could not be started",
    );
    context.system.signal?.throwIfAborted();
    if (trouble) {
      log(store, {
        event: key,
        name,
        project: worktree.record.project.path,
        error: `${key} command ${index + 1} ${trouble}`,
      });
    }
  }
}

/** How a command learns of its tree: by variables, and on its standard input. */
export function toldOf(
  worktree: Worktree<Named>,
  happened: CommandEvent,
): { env: Environment; input: string } {
  return {
    env: { ...inheritedEnvironment(worktree), ...variablesOf(worktree) },
    input: `${JSON.stringify(messageFor(worktree, happened))}\n`,
  };
}

async function runCommand(
  { context: { system } }: Worktree,
  command: string,
  options: RunOptions,
): Promise<RunResult> {
  const { shell } = system.programs;
  if (!shell) throw new Failure(`${platform.tools.shell} was not found`, "put its folder on PATH");
  return await run(system, [shell, ...platform.shellArguments(command)], {
    ...options,
    chatty: true,
  });
}

/** A command of the set-up has failed. All that it printed is in `outputFile`. */
export class CommandFailure extends Failure {
  constructor(cause: string, hint: string, detail: string, readonly outputFile: string) {
    super(cause, hint, detail);
  }
}

const FIRST_LINES = 5;
const LAST_LINES = 15;
const LONGEST_LINE = 300;

/** Runs a command of the set-up, which has to succeed. */
export async function runInTree(
  worktree: Worktree<Named>,
  label: string,
  command: string,
  options: RunOptions,
): Promise<void> {
  const { context: { system }, place } = worktree;
  system.progress(`running ${command}`);
  const tree = worktree.at(place);
  const outputFile = at(tree.extras, "set-up.log");
  ensureDirSync(tree.extras);
  Deno.writeTextFileSync(outputFile, "", { mode: 0o600 });
  const onOutput = (bytes: Uint8Array) => Deno.writeFileSync(outputFile, bytes, { append: true });
  const repair = await (await worktree.vcs.trees()).watchHooks?.(tree);
  const { code } = await runCommand(worktree, command, { ...options, onOutput }).finally(
    async () => {
      for (const hook of await repair?.() ?? []) {
        system.note(`${label} tied your ${hook} to this worktree, so that was put back`);
      }
    },
  );
  if (code === 0) return void deleteTree(outputFile);
  const output = lines(textOf(outputFile) ?? "").map((line) => line.slice(0, LONGEST_LINE));
  const isLong = output.length > FIRST_LINES + LAST_LINES;
  const shown = isLong
    ? [...output.slice(0, FIRST_LINES), "...", ...output.slice(-LAST_LINES)]
    : output;
  throw new CommandFailure(
    `${label} failed with exit code ${code}`,
    "fix the command, or change it in wthook.json",
    [`$ ${command}`, ...shown].join("\n"),
    outputFile,
  );
}

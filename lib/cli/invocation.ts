import type { HookEvent } from "../claude/events.ts";
import type { SettingsPath } from "../claude/settings.ts";
import { Failure } from "../errors.ts";
import type { Environment } from "../platform.ts";
import type { Machine } from "../project/layers.ts";
import type { Origin } from "../project/locate.ts";
import type { Roots } from "../project/roots.ts";
import type { Context } from "../state/context.ts";
import type { Programs } from "../system.ts";
import type { CommandLine } from "./arguments.ts";

/** What only the launcher can find out. */
export interface Surroundings {
  env: Environment;
  cwd: string;
  host: string;
  /** Before the grant was worked out. */
  startedAt: number;
  bootedAt: number;
  /** The words that start this wthook. */
  self: string[];
  programs: Programs;
}

/** All that was found out before the grant was narrowed. */
export interface Invocation extends CommandLine, Surroundings {
  wthookOnPath?: string;
  event?: HookEvent;
  machine: Machine;
  roots: Roots;
  origin?: Origin;
  /** For new trees. Their entries in the repository have been granted. */
  newIds: string[];
  /** Made only if the store is read-only, for a command that `onlyReads`. */
  temporaryFolder: string;
  /** The files of Claude Code's that this command may edit. */
  settingsFiles: SettingsPath[];
  /** What was wrong with the event, the settings or the roots. */
  problem?: { message: string; hint: string; detail: string };
}

/** Runs a command. It returns the exit code where that is not 0. */
export type Handler = (
  invocation: Invocation,
  context: Context,
) => number | void | Promise<number | void>;

export function throwProblem({ problem }: Invocation): void {
  if (problem) throw new Failure(problem.message, problem.hint, problem.detail);
}

export function onlyReads({ command, flags }: CommandLine): boolean {
  return ["list", "show", "diff", "exec"].includes(command) ||
    (command === "apply" && flags["dry-run"] === true);
}

/** Whether Claude Code has started this hook as a plugin's. */
export const isPlugin = ({ env, event }: Invocation): boolean =>
  !!event && !!env.CLAUDE_PLUGIN_ROOT;

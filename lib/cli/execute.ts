import { basename } from "@std/path";
import { platform } from "../platform.ts";
import type { Launcher } from "../system.ts";
import { BACKENDS } from "../vcs/backends.ts";
import { type Context, deleteScratches } from "../worktree/context.ts";
import { storesOf } from "../worktree/store.ts";
import { type Handler, type Invocation, throwProblem } from "./invocation.ts";
import { endProgress, reportFailure, showProgress, tell } from "./output.ts";

/** Loaded on demand: parsing them all would add to every hook call. */
const HANDLERS: Record<Invocation["command"], () => Promise<{ run: Handler }>> = {
  apply: () => import("./apply.ts"),
  background: () => import("./background.ts"),
  create: () => import("./create.ts"),
  diff: () => import("./diff.ts"),
  doctor: () => import("./doctor.ts"),
  gc: () => import("./gc.ts"),
  hook: () => import("./hook.ts"),
  install: () => import("./install.ts"),
  list: () => import("./list.ts"),
  remove: () => import("./remove.ts"),
  restore: () => import("./restore.ts"),
  trust: () => import("./trust.ts"),
  uninstall: () => import("./uninstall.ts"),
  warm: () => import("./warm.ts"),
};

/** These deal with a problem in the settings themselves: by logging it, or as a finding. */
const TOLERANT: Invocation["command"][] = ["hook", "doctor", "install", "uninstall"];

/** Runs a command inside the worker. */
export async function execute(invocation: Invocation, launcher: Launcher, signal: AbortSignal) {
  const { command, event, origin, env, programs, machine, roots, host } = invocation;
  const ending = { exitCode: 0, wantsBackground: false };
  const note = (text: string) => tell(`note: ${text}`);
  const context: Context = {
    machine,
    host,
    stores: storesOf(roots),
    allowedRoots: roots.allowed,
    scratches: [],
    system: {
      env,
      programs,
      launcher,
      signal,
      note,
      progress: showProgress,
      mayUseServer: command !== "background",
    },
    user: env[platform.userVariable] ?? env.LOGNAME ?? basename(machine.locations.home),
    wantsBackground: () => ending.wantsBackground = command !== "background" && command !== "gc",
  };
  try {
    if (!TOLERANT.includes(command)) throwProblem(invocation);
    const isCreate = command === "create" || event?.hook_event_name === "WorktreeCreate";
    const vcs = origin?.project.vcs;
    if (isCreate && vcs && programs[vcs]) BACKENDS[vcs].getReady?.(context.system);
    const { run } = await HANDLERS[command]();
    ending.exitCode = await run(invocation, context) ?? 0;
  } catch (error) {
    ending.exitCode = reportFailure(error);
  }
  endProgress();
  deleteScratches(context);
  return ending;
}

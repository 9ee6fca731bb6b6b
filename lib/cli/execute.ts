import { basename } from "@std/path";
import { platform } from "../platform.ts";
import type { Launcher } from "../system.ts";
import { type Context, deleteScratches, storesOf } from "../worktree/context.ts";
import { workInBackground } from "../worktree/background.ts";
import { runApply } from "./apply.ts";
import { runCreate } from "./create.ts";
import { runDiff } from "./diff.ts";
import { runDoctor } from "./doctor.ts";
import { runGc } from "./gc.ts";
import { runHook } from "./hook.ts";
import { runInstall } from "./install.ts";
import type { Handler, Invocation } from "./invocation.ts";
import { runList } from "./list.ts";
import { endProgress, reportFailure, showProgress, tell } from "./output.ts";
import { runRemove } from "./remove.ts";
import { runRestore } from "./restore.ts";
import { throwProblem } from "./subject.ts";
import { runTrust } from "./trust.ts";
import { runUninstall } from "./uninstall.ts";
import { runWarm } from "./warm.ts";

const HANDLERS: Record<Invocation["command"], Handler> = {
  apply: runApply,
  background: (_, context) => workInBackground(context),
  create: runCreate,
  diff: runDiff,
  doctor: runDoctor,
  gc: runGc,
  hook: runHook,
  install: runInstall,
  list: runList,
  remove: runRemove,
  restore: runRestore,
  trust: runTrust,
  uninstall: runUninstall,
  warm: runWarm,
};

/** These deal with a problem in the settings themselves: by logging it, or as a finding. */
const TOLERANT: Invocation["command"][] = ["hook", "doctor", "install", "uninstall"];

/** Runs a command inside the worker. */
export async function execute(invocation: Invocation, launcher: Launcher, signal: AbortSignal) {
  const { command, env, programs, machine, roots, host } = invocation;
  const ending = { exitCode: 0, wantsBackground: false };
  const note = (text: string) => tell(`note: ${text}`);
  const context: Context = {
    ...{ machine, host, stores: storesOf(roots), allowedRoots: roots.allowed, scratches: [] },
    system: { env, programs, launcher, signal, note, progress: showProgress },
    user: env[platform.userVariable] ?? env.LOGNAME ?? basename(machine.locations.home),
    wantsBackground: () => ending.wantsBackground = command !== "background" && command !== "gc",
  };
  try {
    if (!TOLERANT.includes(command)) throwProblem(invocation);
    ending.exitCode = await HANDLERS[command](invocation, context) ?? 0;
  } catch (error) {
    ending.exitCode = reportFailure(error);
  }
  endProgress();
  deleteScratches(context);
  return ending;
}

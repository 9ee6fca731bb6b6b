import { basename } from "@std/path";
import { asFailure } from "../errors.ts";
import { lockIfFree } from "../files/lock.ts";
import { followMovedProject } from "../lifecycle/moved_project.ts";
import { platform } from "../platform.ts";
import { type Context, deleteScratches, vcsOf } from "../state/context.ts";
import { storesOf } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import type { Launcher } from "../system.ts";
import { type Handler, type Invocation, onlyReads, throwProblem } from "./invocation.ts";
import { endProgress, reportFailure, showProgress, tell } from "./output.ts";

/** Loaded on demand: parsing them all would add to every hook call. */
const HANDLERS: Record<Invocation["command"], () => Promise<{ run: Handler }>> = {
  apply: () => import("./commands/apply.ts"),
  background: () => import("./commands/background.ts"),
  create: () => import("./commands/create.ts"),
  diff: () => import("./commands/diff.ts"),
  doctor: () => import("./commands/doctor.ts"),
  exec: () => import("./commands/exec.ts"),
  prepare: () => import("./commands/prepare.ts"),
  gc: () => import("./commands/gc.ts"),
  hook: () => import("./commands/hook.ts"),
  init: () => import("./commands/init.ts"),
  install: () => import("./commands/install.ts"),
  list: () => import("./commands/list.ts"),
  path: () => import("./commands/path.ts"),
  show: () => import("./commands/show.ts"),
  update: () => import("./commands/update.ts"),
  remove: () => import("./commands/remove.ts"),
  restore: () => import("./commands/restore.ts"),
  trust: () => import("./commands/trust.ts"),
  uninstall: () => import("./commands/uninstall.ts"),
  warm: () => import("./commands/warm.ts"),
};

/** These deal with a problem in the settings themselves: by logging it, or as a finding. */
const TOLERANT: Invocation["command"][] = ["hook", "doctor", "install", "uninstall"];

/** Runs a command inside the worker. */
export async function execute(invocation: Invocation, launcher: Launcher, signal: AbortSignal) {
  const { command, event, origin, env, programs, machine, roots, host, bootedAt } = invocation;
  const exit: { exitCode: number; background?: string[] } = { exitCode: 0 };
  const note = (text: string) => tell(`note: ${text}`);

  const context: Context = {
    machine,
    host,
    stores: storesOf(roots),
    allowedRoots: roots.allowed,
    subject: origin?.project.path ?? event?.cwd ?? invocation.cwd,
    scratches: [],
    newIds: [...invocation.newIds],
    system: {
      env,
      programs,
      launcher,
      signal,
      note,
      progress: showProgress,

      bootedAt,
    },
    user: env[platform.userVariable] ?? env.LOGNAME ?? basename(machine.locations.home),
    wantsBackground(wanted) {
      const mayStartOne = !["background", "gc", "uninstall"].includes(command);
      exit.background = wanted && mayStartOne
        ? ["background", ...origin ? [origin.project.checkout] : []]
        : undefined;
    },
  };
  try {
    if (!TOLERANT.includes(command)) throwProblem(invocation);
    if (onlyReads(invocation)) useStandIns(context, invocation.temporaryFolder);
    if (origin && !invocation.problem) await followMovedProject(context, origin.project);
    if (!invocation.problem) await finishUpdates(context, invocation);
    const isCreate = command === "create" || event?.hook_event_name === "WorktreeCreate";
    // It loads, and starts its program, while the command loads. The command reports any error.
    if (isCreate && origin) {
      vcsOf(context, origin.project).trees().then(
        ({ prestart }) => prestart?.(),
        () => {},
      );
    }
    const { run } = await HANDLERS[command]();
    exit.exitCode = await run(invocation, context) ?? 0;
  } catch (error) {
    exit.exitCode = reportFailure(error);
  }
  endProgress();
  deleteScratches(context);
  return exit;
}

function useStandIns({ stores, scratches }: Context, folder: string): void {
  const readOnly = stores.filter((store) => store.exists && store.isReadOnly);
  if (readOnly.length > 0) scratches.push(folder);
  for (const store of readOnly) store.useStandIn(folder);
}

/** Whatever the command, it finds no tree half updated. `update` sees to that by itself. */
async function finishUpdates(context: Context, { command }: Invocation): Promise<void> {
  if (command === "update" || command === "background") return;
  for (const worktree of Worktree.all(context)) {
    if (
      !worktree.is("active") || !worktree.record.isUpdating || !worktree.isGranted ||
      worktree.store.isReadOnly
    ) continue;
    const held = await lockIfFree(worktree.lockFile);
    if (!held) continue;
    held.release();
    await (await import("../apply/update/update.ts")).finishUpdate(worktree).catch((error) =>
      context.system.note(
        `the update of ${worktree.record.name} was cut short, and cannot be finished: ${
          asFailure(error).message
        }`,
      )
    );
  }
}

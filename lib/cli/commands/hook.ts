import { isBriefing } from "../../claude/events.ts";
import type { Hook } from "../../claude/registration.ts";
import { rivalHooks, runningHooks } from "../../claude/rivals.ts";
import { settingsPaths } from "../../claude/settings.ts";
import { realPath } from "../../files/read.ts";
import { onPath } from "../../files/search_path.ts";
import { isSamePath } from "../../platform_paths.ts";
import { findOrigin, folderOrigin } from "../../project/locate.ts";
import { connectShell } from "../../shell_list.ts";
import type { Context } from "../../state/context.ts";
import { findByName } from "../../state/lookup.ts";
import { asArgument } from "../../state/names.ts";
import { recordedOrigin } from "../../state/origin.ts";
import type { Client } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { type Handler, type Invocation, isPlugin, throwProblem } from "../invocation.ts";
import { logged } from "../logged.ts";
import { tell } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

export const run: Handler = async (invocation, outer) => {
  const { event } = invocation;
  if (isBriefing(event)) {
    // Broken settings stop a create, which says so. They must not disturb every session.
    if (invocation.problem) return;
    if (isPlugin(invocation) && isAlsoInSettings(invocation)) return;
    const { CLAUDE_ENV_FILE: environmentFile } = invocation.env;
    if (event.hook_event_name === "SessionStart" && environmentFile) {
      connectShell(
        environmentFile,
        outer.stores.map(({ root }) => root),
      );
    }
    return await (await import("../brief.ts")).brief(event, outer, clientOf(invocation));
  }
  const subject = {
    event: event?.hook_event_name ?? "hook",
    name: event?.hook_event_name === "WorktreeCreate" ? event.name : undefined,
    path: event?.hook_event_name === "WorktreeRemove" ? event.worktree_path : undefined,
  };
  let exitCode = 0;
  await logged(outer, subject, async (context) => {
    throwProblem(invocation);
    const { session_id: session, cwd } = event!;
    const client = clientOf(invocation);
    const trusts = (project: string) => vouchesFor(invocation, context, project);
    if (subject.path !== undefined) {
      const { path } = subject;
      const isOwn = Worktree.all(context).some(({ place }) => isSamePath(place, realPath(path)));
      if (!isOwn && rivalsOf(invocation).some(({ event }) => event === "WorktreeRemove")) {
        return STEPPED_ASIDE;
      }
      const { remove } = await import("../../lifecycle/removal/remove.ts");
      return await remove(context, subject.path, { cwd, session, trusts });
    }
    if (subject.name !== undefined) {
      const isRivalled = rivalsOf(invocation).length > 0;
      if (
        isRivalled && !findByName(context, invocation.origin?.project, subject.name, ["active"])
      ) return STEPPED_ASIDE;
      const trustProject = await trusts(requiredOrigin(invocation).project.path);
      const wish = { name: subject.name, session, client, trustProject };
      const { createAndPrint } = await import("./create.ts");
      return await createAndPrint(invocation, context, wish);
    }
    const { endSession } = await import("../../gc/session.ts");
    const kept = await endSession(context, { session, client, cwd });
    for (const { name, path, work } of kept) tellKept(name, path, work);
    // Claude Code shows this hook's stderr only if it fails.
    if (kept.length > 0) exitCode = 1;
    return kept.length > 0 ? "told the user of kept work" : "ended";
  });
  return exitCode;
};

/** With the plugin and an entry in the settings, the agent would be told everything twice. */
function isAlsoInSettings(invocation: Invocation): boolean {
  const { self, event, env } = invocation;
  return runningHooks(claudeFiles(invocation), self[0]!).some((hook) =>
    hook.event === event!.hook_event_name && hook.wthook && onPath(hook.wthook, env)
  );
}

const STEPPED_ASIDE = "left to another hook";

function rivalsOf(invocation: Invocation): Hook[] {
  const { origin, env, event, cwd, machine, self } = invocation;
  // A Remove names no project, but Claude Code took its hooks from this folder.
  const folder = origin?.project.checkout ?? env.CLAUDE_PROJECT_DIR ?? event?.cwd ?? cwd;
  const files = origin ? claudeFiles(invocation) : settingsPaths(machine.locations, [folder]);
  return rivalHooks(files, self[0]!, folder);
}

function clientOf({ env, host }: Invocation): Client | undefined {
  return /^[1-9]\d*$/.test(env.CLAUDE_PID ?? "")
    ? { pid: Number(env.CLAUDE_PID), host }
    : undefined;
}

/** `--trust-project` speaks for the project that registered the hook, not one nested in it. */
async function vouchesFor(
  { flags, env }: Invocation,
  { stores, machine }: Context,
  project: string,
): Promise<boolean> {
  const folder = env.CLAUDE_PROJECT_DIR;
  if (!flags["trust-project"] || !folder) return !!flags["trust-project"];
  const search = { locations: machine.locations, env };
  const origin = recordedOrigin(folder, stores) ??
    await findOrigin(search, folder) ?? await folderOrigin(search, folder);
  return origin !== undefined && !origin.untrusted && isSamePath(origin.project.path, project);
}

function tellKept(name: string, path: string, work: string): void {
  tell(
    `wthook kept the worktree ${name}, as it holds work (${work}): ${path}`,
    `  reopen it:      claude --worktree${name.startsWith("-") ? "=" : " "}${name}`,
    `  take the work:  wthook apply ${asArgument(name)}`,
    `  trash it:       wthook remove ${asArgument(name)}`,
  );
}

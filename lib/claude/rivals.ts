// Claude Code runs every WorktreeCreate hook, and takes one path. The other tree would be orphaned.
import { resolve } from "@std/path";
import { LARGEST_INPUT_BYTES } from "../files/json.ts";
import { infoOf, textOf } from "../files/read.ts";
import { describeHook, type Hook, readHookSettings } from "./registration.ts";
import type { SettingsPath } from "./settings.ts";

/** The worktree hooks of a scope that makes its trees without wthook, which then steps aside. */
export function rivalHooks(
  files: SettingsPath[],
  executable: string,
  projectFolder: string,
): Hook[] {
  const running = runningHooks(files, executable).filter(({ event }) =>
    event.startsWith("Worktree")
  );
  return [...Map.groupBy(running, ({ scope }) => scope).values()].filter((hooks) => {
    const creating = hooks.filter(({ event }) => event === "WorktreeCreate");
    return creating.length > 0 &&
      !creating.some((hook) => hook.wthook || callsWthookHook(hook, projectFolder));
  }).flat();
}

/** A script around `wthook hook` is waiting for its answer. */
function callsWthookHook(hook: Hook, projectFolder: string): boolean {
  const command = describeHook(hook);
  const scripts = command.replaceAll(/["']/g, "").split(/\s+/)
    .map((word) => resolve(projectFolder, word.replace(/^\$\{?CLAUDE_PROJECT_DIR\}?/, ".")))
    .filter((file) => infoOf(file)?.isFile && infoOf(file)!.size <= LARGEST_INPUT_BYTES);
  return [command, ...scripts.map(textOf)].some((text) => /wthook\S* +hook\b/.test(text ?? ""));
}

/** The hooks in these files that no setting switches off. */
export function runningHooks(files: SettingsPath[], executable: string): Hook[] {
  const settings = files.map((where) => readHookSettings(where, executable));
  const onlyManagedRun = settings.some(({ scope, allowManagedHooksOnly, disableAllHooks }) =>
    scope === "managed" ? allowManagedHooksOnly === true : disableAllHooks === true
  );
  return settings.flatMap(({ hooks }) => hooks).filter(({ scope }) =>
    scope === "managed" || !onlyManagedRun
  );
}

import { isAbsolute } from "@std/path";
import { BRIEFING_EVENTS } from "../../claude/audience.ts";
import { EVENT_NAMES } from "../../claude/events.ts";
import { PLUGIN_ROOT, pluginHookFiles, pluginRootOf } from "../../claude/plugin.ts";
import { describeHook, type Hook, readHookSettings } from "../../claude/registration.ts";
import { rivalHooks } from "../../claude/rivals.ts";
import { exists, realPath } from "../../files/read.ts";
import { onPath } from "../../files/search_path.ts";
import { isSamePath } from "../../platform_paths.ts";
import { expandHome } from "../../project/locations.ts";
import type { Invocation } from "../invocation.ts";
import { claudeFiles } from "../subject.ts";
import { type Check, fail, ok, type Result, warn } from "./finding.ts";

export const checkHooks: Check = (invocation) => {
  const settings = claudeFiles(invocation);
  const plugins = pluginHookFiles(settings, invocation.machine.locations, invocation.env);
  const files = [...settings, ...plugins].map((where) =>
    readHookSettings(where, invocation.self[0]!)
  );
  const hooks = files.flatMap((file) => file.hooks);
  const own = hooks.filter(({ wthook }) => wthook);
  const results: Result[] = [];

  const missing = EVENT_NAMES.filter((event) => !own.some((hook) => hook.event === event));
  const isVital = missing.some((event) => !BRIEFING_EVENTS.some((other) => other === event));
  if (missing.length > 0) {
    const effect = isVital ? "" : ", so agents are not told where they are";
    const message = `wthook is not registered for ${missing.join(", ")}${effect}`;
    results.push((isVital ? fail : warn)(message, "run `wthook install`"));
  }
  const hasty = own.find(({ event, handler }) => event === "WorktreeCreate" && !handler.timeout);
  if (hasty) {
    const message = `WorktreeCreate has no "timeout" in ${hasty.file}, so set-up must end in 600 s`;
    results.push(warn(message, "run `wthook install`"));
  }
  for (const hook of new Map(own.map((hook) => [`${hook.file} ${hook.wthook}`, hook])).values()) {
    results.push(hook.scope === "plugin" ? checkPlugin(hook) : checkTarget(invocation, hook));
  }
  const yielding = rivalHooks(
    files,
    invocation.self[0]!,
    invocation.origin?.project.checkout ?? invocation.cwd,
  );
  for (
    const rival of hooks.filter(({ wthook, event }) => !wthook && event.startsWith("Worktree"))
  ) {
    const message = `${rival.file} has another ${rival.event} hook: ${describeHook(rival)}`;
    const isYieldedTo = yielding.some(({ file }) => file === rival.file);
    if (isYieldedTo) {
      results.push(
        warn(
          `${message}; wthook steps aside for it`,
          "take it out, if wthook is to make the worktrees",
        ),
      );
    } else {results.push(
        (rival.event === "WorktreeCreate" ? fail : warn)(message, "take it out, as both would run"),
      );}
  }

  const trusting = own.find((hook) =>
    hook.scope === "user" && describeHook(hook).includes("--trust-project")
  );
  if (trusting) {
    results.push(
      fail(
        `--trust-project in ${trusting.file} runs every project's commands unasked`,
        "run `wthook install`",
      ),
    );
  }

  const managed = settings.filter(({ scope }) => scope === "managed");
  const isManaged = own.some(({ scope }) => scope === "managed") ||
    pluginHookFiles(managed, invocation.machine.locations, invocation.env).length > 0;
  const disabling = files.findLast(({ disableAllHooks }) => disableAllHooks !== undefined);
  if (disabling?.disableAllHooks === true && (!isManaged || disabling.scope === "managed")) {
    results.push(fail(`"disableAllHooks" is set in ${disabling.file}`, "take that setting out"));
  }
  const limiting = files.findLast(({ scope, allowManagedHooksOnly }) =>
    scope === "managed" && allowManagedHooksOnly !== undefined
  );
  if (limiting?.allowManagedHooksOnly === true && !isManaged) {
    results.push(
      fail(
        `"allowManagedHooksOnly" is set in ${limiting.file}`,
        "ask your administrator to add the output of `wthook install --print`",
      ),
    );
  }
  return results;
};

function checkTarget(
  { self, wthookOnPath, machine }: Invocation,
  { wthook, file, scope, handler }: Hook,
): Result {
  const named = handler.args ? wthook! : expandHome(wthook!, machine.locations.home);
  const program = isAbsolute(named) ? named : wthookOnPath;
  if (program && isSamePath(realPath(program), realPath(self[0]!))) {
    return ok(`registered in ${file}`);
  }
  if (!program) {
    return fail(
      `${file} starts ${wthook}, which is not on PATH`,
      `put the folder of ${self[0]} on PATH`,
    );
  }
  let fix = "put this executable first on PATH";
  if (scope === "managed") fix = "ask your administrator to update it";
  else if (isAbsolute(named)) fix = `run \`wthook install --scope ${scope}\``;
  return fail(
    `${file} starts ${program}, which ${
      exists(program) ? "is not this executable" : "does not exist"
    }`,
    fix,
  );
}

function checkPlugin(hook: Hook): Result {
  const root = pluginRootOf(hook);
  const program = hook.wthook!.replace(PLUGIN_ROOT, () => root);
  if (onPath(program, {})) return ok(`registered by the plugin in ${root}`);
  return fail(
    `the plugin starts ${program}, which is missing or not executable`,
    "unpack the archive with `unzip`, and install the plugin again",
  );
}

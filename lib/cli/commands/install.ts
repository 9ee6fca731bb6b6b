import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import {
  type Call,
  describeHook,
  hookSettings,
  hooksIn,
  withHooks,
} from "../../claude/registration.ts";
import { rivalHooks } from "../../claude/rivals.ts";
import { editSettingsFile, type SettingsPath } from "../../claude/settings.ts";
import { Failure } from "../../errors.ts";
import { realPath } from "../../files/read.ts";
import { isSamePath } from "../../platform_paths.ts";
import { examineSetup } from "../doctor/checks.ts";
import type { Handler } from "../invocation.ts";
import { printJson, printLines } from "../output.ts";
import { claudeFiles } from "../subject.ts";
import { printFindings } from "./doctor.ts";

export const run: Handler = async (invocation, context) => {
  const { self: [executable = "", ...prefix], flags, settingsFiles: [target], env } = invocation;
  // A project's file is shared by people whose wthook is elsewhere.
  const call: Call = flags.scope === "project"
    ? { command: "wthook", args: ["hook", "--trust-project"] }
    : { command: executable, args: [...prefix, "hook"] };
  if (!target) return printJson(hookSettings(call));

  const isUsers = ({ scope, file }: SettingsPath) =>
    scope === "user" && isSamePath(realPath(file), realPath(target.file));
  if (target.scope === "project" && claudeFiles(invocation).some(isUsers)) {
    throw new Failure(
      `${target.file} is your own settings file, where this would trust every project`,
      "run this inside a project, or leave out --scope",
    );
  }
  const hooks = hooksIn(claudeFiles(invocation), executable);
  const rival = hooks.find(({ event, wthook, scope }) =>
    event === "WorktreeCreate" && !wthook && scope === target.scope
  );
  if (rival) {
    throw new Failure(
      `${rival.file} already has a WorktreeCreate hook: ${describeHook(rival)}`,
      "take that hook out, then retry",
      "Claude Code would run both, and leave one tree orphaned.",
    );
  }
  const own = hooks.filter(({ scope, wthook }) => wthook && scope === target.scope);
  ensureDirSync(dirname(realPath(target.file)));
  const changed = editSettingsFile(target, (text) => withHooks(text, own, call));
  printLines([`wthook is ${changed ? "now" : "already"} registered in ${target.file}`]);
  const yielding = rivalHooks(
    claudeFiles(invocation),
    executable,
    invocation.origin?.project.checkout ?? invocation.cwd,
  );
  for (const file of new Set(yielding.map(({ file }) => file))) {
    context.system.note(
      `${file} has a WorktreeCreate hook of its own, for which wthook steps aside`,
    );
  }
  printFindings(
    (await examineSetup(invocation, context)).filter(({ status }) => status === "fail"),
    env,
  );
};

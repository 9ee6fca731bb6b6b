import { type WorktreeSettings, worktreeSettings } from "../../claude/settings.ts";
import { type Machine, personal } from "../../project/layers.ts";
import { OVERRIDE_KEYS, PERSONAL_KEYS, SettingsFile } from "../../project/schema.ts";
import { settingsFor } from "../../setup/trust.ts";
import type { Context } from "../../state/context.ts";
import { counted } from "../../text.ts";
import type { Project } from "../../vcs/tree.ts";
import { throwProblem } from "../invocation.ts";
import { claudeFiles } from "../subject.ts";
import { type Check, ok, type Result, warn } from "./finding.ts";

/** Shows each setting that a file sets, and warns of those that do not work as they seem to. */
export const checkSettings: Check = async (invocation, context) => {
  throwProblem(invocation);
  const { machine, origin } = invocation;
  const results = [
    ...personalSettings(machine),
    ...origin ? await projectSettings(context, origin.project) : [],
    ...claudeSettings(worktreeSettings(claudeFiles(invocation))),
  ];
  return results.length > 0 ? results : [ok("all are at their defaults")];
};

const shown = (key: string, value: unknown, file: string) => ok(`${key} = ${value} (${file})`);

function personalSettings(machine: Machine): Result[] {
  return (PERSONAL_KEYS as (keyof SettingsFile)[]).flatMap((key) => {
    const { value, file } = personal(machine, key);
    return value === undefined ? [] : shown(key, JSON.stringify(value), file);
  });
}

async function projectSettings(context: Context, project: Project): Promise<Result[]> {
  const { user, managed } = context.machine;
  const { settings, sources, layer, unapproved } = await settingsFor(context, project, {});
  const results: Result[] = [];
  for (const key of OVERRIDE_KEYS) {
    const file = sources[key];
    if (file) results.push(shown(key, summed(settings[key]), file));
  }
  for (const { values: { rules = [] }, file } of [user, layer, managed]) {
    if (rules.length > 0) {
      results.push(shown("rules", rules.map(({ name }) => name).join(", "), file));
    }
  }
  for (const key of layer.refused) {
    results.push(
      warn(`a project may not set "${key}", as ${layer.file} does`, `move it to ${user.file}`),
    );
  }
  if (unapproved) {
    results.push(
      warn(
        `the commands in ${layer.file} are not approved, and are skipped`,
        "read them, then run `wthook trust`",
      ),
    );
  }
  return results;
}

/** Commands and variables may hold tokens, and this output gets pasted into reports. */
function summed(value: unknown): string {
  if (Array.isArray(value)) return counted(value.length, "command");
  return typeof value === "object" ? Object.keys(value!).join(", ") : String(value);
}

function claudeSettings({ sources, bgIsolation, ...values }: WorktreeSettings): Result[] {
  const results = Object.entries(values).filter(([key]) => key in sources)
    .map(([key, value]) =>
      shown(`worktree.${key}`, JSON.stringify(value), sources[key]!.join(", "))
    );
  if (bgIsolation !== "none") return results;
  const message = `worktree.bgIsolation is "none" in ${
    sources.bgIsolation![0]
  }, so background sessions edit the checkout directly and never reach wthook`;
  return [...results, warn(message, "take that setting out")];
}

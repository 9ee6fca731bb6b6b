import * as z from "zod/mini";
import { EVENT_NAMES } from "./events.ts";
import { append, asObject, type JsonPath, nodeAt, remove, replace } from "./json_edit.ts";
import { readSettings, type SettingsPath } from "./settings.ts";

const Handler = z.object({
  type: z.optional(z.string()),
  command: z.optional(z.string()),
  args: z.optional(z.array(z.string())),
  timeout: z.catch(z.optional(z.number()), undefined),
});
const groups = z.optional(
  z.array(z.object({ hooks: z.optional(z.array(Handler)) })),
);
const HookKeys = z.object({
  hooks: z.optional(
    z.object(Object.fromEntries(EVENT_NAMES.map((event) => [event, groups]))),
  ),
  disableAllHooks: z.optional(z.unknown()),
  allowManagedHooksOnly: z.optional(z.unknown()),
});
const ALLOWED = Object.fromEntries(
  EVENT_NAMES.map((event) => [event, 'a list of objects, each with a "hooks" list']),
);

/** How Claude Code is to start wthook: the exec form, which needs no shell. */
export interface Call {
  command: string;
  args: string[];
}

export interface Hook extends SettingsPath {
  event: typeof EVENT_NAMES[number];
  path: JsonPath;
  handler: z.infer<typeof Handler>;
  /** The program that it starts, if that is a wthook. */
  wthook?: string;
}

export function readHookSettings(where: SettingsPath, executable: string) {
  const { hooks: events, ...switches } = readSettings(where.file, HookKeys, ALLOWED);
  const hooks = EVENT_NAMES.flatMap((event) =>
    (events?.[event] ?? []).flatMap((group, groupIndex) =>
      (group.hooks ?? []).map((handler, index): Hook => ({
        ...where,
        event,
        handler,
        path: ["hooks", event, groupIndex, "hooks", index],
        wthook: wthookIn(handler, executable),
      }))
    )
  );
  return { ...where, ...switches, hooks };
}

function wthookIn({ command = "", args }: Hook["handler"], executable: string): string | undefined {
  const shellForm = /^\s*(?:"([^"]+)"|'([^']+)'|(\S+)) +hook( +--trust-project)?\s*$/.exec(command);
  const program = args?.includes("hook") ? command : shellForm?.slice(1, 4).find(Boolean);
  return program === executable || /(^|[\\/])wthook([-_.][^\\/]*)?$/i.test(program ?? "")
    ? program
    : undefined;
}

export function describeHook({ handler }: Hook): string {
  return handler.command
    ? [handler.command, ...handler.args ?? []].join(" ")
    : `a ${handler.type} hook`;
}

/** A first install of dependencies can pass Claude Code's own ten minutes. */
const CREATE_TIMEOUT_SECONDS = 3600;

export function hookSettings(call: Call) {
  const groupFor = (event: string) => ({
    ...event === "PostToolUse" && { matcher: "EnterWorktree|Agent" },
    hooks: [{
      type: "command",
      ...call,
      ...event === "WorktreeCreate" && { timeout: CREATE_TIMEOUT_SECONDS },
    }],
  });
  return { hooks: Object.fromEntries(EVENT_NAMES.map((event) => [event, [groupFor(event)]])) };
}

/** The settings text with exactly one wthook entry for each event. `own` are those it has. */
export function withHooks(original: string, own: Hook[], call: Call): string {
  let text = asObject(original);
  if (!nodeAt(text, ["hooks"])) return append(text, [], "hooks", hookSettings(call).hooks);
  for (const [event, groups] of Object.entries(hookSettings(call).hooks)) {
    const [first, ...extra] = own.filter((hook) => hook.event === event);
    if (first) text = updated(withoutHooks(text, extra), first, call);
    else if (nodeAt(text, ["hooks", event])) {
      text = append(text, ["hooks", event], undefined, groups[0]);
    } else text = append(text, ["hooks"], event, groups);
  }
  return text;
}

function updated(text: string, { event, path, handler }: Hook, call: Call): string {
  if (event === "WorktreeCreate" && !nodeAt(text, [...path, "timeout"])) {
    text = append(text, path, "timeout", CREATE_TIMEOUT_SECONDS);
  }
  if (handler.command !== call.command) text = replace(text, [...path, "command"], call.command);
  if (!handler.args) return append(text, path, "args", call.args);
  return handler.args.join("\0") === call.args.join("\0")
    ? text
    : replace(text, [...path, "args"], call.args);
}

/** The settings text without these entries, and without the containers that only they filled. */
export function withoutHooks(original: string, hooks: Hook[]): string {
  let text = original;
  for (const { path } of hooks.toReversed()) {
    const list = path.slice(0, 4);
    const event = path.slice(0, 2);
    const isAlone = (container: JsonPath) => nodeAt(text, container)!.children!.length === 1;
    // From the inside out: each container, and the member that would go from it.
    const steps = [[list, path], [event, path.slice(0, 3)], [["hooks"], event]];
    const [, target = ["hooks"]] = steps.find(([container]) => !isAlone(container!)) ?? [];
    text = remove(text, target);
  }
  return text;
}

export function hooksIn(files: SettingsPath[], executable: string): Hook[] {
  return files.flatMap((where) => readHookSettings(where, executable).hooks);
}

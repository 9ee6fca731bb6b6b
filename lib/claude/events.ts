import * as z from "zod/mini";
import { Failure } from "../errors.ts";

const path = z.string().check(z.regex(/^[^\0]+$/));
// Fields that only add context must not be able to fail an event.
const common = {
  cwd: z.catch(z.optional(path), undefined),
  session_id: z.catch(z.optional(z.string().check(z.maxLength(200))), undefined),
};

const HookEvent = z.discriminatedUnion("hook_event_name", [
  z.object({
    hook_event_name: z.literal("WorktreeCreate"),
    name: z.string(),
    ...common,
    cwd: z.optional(path),
  }),
  z.object({ hook_event_name: z.literal("WorktreeRemove"), worktree_path: path, ...common }),
  z.object({ hook_event_name: z.literal("SessionEnd"), ...common }),
]);

export type HookEvent = z.infer<typeof HookEvent>;

export const EVENT_NAMES = ["WorktreeCreate", "WorktreeRemove", "SessionEnd"] as const;

export const HOOK_HINT =
  "`wthook hook` is for Claude Code to call; by hand, use `wthook create NAME`";

export function parseEvent(text: string): HookEvent {
  if (!text.trim()) throw new Failure("there is no event on standard input", HOOK_HINT);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // The parser's message would quote the input.
    throw new Failure("the event on standard input is not JSON", HOOK_HINT);
  }
  const result = HookEvent.safeParse(json);
  if (result.success) return result.data;
  const field = String(result.error.issues[0]?.path[0] ?? "hook_event_name");
  const wanted = field === "hook_event_name"
    ? `one of ${EVENT_NAMES.join(", ")}`
    : "a non-empty string";
  throw new Failure(`the event's "${field}" must be ${wanted}`, HOOK_HINT);
}

import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { keysTo, LARGEST_INPUT_BYTES } from "../files/json.ts";
import { encode } from "../text.ts";
import { BRIEFING_EVENTS } from "./audience.ts";

export const EVENT_NAMES = [
  "WorktreeCreate",
  "WorktreeRemove",
  "SessionEnd",
  ...BRIEFING_EVENTS,
] as const;

const path = z.string().check(z.regex(/^[^\0]+$/));
// Fields that only add context must not be able to fail an event.
const common = {
  cwd: z.catch(z.optional(path), undefined),
  transcript_path: z.catch(z.optional(path), undefined),
  session_id: z.catch(z.optional(z.string().check(z.maxLength(200))), undefined),
};

const agentId = z.catch(z.optional(z.string()), undefined);

const HookEvent = z.discriminatedUnion("hook_event_name", [
  z.object({
    hook_event_name: z.literal("WorktreeCreate"),
    name: z.string(),
    ...common,
    cwd: z.optional(path),
  }),
  z.object({ hook_event_name: z.literal("WorktreeRemove"), worktree_path: path, ...common }),
  z.object({ hook_event_name: z.literal("SessionEnd"), ...common }),
  z.object({
    hook_event_name: z.enum(BRIEFING_EVENTS),
    ...common,
    prompt: z.catch(z.string(), ""),
    tool_response: z.catch(
      z.object({ agentId, worktreePath: common.cwd, isAsync: z.optional(z.boolean()) }),
      {},
    ),
  }),
]);

export type HookEvent = z.infer<typeof HookEvent>;

export type BriefingEvent = Extract<HookEvent, { prompt: string }>;
export const isBriefing = (event?: HookEvent): event is BriefingEvent =>
  !!event && "prompt" in event;

const HOOK_HINT = "`wthook hook` is for Claude Code to call; by hand, use `wthook create NAME`";

export function parseEvent(text?: string): HookEvent {
  if (text === undefined) {
    throw new Failure("standard input is a terminal, not an event", HOOK_HINT);
  }
  if (encode(text).length > LARGEST_INPUT_BYTES) {
    throw new Failure("the event on standard input is larger than 1 MB", HOOK_HINT);
  }
  if (!text.trim()) throw new Failure("there is no event on standard input", HOOK_HINT);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // The parser's message would quote the input.
    throw new Failure("the event on standard input is not JSON", HOOK_HINT);
  }
  const result = z.safeParse(HookEvent, json);
  if (result.success) return result.data;
  const field = String(keysTo(result.error.issues)[0] ?? "hook_event_name");
  const wanted = field === "hook_event_name"
    ? `one of ${EVENT_NAMES.join(", ")}`
    : "a non-empty string";
  throw new Failure(`the event's "${field}" must be ${wanted}`, HOOK_HINT);
}

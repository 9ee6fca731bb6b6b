import { answerWith, briefingFor, reportOn } from "../claude/briefing.ts";
import { audienceOf, type BriefingEvent } from "../claude/events.ts";
import { lockIfFree } from "../files/lock.ts";
import { realPath } from "../files/read.ts";
import { noteSession } from "../lifecycle/reopen.ts";
import { isWithin } from "../platform.ts";
import type { Context } from "../state/context.ts";
import { Client } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { print } from "./output.ts";

/** Answers an event with what the model should know of a worktree, if there is anything. */
export async function brief(
  event: BriefingEvent,
  context: Context,
  client?: Client,
): Promise<void> {
  const { folder, subagents } = audienceOf(event);
  const said: string[] = [];
  for (const worktree of Worktree.all(context).filter((one) => one.is("active"))) {
    if (subagents.includes(worktree.record.name)) {
      said.push(...await reportOn(worktree, event.tool_response.isAsync === true));
    } else if (folder && isWithin(worktree.place, realPath(folder))) {
      said.push(...await briefingFor(worktree));
      // A resumed session sends no WorktreeCreate. An update must not hold up its start.
      const held = event.hook_event_name === "SessionStart" && await lockIfFree(worktree.lockFile);
      if (held) {
        await worktree.locked(
          (now) => now.is("active") && noteSession(now, event.session_id, client),
          held,
        );
      }
    }
  }
  if (said.length > 0) print(JSON.stringify(answerWith(event.hook_event_name, said)));
}

import { audienceOf } from "../claude/audience.ts";
import { answerWith, briefingFor, reportOn } from "../claude/briefing.ts";
import type { BriefingEvent } from "../claude/events.ts";
import { asFailure } from "../errors.ts";
import { lockIfFree } from "../files/lock.ts";
import { realPath } from "../files/read.ts";
import { noteSession, wake } from "../lifecycle/reopen.ts";
import { isWithin } from "../platform_paths.ts";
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
          async (now) => {
            if (!now.is("active")) return;
            noteSession(now, event.session_id, client);
            await wake(now).catch((error) =>
              said.push(`It may lack its dependencies: ${asFailure(error).message}`)
            );
          },
          held,
        );
      }
    }
  }
  if (said.length > 0) print(JSON.stringify(answerWith(event.hook_event_name, said)));
}

import { asFailure } from "../../errors.ts";
import { isAutomaticName } from "../../state/names.ts";
import { Worktree } from "../../state/worktree.ts";
import { restrictionsIn } from "../restrictions.ts";
import type { SettingsPath } from "../settings.ts";
import { leaveOutDenied } from "./denied.ts";
import { writeLocalSettings } from "./local_settings.ts";
import { mirrorAbove } from "./mirror.ts";

export interface Session {
  /** Claude Code's settings files, as they are for the checkout. */
  files: SettingsPath[];
  transcript?: string;
  /** Whether a hook will tell the agent where it is. */
  isBriefedByHook(): boolean;
}

/** Makes a tree outside its checkout look to Claude Code as the checkout does. */
export async function fitToClient(
  found: Worktree,
  { files, transcript, isBriefedByHook }: Session,
): Promise<void> {
  const restrictions = restrictionsIn(files);
  await found.locked((worktree) => worktree.is("active") && leaveOutDenied(worktree, restrictions));
  // A subagent has the instructions and settings of its parent.
  if (isAutomaticName(found.record.name)) return;
  try {
    await mirrorAbove(found, restrictions.claudeMdExcludes, !isBriefedByHook());
    await writeLocalSettings(found, files, transcript);
  } catch (error) {
    // The tree is whole without these, so they must not fail it.
    found.context.system.note(
      `Claude Code was not told all about this worktree: ${asFailure(error).message}`,
    );
  }
}

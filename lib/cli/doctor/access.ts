import { describeAccess, missingAccessFor } from "../../claude/outside/access.ts";
import { claudeFiles } from "../subject.ts";
import { type Check, fail } from "./finding.ts";

export const checkAccess: Check = async (invocation, context) => {
  const { origin, problem } = invocation;
  if (!origin || problem) return [];
  const missing = await missingAccessFor(context, origin.project, claudeFiles(invocation));
  if (missing.length === 0) return [];
  return [fail(
    "Claude Code's settings keep agents from working in this project's worktrees",
    `run \`wthook init\`, which adds ${describeAccess(missing)}`,
  )];
};

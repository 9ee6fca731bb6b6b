/** wthook's answer to these is text for the model. */
export const BRIEFING_EVENTS = [
  "SessionStart",
  "SubagentStart",
  "PostToolUse",
  "UserPromptSubmit",
] as const;

export const isBriefingName = (name: unknown): boolean =>
  BRIEFING_EVENTS.some((known) => known === name);

interface Briefed {
  hook_event_name: string;
  cwd?: string;
  prompt?: string;
  tool_response?: { agentId?: string; worktreePath?: string };
}

/** Whom an event is about: an agent that begins in a folder, or subagents that report to their parent. */
export function audienceOf(
  { hook_event_name: name, cwd, prompt, tool_response }: Briefed,
): { folder?: string; subagents: string[] } {
  if (name.endsWith("Start")) return { folder: cwd, subagents: [] };
  if (tool_response?.agentId) return { subagents: [`agent-${tool_response.agentId}`] };
  // A subagent in the background reports by a prompt of the client's own.
  const reporting =
    prompt?.startsWith("<task-notification>") && prompt.match(/(?<=^<task-id>)\w+/gm) || [];
  return { folder: tool_response?.worktreePath, subagents: reporting.map((id) => `agent-${id}`) };
}

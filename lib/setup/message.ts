import { basename } from "@std/path";
import type { Named, WorkSummary } from "../state/record.ts";
import { describeWork, hasWork } from "../state/summary.ts";
import type { Worktree } from "../state/worktree.ts";
import { duration, SECOND } from "../text.ts";

/** What a command is told has happened. */
export interface CommandEvent {
  event: "created" | "removed" | "kept";
  session?: string;
  /** At the end: what the tree holds. */
  work?: WorkSummary;
}

/** The object that a command gets on its standard input. */
export function messageFor(
  { context: { user }, record, place }: Worktree<Named>,
  { event, session, work }: CommandEvent,
) {
  const { name, project, slot } = record;
  const message = {
    event,
    name,
    path: place,
    project: project.path,
    vcs: project.vcs,
    slot,
    user,
    session_id: session ?? record.sessions.at(-1) ?? null,
  };
  const subject = `${name} in ${basename(project.path)}`;
  if (!work) return { ...message, text: `${user} started ${subject}` };
  const elapsed = ("removedAt" in record ? record.removedAt : Date.now()) - record.createdAt;
  return {
    ...message,
    duration_seconds: Math.round(elapsed / SECOND),
    work: describeWork(work),
    has_work: hasWork(work),
    text: `${user} worked on ${subject} for ${duration(elapsed)}; worktree ${event}; work: ${
      describeWork(work)
    }`,
  };
}

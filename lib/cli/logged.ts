import { asFailure } from "../errors.ts";
import { type Context, withNotesTo } from "../state/context.ts";
import { log, type LogEntry } from "../state/log.ts";
import { Worktree } from "../state/worktree.ts";
import { tell } from "./output.ts";

/** Runs `action`, and logs one line with its result or error and its notes. */
export async function logged(
  outer: Context,
  subject: Pick<LogEntry, "event" | "name" | "path">,
  action: (context: Context) => Promise<string>,
): Promise<void> {
  const started = performance.now();
  const tree = subject.path && Worktree.all(outer).find(({ place }) => place === subject.path);
  const entry: Omit<LogEntry, "time"> = {
    ...subject,
    project: tree ? tree.record.project.path : subject.path ?? outer.subject,
  };
  const context = withNotesTo(outer, (text) => (entry.notes ??= []).push(text));
  try {
    entry.result = await action(context);
  } catch (error) {
    entry.error = asFailure(error).message;
    throw error;
  } finally {
    log(context.stores[0], { ...entry, ms: Math.round(performance.now() - started) });
  }
}

/** Where there is no terminal to show the step under way, each gets a line. */
export function withVisibleProgress(context: Context): Context {
  if (Deno.stderr.isTerminal()) return context;
  return { ...context, system: { ...context.system, progress: (step) => tell(`${step}...`) } };
}

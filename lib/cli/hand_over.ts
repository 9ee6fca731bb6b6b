import { hooksIn } from "../claude/registration.ts";
import { Worktree } from "../state/worktree.ts";
import { type Invocation, isPlugin } from "./invocation.ts";
import { claudeFiles } from "./subject.ts";

/** The last step before an agent gets a tree that is new, or has new files. */
export async function handOver(invocation: Invocation, worktree: Worktree): Promise<void> {
  if (worktree.record.inCheckout) return;
  const { event, origin } = invocation;
  const files = claudeFiles(invocation, worktree.record.project);
  const { fitToClient } = await import("../claude/outside/fit.ts");
  await fitToClient(worktree, {
    files,
    transcript: origin?.caller === origin?.project.checkout ? event?.transcript_path : undefined,
    isBriefedByHook: () =>
      !event?.transcript_path || isPlugin(invocation) ||
      hooksIn(files, invocation.self[0]!).some(({ event, wthook }) =>
        wthook && event === "SessionStart"
      ),
  });
}

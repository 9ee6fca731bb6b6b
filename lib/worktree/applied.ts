import { digest } from "../text.ts";
import { type ChangeSet, changeSetOf } from "./changes.ts";
import type { Findings } from "./findings.ts";
import type { Worktree } from "./worktree.ts";

export function digestOf({ changes }: ChangeSet): Promise<string> {
  return digest(
    JSON.stringify(
      changes.map((
        { path, from, work, workProperties },
      ) => [path, from, work.print, workProperties]),
    ),
  );
}

/** Whether all of the tree's work was applied, and nothing has changed since. */
export async function isApplied(
  worktree: Worktree,
  root: string,
  findings: Findings,
): Promise<boolean> {
  const { applied } = worktree.record;
  if (applied === undefined) return false;
  const changeSet = await changeSetOf(worktree, root, findings);
  return changeSet.leftOut.length === 0 && applied === await digestOf(changeSet);
}

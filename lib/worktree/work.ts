import { asFailure } from "../errors.ts";
import { counted } from "../text.ts";
import { isApplied } from "../work/applied.ts";
import { examine } from "./findings.ts";
import type { Work } from "./record.ts";
import type { Worktree } from "./worktree.ts";

export const NO_WORK: Work = { changed: 0, commits: 0, other: [], applied: false, newIgnored: 0 };

/** Sums up what exists only in the tree. A check that fails is a doubt, which counts as work. */
export async function workIn(worktree: Worktree, root: string): Promise<Work> {
  try {
    const findings = await examine(worktree, root);
    const { survey, edited, added, nested, ignored } = findings;
    return {
      changed:
        new Set([survey.scheduled, edited, added, findings.private, findings.closed].flat()).size,
      commits: survey.commits,
      other: [
        ...survey.other,
        ...nested.length > 0 ? [counted(nested.length, "nested checkout")] : [],
      ],
      applied: await isApplied(worktree, root, findings),
      newIgnored: ignored.length,
    };
  } catch (error) {
    worktree.context.system.signal?.throwIfAborted();
    return { ...NO_WORK, doubt: asFailure(error).message };
  }
}

export function hasWork({ changed, commits, other, doubt }: Work): boolean {
  return doubt !== undefined || changed + commits + other.length > 0;
}

/** Whether the tree has to stay in its place for the sake of its work. */
export const needsTree = (work: Work): boolean => hasWork(work) && !work.applied;

export function describeWork(work: Work): string {
  if (work.doubt !== undefined) return "unknown";
  const parts = [
    ...work.changed > 0 ? [`${work.changed} changed`] : [],
    ...work.commits > 0 ? [counted(work.commits, "commit")] : [],
    ...work.other,
  ];
  return parts.length === 0 ? "none" : parts.join(", ") + (work.applied ? " (applied)" : "");
}

// The edits that went between a tree and the checkout: the user's at its start, and the applied ones.
import { type Version, versionAt } from "../files/version.ts";
import { isThere } from "../merge/presence.ts";
import { versionMerger } from "../merge/versions.ts";
import { scratchIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import type { TreeRequest } from "../vcs/trees.ts";
import type { Work } from "./find.ts";
import { Rounds } from "./rounds.ts";

/**
 * Once the user has committed such an edit, a new base has it too. To the system, whatever the agent
 * did next to those lines is then a conflict. Merged from the carried version, it is none.
 */
export function carriedMerger(worktree: Worktree): TreeRequest["mergeCarried"] {
  const { merge, edits } = versionMerger(() => scratchIn(worktree.context, worktree.store));
  const [start, applied] = [Rounds.atStart(worktree), Rounds.applied(worktree)];
  return async (path, ours, theirs) => {
    let common: Version | undefined;
    for (const rounds of [start, applied]) {
      const carried = await rounds.versions(path, rounds.last(path)?.from ?? path);
      for (const { base, work } of rounds === start ? carried.slice(-1) : carried) {
        if ((await edits(base, work)).presenceIn(theirs).every(isThere)) common = work;
        // An applied version has the user's edits in it, and so is no ancestor either.
        else if (rounds === start) return undefined;
      }
    }
    const merged = common && await merge(common, ours, theirs);
    return merged?.conflict ? undefined : merged?.value;
  };
}

/** Whether the checkout has dropped a carried edit that is no work, so that only the tree may still have it. */
export async function holdsDroppedEdits(work: Work): Promise<boolean> {
  const { worktree, root, start, status, edited, added, scheduled } = work;
  const own = new Set([...edited, ...added, ...scheduled]);
  // An update can make applied work a part of the base, though it is committed nowhere.
  for (const rounds of [start.rounds, ...status.commits > 0 ? [] : [Rounds.applied(worktree)]]) {
    for (const path of rounds.paths.filter((path) => !own.has(path))) {
      const { base, work } = rounds.last(path)!;
      if (base === work || ["absent", "folder"].includes(work)) continue;
      if ((await versionAt(root, path)).fingerprint !== work) continue;
      const { fingerprint } = await versionAt(worktree.record.project.checkout, path);
      if (fingerprint === base || fingerprint === "absent") return true;
    }
  }
  return false;
}

import { at, covers } from "../files/paths.ts";
import { exists, isSameFile } from "../files/read.ts";
import { sameVersion } from "../files/version.ts";
import type { Project } from "../vcs/tree.ts";
import type { Change } from "./change.ts";
import { changeSetOf } from "./changes.ts";
import { openCheckout } from "./checkout.ts";
import { compare, type Comparison, unscheduled } from "./compare.ts";
import type { Work } from "./find.ts";
import { withSentPaths } from "./offer.ts";

/**
 * "applied" if the checkout has all of the tree's work. "changed since" if it got all of it, and has
 * dropped or rewritten some. Undefined if there is more to deliver, and in any doubt.
 */
export async function deliveryStateOf(
  work: Work,
  appliedTo: Project,
): Promise<"applied" | "changed since" | undefined> {
  if (!exists(appliedTo.checkout)) return undefined;
  const { worktree, root, edited, added, scheduled, origins } = work;
  const sent = origins.sent.to(appliedTo.checkout);
  const checkout = await openCheckout(
    worktree,
    appliedTo,
    [...edited, ...added, ...scheduled],
    sent,
  ).catch(() => undefined);
  if (!checkout || checkout.unresolved.length > 0) return undefined;

  // Most applied files are simply the same on both sides, which takes no base to tell.
  const same = edited.filter((path) => checkout.versioned.has(path) && !sent.get(path)?.from)
    .filter((path) => isSameFile(at(checkout.folder, path), at(root, path)));
  const changeSet = await changeSetOf(work, new Set(same));
  const { changes, leftBehind } = changeSet;
  if (leftBehind.some(({ isWork }) => isWork) || changes.length + same.length === 0) {
    return undefined;
  }
  if (!changes.every(({ path }) => sent.has(path))) return undefined;

  const untracked = new Set(work.status.untracked);
  let state: "applied" | "changed since" = "applied";
  for (const result of await compare(await withSentPaths(changeSet, sent, same), checkout)) {
    if ("reason" in result || result.merged.conflict) return undefined;
    const isScheduled = !unscheduled(checkout, result) ||
      isUnversionedDraft(result.change, untracked);
    if (!isHome(result) || !isScheduled) return undefined;
    if (result.merged.isChangedSince) state = "changed since";
  }
  return state;
}

function isHome({ change, held, ours, merged }: Comparison): boolean {
  // The user's own files may keep a deleted folder on disk. Its content has changes of its own.
  if (change.work.kind === "absent" && ours.kind === "folder") return true;
  return held === change.path && sameVersion(merged.value, ours);
}

/** Whether it came as a new file of the user's, which the agent has not scheduled either. */
export function isUnversionedDraft({ path, committed }: Change, untracked: Set<string>): boolean {
  return committed?.kind === "absent" && covers(untracked, path);
}

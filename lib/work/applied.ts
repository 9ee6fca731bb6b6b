import { at } from "../files/paths.ts";
import { areSameSmallFiles, exists } from "../files/read.ts";
import { sameProperties } from "../merge/properties.ts";
import type { Project } from "../vcs/backend.ts";
import { changeSetOf } from "./changes.ts";
import { type Checkout, openCheckout } from "./checkout.ts";
import { compare, type Comparison, unscheduled } from "./compare.ts";
import type { Work } from "./find.ts";

/** Whether all of the tree's work was applied, and the checkout still has it. In doubt, it has not. */
export async function isApplied(work: Work, appliedTo: Project): Promise<boolean> {
  if (!exists(appliedTo.checkout)) return false;
  const { worktree, root, edited, added, scheduled } = work;
  const paths = [...edited, ...added, ...scheduled];
  const checkout = await openCheckout(worktree, appliedTo, paths).catch(() => undefined);
  if (!checkout || checkout.unresolved.length > 0) return false;

  // Most applied files are simply the same on both sides, which takes no base to tell.
  const { rounds, versioned, folder } = checkout;
  const same = edited.filter((path) => versioned.has(path) && !rounds.last(path)?.from)
    .filter((path) => areSameSmallFiles(at(folder, path), at(root, path)));
  const changeSet = await changeSetOf(work, new Set(same));
  const isAnyLeft = changeSet.leftBehind.some(({ path = "" }) => !work.start.reverted.has(path));
  if (isAnyLeft || changeSet.changes.length + same.length === 0) return false;
  if (!changeSet.changes.every(({ path }) => rounds.last(path))) return false;
  const results = await compare(changeSet, checkout, same);
  return results.every((result) => "change" in result && isHome(checkout, result));
}

function isHome(checkout: Checkout, comparison: Comparison): boolean {
  const { change: { path, work }, held, ours, ownProperties, merged, mergedProperties } =
    comparison;
  // The user's own files may keep a deleted folder on disk. Its content has changes of its own.
  if (work.kind === "absent" && ours.kind === "folder") return true;
  return held === path && !merged.conflict && !mergedProperties.conflict &&
    merged.value.fingerprint === ours.fingerprint &&
    sameProperties(mergedProperties.value, ownProperties) &&
    !unscheduled(checkout, comparison);
}

import { absent, sameContent, sameVersion, type Version } from "../files/version.ts";
import { deliver, type Delivered } from "../merge/across.ts";
import { markersIn } from "../merge/lines.ts";
import type { Change, Conflict } from "./change.ts";
import type { ChangeSet } from "./changes.ts";
import type { Checkout } from "./checkout.ts";
import { Names } from "./names.ts";
import { onBase, type SentFile } from "./sent.ts";

/** What merging one change into the checkout comes to. */
export interface Comparison {
  change: Change;
  /** Where the checkout has the file: at the change's path, or under an earlier name. */
  held: string;
  ours: Version;
  merged: Delivered;
  /** What is to be remembered once it is delivered. */
  sent: SentFile;
}

/** Changes that are to be merged into a checkout, and the folder that has their result. */
export type Incoming = Pick<ChangeSet, "worktree" | "root" | "changes" | "copies" | "isChosen">;

type Compared = Comparison | Conflict;

/** Merges each change with what the checkout has. Writes nothing there. */
export async function compare(
  { root, changes }: Incoming,
  checkout: Checkout,
): Promise<Compared[]> {
  const names = new Names(checkout, root, changes);
  const results: Compared[] = [];
  for (const change of changes) {
    if (names.isClaimed(change.path)) continue;
    const found = await names.find(change);
    results.push("reason" in found ? found : await merge(checkout, found.change, found.held));
  }
  return results;
}

async function merge(checkout: Checkout, change: Change, held: string): Promise<Compared> {
  const { path, from, work: tree, committed: base = change.base } = change;
  const ours = await checkout.versionOf(held);
  const merger = checkout.mergerFor(held);
  const wasRenamed = from !== undefined && checkout.sent.get(path)?.from === from;
  const sentAs = wasRenamed ? path : held;
  const remembered = checkout.sent.get(sentAs);
  if (remembered && !sameContent(ours, tree) && markersIn(ours) > markersIn(tree)) {
    return { path, reason: "it still has the conflict markers of an earlier apply" };
  }

  const earlier = remembered && await onBase(merger, sentAs, remembered, base, from ?? path);
  const sent = earlier?.sent ?? base;
  const revertedTo = earlier && await whereReverted(checkout, held, ours, earlier);
  const merged = await deliver(merger, { base, sent, tree, target: ours }, revertedTo);
  const since = await sinceWhen(checkout, held, ours, merged, earlier);
  const comparison = { change, held, ours, merged, sent: { from, base, sent: tree, since } };

  const lacksNewName = wasRenamed && (held !== path ? !revertedTo : ours.kind === "absent");
  if (!lacksNewName) return comparison;
  if (!sameVersion(sent, tree)) {
    return { path, reason: "changed in the worktree, missing in your checkout" };
  }
  const nothing = absent(ours);
  return {
    ...comparison,
    held: path,
    ours: nothing,
    merged: { ...merged, value: nothing, isChangedSince: true },
  };
}

/** If the file is exactly as it was without the work, and nothing was committed since: what it had got by then. */
async function whereReverted(
  checkout: Checkout,
  path: string,
  ours: Version,
  { base, since }: SentFile,
): Promise<Version | undefined> {
  if (since?.position !== await checkout.position()) return undefined;
  const isAsCommitted = !checkout.pending.has(path) &&
    (checkout.versioned.has(path) || ours.kind === "absent");
  const isAsBefore = [since.target, base.fingerprint].includes(ours.fingerprint);
  return isAsCommitted || isAsBefore ? since.sent : undefined;
}

/** The state to which a revert would take the checkout after this delivery. */
async function sinceWhen(
  checkout: Checkout,
  path: string,
  ours: Version,
  { ancestor, hadSent }: Delivered,
  earlier?: SentFile,
): Promise<SentFile["since"]> {
  const position = await checkout.position();
  const isStillPending = earlier?.since?.position === position ||
    (hadSent && checkout.pending.has(path));
  if (earlier?.since && isStillPending) return { ...earlier.since, position };
  return { position, target: ours.fingerprint, sent: ancestor };
}

/** What has to be scheduled for a path whose content is right already. */
export function unscheduled(
  { versioned }: Checkout,
  { change, ours, merged }: Comparison,
): "added" | "removed" | undefined {
  const { path, base, work, from } = change;
  if (merged.isChangedSince || (merged.conflict && merged.value === ours)) return undefined;
  if (merged.value.kind === "absent") {
    const isOnlyMissing = work.kind === "absent" && ours.kind === "absent" && versioned.has(path);
    return isOnlyMissing ? "removed" : undefined;
  }
  const isNew = work.kind !== "absent" && (base.kind === "absent" || from !== undefined);
  return isNew && ours.kind === merged.value.kind && !versioned.has(path) ? "added" : undefined;
}

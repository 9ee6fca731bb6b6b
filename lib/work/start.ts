// The user's pending changes that a tree started with. They are a part of its base, not its work.
import { covers } from "../files/paths.ts";
import { versionAt } from "../files/version.ts";
import { propertyMerger, sameProperties } from "../merge/properties.ts";
import { versionMerger } from "../merge/versions.ts";
import { scratchIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import type { Change } from "./changes.ts";
import type { Work } from "./find.ts";
import { type Round, Rounds } from "./rounds.ts";

export interface Start {
  rounds: Rounds;
  /** The paths that are still as they came. */
  untouched: Set<string>;
  /** The paths that are as if those changes had never come, as after a stash. `apply` leaves those alone. */
  reverted: Set<string>;
}

export async function startOf(worktree: Worktree, root: string): Promise<Start> {
  const rounds = Rounds.atStart(worktree);
  const start: Start = { rounds, untouched: new Set(), reverted: new Set() };
  if (rounds.paths.length === 0) return start;
  const found = await (await worktree.vcs.delivery()).properties?.(rounds.paths, worktree.at(root));
  for (const path of rounds.paths) {
    const [entry, { fingerprint }] = [rounds.last(path)!, await versionAt(root, path)];
    const isLike = (side: "base" | "work") =>
      fingerprint === entry[side] &&
      (fingerprint === "absent" ||
        sameProperties(found?.get(path) ?? {}, entry.properties?.[side] ?? {}));
    if (isLike("work")) start.untouched.add(path);
    else if (isLike("base")) start.reverted.add(path);
  }
  return start;
}

/** The change as one to the base with the user's edits in it. The base may have moved on since. */
export async function fromStart(
  { worktree, start: { rounds } }: Work,
  change: Change,
): Promise<Change> {
  const { path, base, baseProperties } = change;
  const [content, properties] = [
    (await rounds.versions(path, path)).at(-1),
    rounds.properties(path).at(-1),
  ];
  if (!content || !properties) return change;
  const { merge } = versionMerger(() => scratchIn(worktree.context, worktree.store));
  const merged = await merge(content.base, base, content.work);
  return {
    ...change,
    base: merged.conflict ? base : merged.value,
    baseProperties:
      (await propertyMerger.merge(properties.base, baseProperties, properties.work)).value,
  };
}

/** After an update, the user's edits count from the new base. */
export async function restart(work: Work): Promise<void> {
  const { worktree, root, start: { rounds, untouched } } = work;
  if (rounds.paths.length === 0) return;
  const [tree, delivery] = [worktree.at(root), await worktree.vcs.delivery()];
  const status = await (await worktree.vcs.status()).statusOf(tree);
  const { paths, bases: [snapshot] } = await delivery.changes(tree, status, new Set());
  const [changed, untracked] = [new Set(paths), new Set(status.untracked)];
  const properties = await delivery.properties?.(rounds.paths, tree);
  const renewed: Round[] = [];
  for (const path of rounds.paths) {
    const [now, workProperties] = [await versionAt(root, path), properties?.get(path) ?? {}];
    const isPending = changed.has(path) || covers(untracked, path);
    const base = isPending ? await versionAt(snapshot!.folder, path) : now;
    const baseProperties = isPending ? snapshot!.properties?.get(path) ?? {} : workProperties;
    const change = { path, base, work: now, baseProperties, workProperties };
    const started = await fromStart(work, change);
    renewed.push({
      change: untouched.has(path)
        ? change
        : { ...change, work: started.base, workProperties: started.baseProperties },
    });
  }
  await rounds.record(renewed);
}

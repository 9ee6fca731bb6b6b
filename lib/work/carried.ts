// The edits that went between a tree and the checkout: the user's at its start, and the applied ones.
import { versionAt } from "../files/version.ts";
import { VERBATIM } from "../merge/lines.ts";
import { versionMerger } from "../merge/versions.ts";
import { once } from "../process.ts";
import { scratchIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import type { TreeRequest } from "../vcs/trees.ts";
import type { Work } from "./find.ts";
import { Rounds } from "./rounds.ts";

/**
 * Once the user has committed such an edit, a new base has it too. To the system, whatever the agent
 * did next to those lines is then a conflict. Merged from a version with that edit, it is none.
 */
export function carriedMerger(
  { worktree, root, status, start }: Work,
): TreeRequest["mergeCarried"] {
  const applied = Rounds.applied(worktree);
  const pending = once(async () =>
    await (await worktree.vcs.delivery()).changes(worktree.at(root), status, new Set())
  );
  return async (path, ours, theirs) => {
    const rounds = [
      (await start.rounds.versions(path, path)).slice(-1),
      await applied.versions(path, path),
    ];
    if (rounds.flat().length === 0) return undefined;
    const { merge, edits } = mergerFor(worktree, path);
    let common = await versionAt((await pending()).bases[0]!.folder, path);
    let base = common;
    for (const sides of rounds) {
      const from = base;
      for (const round of sides) {
        // An earlier update may have moved the base, or taken this round in.
        const carried = await merge(round.base, from, round.work);
        if (carried.conflict) continue;
        base = carried.value;
        const { presenceIn, only } = await edits(common, base);
        // An edit that is merely alike may be an earlier state of this one.
        common = await only(presenceIn(theirs).map((presence) => presence === "exact"));
      }
    }
    const { value, conflict } = await merge(common, theirs, ours);
    // A staged or committed version may be older than the common one, and would seem to undo it.
    const onDisk = await versionAt(root, path);
    const isLatest = (await edits(ours, onDisk)).presenceIn(ours).every((one) => one === "exact");
    return !conflict && (isLatest || value.fingerprint === theirs.fingerprint) ? value : undefined;
  };
}

function mergerFor({ context, store, vcs }: Worktree, path: string) {
  return versionMerger(
    () => scratchIn(context, store),
    once(async () => (await (await vcs.delivery()).conversions([path])).get(path) ?? VERBATIM),
  );
}

/** Notes the carried edits that the tree has taken back. Returns what finds the paths where one is there again. */
export async function watchTakenBack({ worktree, root, start }: Work) {
  const watched: { path: string; count(): Promise<number>; before: number }[] = [];
  for (const rounds of [start.rounds, Rounds.applied(worktree)]) {
    for (const [path, entries] of Map.groupBy(rounds.entries, ({ path }) => path)) {
      const { fingerprint } = await versionAt(root, path);
      if (entries.every(({ work }) => work === fingerprint)) continue;
      const { edits } = mergerFor(worktree, path);
      const carried = await rounds.versions(path, rounds.last(path)!.from ?? path);
      for (const { base, work } of rounds === start.rounds ? carried.slice(-1) : carried) {
        const { presenceIn } = await edits(base, work);
        const count = async () =>
          presenceIn(await versionAt(root, path)).filter((one) => one === "base").length;
        watched.push({ path, count, before: await count() });
      }
    }
  }
  return async () => {
    const returned = new Set<string>();
    for (const { path, count, before } of watched) if (await count() < before) returned.add(path);
    return returned;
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

import { dirname } from "@std/path";
import { deleteTree } from "../../files/delete.ts";
import { at, covers, obstacleAbove } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import { absent, versionAt } from "../../files/version.ts";
import { markersIn } from "../../merge/lines.ts";
import { Manifest } from "../../setup/manifest.ts";
import { Worktree } from "../../state/worktree.ts";
import type { Change } from "../../work/change.ts";
import { openCheckout } from "../../work/checkout.ts";
import { joinRenames } from "../../work/renames.ts";
import { rememberSent } from "../../work/sent.ts";
import { carryOut, type Target } from "../journal.ts";
import { leaveUnversioned, planApply } from "../plan/plan.ts";
import { positionOf, savedVersions, updateFolderOf, type UpdateJournal } from "./journal.ts";
import { dropThoseOfTheMove, type LaterEdits, returnLaterEdits, saveAside } from "./later_edits.ts";

type Active = Worktree<"active">;

/** Carries out a saved update. If the backend fails before it has moved anything, the tree is as it was. */
export async function carryOutUpdate(
  worktree: Active,
  target: Target,
  journal: UpdateJournal,
  later: LaterEdits = new Map(),
): Promise<void> {
  const { store, place, record } = worktree;
  const trees = await worktree.vcs.trees();
  const after = savedVersions(worktree, journal, "after");
  try {
    clear(place, [...after.keys(), ...later.keys()]);
    await trees.moveBase(worktree.at(place), {
      destination: journal.destination,
      paths: journal.paths,
      merged: new Map(journal.merged.map((path) => [path, after.get(path)!])),
      bases: savedVersions(worktree, journal, "bases"),
    });
  } catch (error) {
    // If this fails too, the journal stays for the next command.
    await undoUpdate(worktree, target, journal, later).catch(() => {});
    throw error;
  }
  await dropThoseOfTheMove(worktree, later);
  await putBack(worktree, target, journal, "after");
  await new Manifest(worktree, place).renew(journal.setUp);
  rememberSent(store, record.id, journal.sent);
  const clashed = { ...record.clashed };
  for (const path of journal.conflicts) {
    const version = await versionAt(place, path);
    if (version.kind !== "file" || markersIn(version) === 0) clashed[path] = version.fingerprint;
  }
  await end(worktree, journal, later, { base: journal.base, marked: journal.conflicts, clashed });
}

async function undoUpdate(
  worktree: Active,
  target: Target,
  journal: UpdateJournal,
  later: LaterEdits,
): Promise<void> {
  if (await positionOf(worktree, target) !== journal.position) return;
  const { edited, scheduled, unresolved, other } = await (await worktree.vcs.status()).statusOf(
    worktree.at(worktree.place),
  );
  const expected = new Set([
    ...journal.pending,
    ...journal.before.map(([path]) => path),
    ...later.keys(),
  ]);
  const isHalfMoved = [...edited, ...scheduled].some((path) =>
    !covers(expected, path) && !expected.has(path)
  );
  if (isHalfMoved || unresolved.length > 0 || other.some(({ isUnfinished }) => isUnfinished)) {
    return;
  }
  await putBack(worktree, target, journal, "before");
  await end(worktree, journal, later, {});
}

async function end(
  worktree: Active,
  journal: UpdateJournal,
  later: LaterEdits,
  changes: Partial<Active["record"]>,
): Promise<void> {
  await (await worktree.vcs.trees()).afterUpdate?.(worktree.at(worktree.place));
  await returnLaterEdits(worktree, journal, later);
  worktree.update({ ...changes, isUpdating: undefined, checkedAt: undefined, usedAt: Date.now() });
  deleteTree(updateFolderOf(worktree));
}

function clear(root: string, paths: string[]): void {
  for (const path of paths.filter(Boolean).sort().reverse()) {
    if (!obstacleAbove(root, path) && !isFolder(at(root, path))) deleteTree(at(root, path));
  }
}

/** Makes the saved paths be as one side of the journal has them, by an apply of its own. */
async function putBack(
  worktree: Active,
  target: Target,
  journal: UpdateJournal,
  side: "before" | "after",
): Promise<void> {
  const versions = savedVersions(worktree, journal, side);
  if (versions.size === 0) return;
  const { copies } = journal;
  const tree = await openCheckout(worktree, target.project, [
    ...versions.keys(),
    ...copies.flatMap(({ from }) => from ?? []),
  ]);
  const changes = new Map<string, Change>();
  for (const [path, work] of versions) {
    const base = await tree.versionOf(path);
    // Other files may have kept a new folder on disk.
    changes.set(path, {
      path,
      base: base.kind === "folder" && !tree.versioned.has(path) ? absent(base) : base,
      work,
    });
  }
  joinRenames(changes, journal.renames[side]);
  const incoming = {
    worktree,
    root: at(updateFolderOf(worktree), side),
    changes: [...changes.values()],
    copies,
  };
  const plan = await planApply(incoming, tree);
  const versioned = new Set(journal.versioned);
  leaveUnversioned(plan, (path) => versioned.has(path) || tree.versioned.has(path));
  const { schedule } = plan;
  const replaced = new Set(schedule.removed);
  schedule.added = schedule.added.filter((path) => !tree.versioned.has(path) || replaced.has(path));
  schedule.removed.push(...journal.released.filter((path) => tree.versioned.has(path)));
  const saved = await carryOut(target, plan, tree, incoming);
  if (saved) deleteTree(dirname(saved));
  for (const { path } of plan.conflicts) {
    await saveAside(worktree, path, versions.get(path), "does not fit into the new base's folders");
  }
}

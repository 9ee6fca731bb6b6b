import { isAbsolute } from "@std/path";
import { Failure } from "../errors.ts";
import { exists, realPath } from "../files/read.ts";
import { isSamePath, isWithin } from "../platform.ts";
import { asCommand } from "../text.ts";
import { SYSTEMS } from "../vcs/systems.ts";
import { unlockAdvice } from "../work/indispensable.ts";
import { builtInAt } from "./built_in.ts";
import type { Context } from "./context.ts";
import { recover } from "./heal.ts";
import { enqueue } from "./jobs.ts";
import { PLACED } from "./record.ts";
import { moveToTrash } from "./trash.ts";
import { settingsFor } from "./trust.ts";
import { describeWork, needsTree, workIn } from "./work.ts";
import { Worktree } from "./worktree.ts";

export interface Removal {
  /** The event's directory. Inside the tree, it means that the user may not have been asked. */
  cwd?: string;
  session?: string;
  /** Whether somebody reads the notes. */
  attended?: boolean;
  /** Whether the hook vouches for the commands of this project. */
  trusts?(project: string): boolean;
}

/** Moves the tree at that path to the trash. A path that is already gone is success. */
export async function remove(context: Context, path: string, removal: Removal = {}) {
  if (
    Worktree.all(context).some(({ trash }) => exists(trash) && isSamePath(trash, realPath(path)))
  ) return "trashed already";
  const recorded = gate(context, path);
  for (const worktree of recorded) {
    const result = await worktree.locked(() => removeLocked(worktree, removal));
    if (result) return result;
  }
  const isReused = () =>
    gate(context, path).some(({ record }) => !recorded.some((old) => old.record.id === record.id));
  if (exists(path) && !isReused()) {
    throw refusal(context, path, "it is not the tree that wthook made there");
  }
  return "gone";
}

/** The one gate: the real path is strictly inside an allowed root, and wthook has a record of it. */
function gate(context: Context, path: string): Worktree[] {
  if (!isAbsolute(path)) throw refusal(context, path, "it is not an absolute path");
  const [existed, real] = [exists(path), realPath(path)];
  const isInside = context.allowedRoots.some((root) =>
    isWithin(root, real) && !isSamePath(root, real)
  );
  const recorded = isInside
    ? Worktree.all(context).filter(({ record, place }) =>
      PLACED.includes(record.state) && isSamePath(place, real)
    )
    : [];
  if (recorded.length > 0 || !existed || !exists(path)) return recorded;
  if (builtInAt(real)) {
    throw new Failure(
      `kept ${path}, as Claude Code made it and wthook did not`,
      `remove it with \`${asCommand(["git", "worktree", "remove", path])}\``,
    );
  }
  throw refusal(
    context,
    path,
    isInside ? "wthook has no readable record of it" : "it is outside the allowed roots",
  );
}

function refusal({ allowedRoots }: Context, path: string, why: string): Failure {
  return new Failure(
    `refusing to remove ${path}: ${why}`,
    `wthook removes only the worktrees it made in ${
      allowedRoots.join(", ")
    }; see \`wthook list --all\``,
  );
}

async function removeLocked(worktree: Worktree, { cwd, session, attended, trusts }: Removal) {
  const { context, store, place } = worktree;
  await recover(worktree);
  const { record } = worktree;
  if (record.state !== "active") return undefined;
  const isInPlace = worktree.isInPlace;
  if (!isInPlace && exists(place)) return undefined;

  if (isInPlace && worktree.repository.registry?.lockedByUser(worktree.at(place))) {
    throw new Failure(`${place} is locked`, "run `git worktree unlock` on it, then retry");
  }
  const nobodyWasAsked = !SYSTEMS[record.project.vcs].knownToClient && cwd !== undefined &&
    isWithin(place, realPath(cwd));
  const work = isInPlace && nobodyWasAsked ? await workIn(worktree, place) : undefined;
  const mayHoldLocks = isInPlace && worktree.repository.unlockCommand &&
    (attended || work?.other.length);
  const locks = mayHoldLocks
    ? await worktree.repository.survey(worktree.at(place)).then(({ locks }) => locks, () => [])
    : [];
  if (work && needsTree(work)) {
    worktree.save({ refusal: { session, work: describeWork(work) }, usedAt: Date.now() });
    enqueue(context, store, {});
    throw new Failure(
      `kept ${place}, as it holds work (${work.doubt ?? describeWork(work)})`,
      "`wthook apply` takes the work, and `wthook remove` moves the tree to the trash",
      unlockAdvice(worktree, place, locks),
    );
  }
  if (trusts?.(record.project.path)) {
    // Unreadable settings vouch for nothing, and must not stop a removal.
    const found = await settingsFor(context, record.project, { vouchedFor: true }).catch(() =>
      undefined
    );
    worktree.record = { ...record, vouchedFor: found?.vouchedFor };
  }
  await moveToTrash(worktree);
  const unlock = unlockAdvice(worktree, worktree.trash, locks);
  if (unlock) context.system.note(unlock);
  enqueue(context, store, {});
  return isInPlace ? "trashed" : "gone";
}

import { dirname, isAbsolute } from "@std/path";
import { Failure } from "../../errors.ts";
import { exists, realPath } from "../../files/read.ts";
import { mayWrite } from "../../files/write.ts";
import { isSamePath, isWithin, withSlashes } from "../../platform_paths.ts";
import { settingsFor } from "../../setup/trust.ts";
import { builtInAt } from "../../state/built_in.ts";
import type { Context } from "../../state/context.ts";
import { enqueue } from "../../state/jobs.ts";
import { PLACED } from "../../state/record.ts";
import { describeWork, needsTree } from "../../state/summary.ts";
import { Worktree } from "../../state/worktree.ts";
import { asCommand, SECOND } from "../../text.ts";
import { isAmongTrees } from "../../vcs/include_list.ts";
import { unlockAdvice } from "../../work/indispensable.ts";
import { summaryOf } from "../../work/summary.ts";
import { undoOrComplete } from "../recover.ts";
import { moveToTrashOnceFree } from "./trash.ts";

export interface Removal {
  /** The event's directory. Inside the tree, it means that the user may not have been asked. */
  cwd?: string;
  session?: string;
  /** Whether somebody reads the notes. */
  attended?: boolean;
  /** Whether the hook vouches for the commands of this project. */
  trusts?(project: string): Promise<boolean>;
}

/** Moves the tree at that path to the trash. A path that is already gone is success. */
export async function remove(context: Context, path: string, removal: Removal = {}) {
  if (
    Worktree.all(context).some(({ trash }) => exists(trash) && isSamePath(trash, realPath(path)))
  ) return "trashed already";
  const recorded = gate(context, path);
  for (const worktree of recorded) {
    const result = await worktree.locked((current) => removeLocked(current, removal));
    if (result) return result;
  }
  const isReused = () =>
    gate(context, path).some(({ record }) => !recorded.some((old) => old.record.id === record.id));
  if (exists(path) && !isReused()) {
    throw refusal(path, "it is not the tree that wthook made there");
  }
  return "gone";
}

/** The one gate: the real path is strictly inside the grant, and wthook has a record of it. */
function gate(context: Context, path: string): Worktree[] {
  if (!isAbsolute(path)) throw refusal(path, "it is not an absolute path");
  const existed = exists(path);
  const real = realPath(path);
  const isInside = mayWrite(dirname(real));
  const recorded = isInside
    ? Worktree.all(context).filter((worktree) =>
      worktree.is(...PLACED) && isSamePath(worktree.place, real)
    )
    : [];
  if (recorded.length > 0 || !existed || !exists(path)) return recorded;
  const builtIn = builtInAt(real);
  if (builtIn) {
    const command = asCommand([builtIn.project.vcs, "worktree", "remove", path]);
    throw new Failure(
      `kept ${path}, as Claude Code made it and wthook did not`,
      `remove it with \`${command}\``,
    );
  }
  throw refusal(
    path,
    isInside || isAmongTrees(withSlashes(real))
      ? "wthook has no readable record of it"
      : "it is outside the allowed roots",
  );
}

function refusal(path: string, why: string): Failure {
  return new Failure(
    `refusing to remove ${path}: ${why}`,
    "wthook removes only the worktrees that it made; see `wthook list --all`",
  );
}

async function removeLocked(found: Worktree, { cwd, session, attended, trusts }: Removal) {
  const worktree = await undoOrComplete(found);
  if (!worktree?.is("active")) return undefined;
  const { context, record, vcs, place, isInPlace } = worktree;
  if (!isInPlace && exists(place)) return undefined;
  const unlock = isInPlace && vcs.unlockTreeCommand?.(worktree.at(place));
  if (unlock) throw new Failure(`${place} is locked`, `run \`${unlock}\` on it, then retry`);

  const nobodyWasAsked = !vcs.knownToClient && cwd !== undefined && isWithin(place, realPath(cwd));
  const work = isInPlace && nobodyWasAsked ? await summaryOf(worktree, place) : undefined;
  const locks = isInPlace && vcs.unlockFilesCommand && (attended || work?.other.length)
    ? await (await vcs.status()).statusOf(worktree.at(place)).then(({ locks }) => locks, () => [])
    : [];
  if (work && needsTree(work)) {
    worktree.update({
      refusal: { session, work: describeWork(work) },
      usedAt: Date.now(),
      heldWork: true,
    });
    enqueue(worktree);
    throw new Failure(
      `kept ${place}, as it holds work (${work.doubt ?? describeWork(work)})`,
      "`wthook apply` takes the work, and `wthook remove` moves the tree to the trash",
      unlockAdvice(worktree, place, locks),
    );
  }
  if (await trusts?.(record.project.path)) {
    // Unreadable settings vouch for nothing, and must not stop a removal.
    const vouching = settingsFor(context, record.project, { vouchedFor: true });
    record.vouchedFor = await vouching.then(({ vouchedFor }) => vouchedFor, () => undefined);
  }
  // The background has more patience.
  const moved = await moveToTrashOnceFree(worktree, Date.now() + SECOND);
  enqueue(moved);
  if (moved.record.state === "active") {
    const cause = `another program is using ${place}, so it goes to the trash once it is free`;
    if (attended) throw new Failure(cause, "close that program, then run `wthook gc`");
    context.system.note(cause);
    return "in use";
  }
  const advice = unlockAdvice(worktree, moved.trash, locks);
  if (advice) context.system.note(advice);
  return isInPlace ? "trashed" : "gone";
}

// Setting up a tree that an agent has had.
import { Failure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { at, obstacleAbove, parentOf } from "../files/paths.ts";
import { infoOf } from "../files/read.ts";
import type { PrepareStep } from "../project/schema.ts";
import { CommandFailure } from "../setup/commands.ts";
import { fenceIn } from "../setup/fence.ts";
import { fillTree } from "../setup/fill.ts";
import { findCandidates } from "../setup/includes.ts";
import { laterTest } from "../setup/links.ts";
import { Manifest } from "../setup/manifest.ts";
import { asSetUp, bringOutputsBack, failedStepOf, runOnCreate } from "../setup/set_up.ts";
import { refreshEnvironment } from "../setup/shell_environment.ts";
import { settingsFor, settingsOf, UNAPPROVED_NOTE } from "../setup/trust.ts";
import { Worktree } from "../state/worktree.ts";
import { findWork } from "../work/find.ts";

type Active = Worktree<"active">;

/** A new base may have another lock file. */
export async function prepareAnew(worktree: Active, hasMoved = true): Promise<void> {
  fenceIn(worktree);
  await bringOutputsBack(worktree);
  const { prepare, onCreate } = (await settingsOf(worktree)).settings;
  // In a tree from before the steps, their outputs may be links to the user's own.
  if (prepare.length === 0 || !worktree.record.preparedAs) return;
  const hasRun = await prepareIfOutdated(worktree, prepare);
  if (onCreate.length > 0 && (hasRun || hasMoved)) {
    // It may make a database or take a port, and so is not safe to repeat.
    worktree.context.system.note(
      "onCreate was not run again: if it generates code, run it by hand",
    );
  }
}

/** Gives the tree all of its set-up that it lacks. Says whether there was anything to do. */
export async function completeSetUp(
  worktree: Active,
  occasion: { session?: string; vouchedFor?: true; isFresh?: boolean } = {},
): Promise<boolean> {
  const { context, record, place } = worktree;
  const { settings, sources, layer, vouchedFor, unapproved } = await settingsFor(
    context,
    record.project,
    { ...record, ...occasion },
  );
  if (unapproved) {
    throw new Failure(
      `the commands in ${layer.file} are not approved`,
      "read them, then run `wthook trust`",
    );
  }
  worktree.update({ vouchedFor });
  await refreshEnvironment(worktree);
  await bringOutputsBack(worktree);
  const candidates = await findCandidates(context, record.project, record);
  const included = await fillTree(worktree, place, candidates, {
    symlinkDirectories: [],
    prepare: settings.prepare,
  });
  const manifest = new Manifest(worktree, place);
  await manifest.noteIncluded(included);

  const { includedDigest } = await import("../setup/prepare/key.ts");
  worktree.record.includedAs ??= await includedDigest(worktree, [...manifest.included]);
  const hasPrepared = settings.prepare.length > 0 &&
    await prepareIfOutdated(worktree, settings.prepare, occasion.isFresh);
  const wasSkipped = record.setupSkipped && sources.onCreate === layer.file;
  const runsOnCreate = settings.onCreate.length > 0 && (record.awaitsOnCreate || wasSkipped);
  if (runsOnCreate) {
    await asSetUp(worktree, () => runOnCreate(worktree, settings.onCreate, occasion.session));
  }
  const notes = record.notes.filter((note) => note !== UNAPPROVED_NOTE);
  worktree.update({ setupSkipped: false, awaitsOnCreate: undefined, failedStep: undefined, notes });
  return included.length > 0 || hasPrepared || !!runsOnCreate;
}

/** With `isFresh`, no agent has had the tree yet, so what it builds is saved. */
async function prepareIfOutdated(
  worktree: Active,
  steps: PrepareStep[],
  isFresh = false,
): Promise<boolean> {
  const { isOutdated, prepareAgain } = await import("../setup/prepare/again.ts");
  if (!worktree.record.failedStep && !await isOutdated(worktree, steps)) return false;
  await ensureOutputsCanGo(worktree, steps);
  try {
    await asSetUp(worktree, () => prepareAgain(worktree, steps, { isInUse: !isFresh }));
  } catch (error) {
    if (error instanceof CommandFailure) worktree.update({ failedStep: failedStepOf(error) });
    throw error;
  }
  worktree.update({ failedStep: undefined });
  return true;
}

async function ensureOutputsCanGo(worktree: Active, steps: PrepareStep[]): Promise<void> {
  const { place } = worktree;
  const { nested, manifest } = await findWork(worktree, place, "before deletion");
  const isOutput = laterTest(steps);
  const marker = nested.find((marker) => isOutput(marker, false));
  if (marker) {
    throw new Failure(
      `new outputs would replace the repository in ${parentOf(marker)}`,
      "move it out of them",
    );
  }
  // A step would write through such a link into the user's own.
  for (const path of manifest.included) {
    if (isOutput(path, true) && infoOf(at(place, path))?.isSymlink && !obstacleAbove(place, path)) {
      deleteTree(at(place, path));
    }
  }
}

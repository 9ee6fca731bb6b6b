import { asFailure, Failure } from "../errors.ts";
import { namesIn } from "../files/read.ts";
import { moveTree } from "../files/write.ts";
import { checkRootSuits } from "../project/locate.ts";
import { filledIn } from "../setup/environment.ts";
import { fenceIn } from "../setup/fence.ts";
import { fillTree, givenTest } from "../setup/fill.ts";
import { type Candidates, findCandidates } from "../setup/includes.ts";
import { laterTest } from "../setup/links.ts";
import { setUp } from "../setup/set_up.ts";
import { writeShellList } from "../setup/shell_environment.ts";
import { builtInTrees } from "../state/built_in.ts";
import { type Context, withNotesTo } from "../state/context.ts";
import { enqueue, type Job } from "../state/jobs.ts";
import { findByName } from "../state/lookup.ts";
import { checkName, projectFolderOf } from "../state/names.ts";
import { needsTree } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { randomId } from "../text.ts";
import { Making, obtain, type Obtained } from "./obtain.ts";
import { clearPlace, withName } from "./place.ts";
import { choosePlacement } from "./placement.ts";
import { noteDemand, runningCreates } from "./pool.ts";
import { recover } from "./recover.ts";
import { abandon } from "./removal/delete.ts";
import { moveToTrashOnceFree } from "./removal/trash.ts";
import type { CreateRequest } from "./request.ts";

/** Makes the worktree, or reopens the one of that name. Returns its path. */
export async function create(context: Context, request: CreateRequest): Promise<string> {
  const { name, project } = request;
  checkName(name);
  checkRootSuits(context.stores[0].root, project, context.machine);
  return await withName(context, project, name, async (namesakes) => {
    for (const namesake of namesakes) {
      const path = await namesake.locked(async (found) => {
        const isUnwanted = found.is("active") && found.record.awaitsTrash;
        const worktree = await recover(
          isUnwanted ? await moveToTrashOnceFree(found, Date.now()) : found,
        );
        // Loaded late, like all that a plain create does without.
        return worktree?.is("active") &&
          await (await import("./reopen.ts")).reopen(worktree, request);
      });
      if (path) return path;
    }
    const builtIn = builtInTrees(project).find((tree) => tree.name === name);
    if (!builtIn) return await createNew(context, request);
    context.system.note(`${name} is a worktree that Claude Code made, and is reopened where it is`);
    return builtIn.path;
  });
}

async function createNew(outer: Context, request: CreateRequest): Promise<string> {
  const notes: string[] = [];
  const context = withNotesTo(outer, (text) => notes.push(text));
  const { name, project } = request;
  if (project.members) (await import("./loose_files.ts")).checkLooseFiles(context, project);
  const placement = await choosePlacement(context, project);
  clearPlace(
    context.stores[0].placeOf({
      ...placement,
      name,
      project,
      projectFolder: await projectFolderOf(project.path),
    }),
  );
  noteTrashedNamesake(context, request);

  // Searched for while the tree is built.
  const candidates = findCandidates(context, project, placement);
  const searched = candidates.catch(() => {});
  const making = new Making(context, request, placement);
  try {
    const obtained = await obtain(making);
    await fill(obtained, request, await candidates);
    return await publish(obtained, request, notes);
  } catch (error) {
    await making.abandon();
    if (namesIn(context.stores[0].path("jobs")).length > 0) context.wantsBackground(true);
    throw error;
  } finally {
    making.release();
    await searched;
  }
}

function noteTrashedNamesake(context: Context, { name, project }: CreateRequest): void {
  const trashed = findByName(context, project, name, ["trashed"]);
  if (trashed?.is("trashed") && needsTree(trashed.record.work)) {
    context.system.note(
      `an earlier ${name} is in the trash with work: \`wthook restore ${name}\` brings it back`,
    );
  }
}

/** Gives the checkout all else that the tree needs, and puts it in its place. */
async function fill(
  { worktree, plan, settings, spareBuiltAt }: Obtained,
  request: CreateRequest,
  candidates: Candidates,
): Promise<void> {
  const { context, context: { system }, stage, place } = worktree;
  const { symlinkDirectories, session, force } = request;
  if (settings.withChanges) {
    system.progress("bringing your changes");
    const comesLater = laterTest(settings.prepare, symlinkDirectories);
    await request.bringChanges?.(
      worktree,
      request.caller,
      givenTest(context, candidates, comesLater),
    );
  }
  // Secrets are copied while the tree is still in wthook's private folder.
  system.progress("copying included files");
  const included = await fillTree(worktree, stage, candidates, {
    symlinkDirectories,
    prepare: settings.prepare,
    builtAt: spareBuiltAt,
  });

  await (await worktree.vcs.trees()).beforeMove?.(worktree.at(stage), place);
  worktree.update({ movingIntoPlace: true, env: filledIn(settings.env, worktree.record) });
  moveTree(stage, place);
  const finalBase = await plan.finish?.(worktree.at(place), stage);
  if (finalBase) worktree.record.base = finalBase;
  fenceIn(worktree);
  await setUp(worktree, settings, { patterns: candidates.listed, included }, { session, force });
}

/** Records the tree as active, and leaves the rest to the background. Returns its path. */
async function publish(
  { worktree, plan, settings, foundSpare, wasSlow }: Obtained,
  request: CreateRequest,
  notes: string[],
): Promise<string> {
  const { context, place, record: { failedStep, preparedAs } } = worktree;
  if (request.isRehearsal) {
    if (failedStep) {
      throw new Failure(
        failedStep.cause,
        "fix the command, or change it in wthook.json",
        failedStep.output,
      );
    }
    await noteDemand(context, request.project, { outputs: preparedAs });
    await abandon(worktree);
    return place;
  }
  context.system.signal?.throwIfAborted();
  const active = worktree.become({
    ...worktree.record,
    state: "active",
    usedAt: Date.now(),
    notes,
  });
  await writeShellList(active).catch((error) =>
    context.system.note(`the agent's shell may lack its variables: ${asFailure(error).message}`)
  );

  const { record } = active;
  const jobs: Job[] = settings.notify.length > 0 ? [{ kind: "announce", record }] : [];
  if (wasSlow) jobs.push({ kind: "settle", id: record.id });
  const sparesPay = settings.spares ??
    (foundSpare || wasSlow || worktree.outputs.length + worktree.exposedOutputs.length > 0);
  if (plan.allowsSpares && sparesPay) jobs.push(warmingAfter(worktree, request, settings.spares));
  if (jobs.length > 0 || worktree.store.isSweepDue()) enqueue(worktree, ...jobs);
  // The last create of a burst starts the background for all.
  if (settings.notify.length === 0 && runningCreates(context) > 0) context.wantsBackground(false);
  return place;
}

function warmingAfter(
  { record, place }: Worktree<"creating">,
  request: CreateRequest,
  count?: number,
): Job {
  const { project, baseRef, sparsePaths, symlinkDirectories } = request;
  // The spares should not follow a tree that has left the usual line.
  const outputs = record.untrusted || record.failedStep || request.revision !== undefined
    ? undefined
    : record.preparedAs;
  const demand = { count, sample: place, askedAt: performance.timeOrigin, outputs };
  return {
    kind: "warm",
    project,
    baseRef,
    sparsePaths,
    symlinkDirectories,
    storedInRepository: record.storedInRepository,
    ...demand,
  };
}

/** Makes a tree as far as `prepare`, which fills the cache, and deletes it again. */
export async function rehearse(
  context: Context,
  request: Omit<CreateRequest, "name">,
): Promise<void> {
  const overrides = { branch: "", spares: 0, withChanges: false, onCreate: [] };
  await create(context, { ...request, name: `warm-${randomId()}`, overrides, isRehearsal: true });
}

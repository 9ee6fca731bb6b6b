import { type Lock, lock } from "../files/lock.ts";
import { namesIn } from "../files/read.ts";
import { moveTree } from "../files/write.ts";
import { together } from "../process.ts";
import type { Settings } from "../project/effective.ts";
import { checkRootSuits } from "../project/locate.ts";
import { fenceIn } from "../setup/fence.ts";
import { fillTree, givenTest } from "../setup/fill.ts";
import { findCandidates } from "../setup/includes.ts";
import { laterTest } from "../setup/links.ts";
import { setUp } from "../setup/set_up.ts";
import { settingsFor } from "../setup/trust.ts";
import { builtInTrees } from "../state/built_in.ts";
import { type Context, withNotesTo } from "../state/context.ts";
import { enqueue, type Job } from "../state/jobs.ts";
import { findByName } from "../state/lookup.ts";
import { checkName } from "../state/names.ts";
import { needsTree } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { randomId } from "../text.ts";
import { requestNumberIn, type Trees } from "../vcs/trees.ts";
import { clearPlace, saveWithSlot, withName } from "./place.ts";
import { choosePlacement } from "./placement.ts";
import { noteDemand, runningCreates, SLOW_CREATE_MS } from "./pool.ts";
import { recover } from "./recover.ts";
import { abandon } from "./removal/delete.ts";
import { moveToTrashOnceFree } from "./removal/trash.ts";
import { type CreateRequest, withSettings } from "./request.ts";
import { claimSpare } from "./spares.ts";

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
  const { system, stores: [store] } = context;
  const { name, project, session, client, transcript, startedIn, symlinkDirectories } = request;
  if (project.members) (await import("./loose_files.ts")).checkLooseFiles(context, project);
  const placement = await choosePlacement(context, project);
  const blank = await Worktree.blank(context, project, context.newIds.shift(), placement);
  const place = store.placeOf({ ...blank.record, name });
  clearPlace(place);

  const trashed = findByName(context, project, name, ["trashed"]);
  if (trashed?.is("trashed") && needsTree(trashed.record.work)) {
    system.note(
      `an earlier ${name} is in the trash with work: \`wthook restore ${name}\` brings it back`,
    );
  }

  system.progress("finding the base");
  const trees = await blank.vcs.trees();
  // Searched for while the tree is built.
  const candidates = findCandidates(context, project, placement);
  const searched = candidates.catch(() => {});
  let worktree: Worktree<"creating"> | undefined;
  let held: Lock | undefined;
  try {
    const begin = ({ record }: Worktree) =>
      saveWithSlot(blank, {
        ...record,
        name,
        notes,
        transcript,
        startedIn,
        inCheckout: placement.inCheckout,
        madeIn: request.caller,
        state: "creating",
        slot: 0,
        createdAt: Date.now(),
        usedAt: Date.now(),
        sessions: session ? [session] : [],
        clients: client ? [client] : [],
      });
    const wished = await settingsBeforeBase(context, request);
    const claim = wished.spares === 0 ? undefined : await claimSpare(context, project, begin);
    [worktree, held] = [claim?.worktree, claim?.held];
    // The spare is checked while the base is being found.
    const [isUntouched, { plan, settings, trust }] = await together([
      worktree &&
      trees.isUntouched(worktree.at(worktree.stage), request.sparsePaths).catch(() => false),
      planFor(context, trees, request, wished),
    ]).catch((error) => {
      // A mistyped base is no reason to lose the spare.
      claim?.worktree.become(claim.spare);
      worktree = undefined;
      throw error;
    });

    system.progress("checking out");
    const planned = (one: Worktree<"creating">) => {
      Object.assign(one.record, trust, { base: plan.base });
      return one.at(one.stage);
    };
    const isFit = claim && claim.spare.storedInRepository === placement.storedInRepository &&
      isUntouched && plan.allowsSpares &&
      await plan.adopt(planned(claim.worktree), claim.spare.stamp).catch(() => false);
    const started = performance.now();
    if (!worktree || !isFit) {
      system.signal?.throwIfAborted();
      worktree?.become({ ...worktree.record, state: "deleting" });
      held?.release();
      [worktree, held] = [undefined, undefined];
      held = await lock(blank.lockFile, system);
      worktree = await begin(blank);
      await plan.build(planned(worktree));
    }
    const wasSlow = performance.now() - started > SLOW_CREATE_MS;

    if (settings.withChanges) {
      system.progress("bringing your changes");
      const comesLater = laterTest(settings.prepare, symlinkDirectories);
      await request.bringChanges?.(
        worktree,
        request.caller,
        givenTest(context, await candidates, comesLater),
      );
    }
    // Secrets are copied while the tree is still in wthook's private folder.
    system.progress("copying included files");
    const builtAt = isFit ? claim.spare.createdAt : undefined;
    const filling = { symlinkDirectories, prepare: settings.prepare, builtAt };
    const included = await fillTree(worktree, await candidates, filling);
    await trees.beforeMove?.(worktree.at(worktree.stage), place);
    worktree.update({ movingIntoPlace: true });
    moveTree(worktree.stage, place);
    const finalBase = await plan.finish?.(worktree.at(place), worktree.stage);
    if (finalBase) worktree.record.base = finalBase;
    fenceIn(worktree);
    await setUp(worktree, settings, { patterns: (await candidates).listed, included }, session);
    if (request.isRehearsal) {
      await noteDemand(context, project, { outputs: worktree.record.preparedAs });
      return await abandon(worktree).then(() => place);
    }
    system.signal?.throwIfAborted();
    worktree.record.usedAt = Date.now();
    const { record } = worktree.become({ ...worktree.record, state: "active", notes });

    const jobs: Job[] = settings.notify.length > 0 ? [{ kind: "announce", record }] : [];
    if (wasSlow) jobs.push({ kind: "settle", id: record.id });
    const pays = settings.spares ?? (claim || wasSlow || worktree.outputs.length > 0);
    if (plan.allowsSpares && pays) {
      jobs.push(warmingAfter(worktree, request, settings.spares));
    }
    enqueue(worktree, ...jobs);
    // The last create of a burst starts the background for all.
    if (settings.notify.length === 0 && runningCreates(context) > 0) context.wantsBackground(false);
    return place;
  } catch (error) {
    if (worktree) await abandon(worktree);
    if (namesIn(store.path("jobs")).length > 0) context.wantsBackground(true);
    throw error;
  } finally {
    held?.release();
    await searched;
  }
}

/** The settings as they are before the base is known. */
async function settingsBeforeBase(
  context: Context,
  { name, project, trustProject, overrides }: CreateRequest,
): Promise<Settings> {
  const { settings } = await settingsFor(context, project, {
    name,
    vouchedFor: trustProject || undefined,
  });
  return {
    ...settings,
    ...overrides,
    ...requestNumberIn(name) && { withChanges: false, base: undefined },
  };
}

/** The settings choose the base, and the base decides whose commands may run. */
async function planFor(context: Context, trees: Trees, request: CreateRequest, wished: Settings) {
  const { name, project, overrides } = request;
  const subject = { name, vouchedFor: request.trustProject || undefined };
  const isCrowded = () => runningCreates(context) >= navigator.hardwareConcurrency;
  const branch = wished.branch.replaceAll("{name}", name.replaceAll("/", "+")) || undefined;
  const plan = await trees.plan({ ...withSettings(request, wished), branch, isCrowded });
  const untrusted = plan.isUntrusted;
  const { settings, vouchedFor, unapproved, remarks } = await settingsFor(context, project, {
    ...subject,
    untrusted,
  });
  remarks.forEach(context.system.note);
  return {
    plan,
    settings: { ...settings, ...overrides, withChanges: wished.withChanges },
    trust: { untrusted, vouchedFor, setupSkipped: unapproved },
  };
}

function warmingAfter(
  { record, place }: Worktree<"creating">,
  request: CreateRequest,
  count?: number,
): Job {
  const { project, baseRef, sparsePaths, symlinkDirectories } = request;
  // The spares should not follow a tree that has left the usual line.
  const outputs = record.untrusted || request.revision !== undefined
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

import { holding, lock } from "../files/lock.ts";
import { moveTree } from "../files/write.ts";
import { isWithin } from "../platform.ts";
import { personal } from "../settings/layers.ts";
import { fillTree } from "../setup/fill.ts";
import { type Candidates, findCandidates } from "../setup/includes.ts";
import type { Plan } from "../vcs/backend.ts";
import { builtInTrees } from "./built_in.ts";
import { type Context, repositoryOf, unstoppable, withNotesTo } from "./context.ts";
import { dispose } from "./dispose.ts";
import { heal } from "./heal.ts";
import { findByName } from "./inventory.ts";
import { enqueue } from "./jobs.ts";
import { checkRootSuits } from "./locate.ts";
import { checkName, projectFolderOf } from "./names.ts";
import { type Order, requestFor, type TreeSettings } from "./order.ts";
import { clearPlace, hideFromProject, withName } from "./place.ts";
import type { TreeRecord } from "./record.ts";
import { reopen } from "./reopen.ts";
import { setUp } from "./setup.ts";
import { saveWithSlot } from "./slots.ts";
import { claimSpare, SLOW_CREATE_MS, sparesAfter } from "./spares.ts";
import { settingsFor, UNAPPROVED_NOTE } from "./trust.ts";
import { needsTree } from "./work.ts";
import { Worktree } from "./worktree.ts";

/** Makes the worktree, or reopens the one of that name. Returns its path. */
export async function create(context: Context, order: Order): Promise<string> {
  const { name, origin: { project } } = order;
  checkName(name);
  checkRootSuits(context.stores[0].root, project, personal(context.machine, "root").file);
  return await withName(context, project, name, async (namesakes) => {
    for (const worktree of namesakes) {
      const path = await worktree.locked(async () => {
        await heal(worktree);
        return worktree.record.state === "active" ? await reopen(worktree, order) : undefined;
      });
      if (path) return path;
    }
    const builtIn = builtInTrees(project).find((tree) => tree.name === name);
    if (!builtIn) return await createNew(context, order);
    context.system.note(`${name} is a worktree that Claude Code made, and is reopened where it is`);
    return builtIn.path;
  });
}

async function createNew(outer: Context, order: Order): Promise<string> {
  const notes: string[] = [];
  const context = withNotesTo(outer, (text) => notes.push(text));
  const { name, origin: { project } } = order;
  const [store] = context.stores;
  const repository = repositoryOf(context, store, project);
  const projectFolder = await projectFolderOf(project.path);
  const place = store.placeOf({ projectFolder, name });
  const vouchedFor = order.trustProject || undefined;
  const { settings: { branch } } = await settingsFor(context, project, { name, vouchedFor });
  clearPlace(place);
  const trashed = findByName(context, project, name, ["trashed"])?.record.work;
  if (trashed && needsTree(trashed)) {
    context.system.note(
      `an earlier ${name} is in the trash with work: \`wthook restore ${name}\` brings it back`,
    );
  }
  await repository.registry?.vacate(place);
  if (isWithin(project.path, store.root)) hideFromProject(store.root);

  // Searched for while the tree is built.
  const candidates = findCandidates(context, project, repository);
  const searched = candidates.catch(() => {});
  try {
    context.system.progress("finding the base");
    const plan = await repository.plan(requestFor(order, branch));
    const untrusted = plan.isUntrusted;
    const found = await settingsFor(context, project, { name, untrusted, vouchedFor });
    for (const text of notesOn(found, untrusted)) context.system.note(text);
    const identity: Partial<TreeRecord> = {
      state: "creating",
      name,
      project,
      base: plan.base,
      branch: plan.branch,
      untrusted,
      notes,
      createdAt: Date.now(),
      usedAt: Date.now(),
      stamp: undefined,
      vouchedFor: found.vouchedFor,
      setupSkipped: found.unapproved,
      sessions: order.session ? [order.session] : [],
      clients: order.client ? [order.client] : [],
    };
    const making = { order, plan, candidates, identity, settings: found.settings };

    const spare = plan.allowsSpares && found.settings.spares !== 0 &&
      await claimSpare(context, project);
    if (spare && await holding(spare.lock, () => make(spare.worktree, making))) return place;
    const worktree = Worktree.blank(context, project, projectFolder, "creating");
    await holding(
      await lock(worktree.lockFile, context.system),
      () => make(worktree, making, !!spare),
    );
    return place;
  } finally {
    await searched;
  }
}

interface Making {
  order: Order;
  plan: Plan;
  candidates: Promise<Candidates>;
  identity: Partial<TreeRecord>;
  settings: TreeSettings["settings"];
}

/** Takes a spare or a blank all the way to an active tree, or undoes it. False for an unfit spare. */
async function make(worktree: Worktree, making: Making, hadSpare = false): Promise<boolean> {
  const { context, store, repository, record: { stamp, createdAt: builtAt } } = worktree;
  const { order, plan, settings } = making;
  const { system } = context;
  let buildMs = 0;
  try {
    await saveWithSlot(worktree, making.identity);
    const [staged, placed] = [worktree.at(worktree.stage), worktree.at(worktree.place)];
    system.progress("checking out");
    if (stamp === undefined) {
      const started = performance.now();
      await plan.build(staged);
      buildMs = performance.now() - started;
    } else if (!await plan.adopt(staged, stamp).catch(() => false)) {
      system.signal?.throwIfAborted();
      worktree.save({ state: "deleting", branch: undefined });
      return false;
    }

    // Secrets are copied while the tree is still in wthook's private folder.
    system.progress("copying included files");
    const candidates = await making.candidates;
    const included = await fillTree(context, repository, staged, {
      candidates,
      symlinkDirectories: order.symlinkDirectories,
      place: placed.path,
      builtAt: stamp === undefined ? undefined : builtAt,
    });
    worktree.save({ landing: true });
    await moveTree(staged.path, placed.path);
    await repository.registry?.follow(placed, staged.path);
    worktree.record = { ...worktree.record, ...await plan.open(placed) };
    await setUp(
      worktree,
      settings.onCreate,
      { patterns: candidates.listed, included },
      order.session,
    );
    await repository.registry?.unpin(placed);
    system.signal?.throwIfAborted();
    worktree.save({ state: "active", landing: undefined, usedAt: Date.now() });
  } catch (error) {
    await undo(worktree);
    throw error;
  }
  enqueue(context, store, {
    announce: settings.notify.length > 0 ? worktree.record : undefined,
    settle: buildMs > SLOW_CREATE_MS ? worktree.record.id : undefined,
    warm: plan.allowsSpares
      ? sparesAfter(worktree, order, settings.spares, hadSpare || stamp !== undefined, buildMs)
      : undefined,
  });
  return true;
}

async function undo({ context, store, record }: Worktree): Promise<void> {
  try {
    await dispose(new Worktree(unstoppable(context), store, record));
  } catch {
    // The first error is the one to report. The record is still there for the next sweep.
    enqueue(context, store, {});
  }
}

function notesOn({ layer, unapproved, settings }: TreeSettings, untrusted?: boolean): string[] {
  return [
    ...layer.refused.map((key) => `"${key}" in ${layer.file} is ignored: a project may not set it`),
    ...unapproved ? [UNAPPROVED_NOTE] : [],
    ...untrusted && settings.onCreate.length === 0
      ? ["this is a pull request's code: onCreate and onRemove run only if a pr-* rule sets them"]
      : [],
  ];
}

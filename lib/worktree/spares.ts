import { holding, type Lock, lock } from "../files/lock.ts";
import { METADATA_FOLDERS } from "../files/paths.ts";
import { isFolder } from "../files/read.ts";
import { ownBytes } from "../files/walk.ts";
import { DAY } from "../text.ts";
import type { Project } from "../vcs/backend.ts";
import { type Context, exclusive, repositoryOf, unstoppable } from "./context.ts";
import { dispose } from "./dispose.ts";
import type { SpareOrder } from "./jobs.ts";
import { projectFolderOf } from "./names.ts";
import type { Order } from "./order.ts";
import { settingsFor } from "./trust.ts";
import { Worktree } from "./worktree.ts";

/** A project gets a spare by itself only if a checkout is slower than this, and not too large. */
export const SLOW_CREATE_MS = 250;
const LARGEST_TREE_BYTES = 2 * 1024 ** 3;

export const SPARE_LIFE_MS = 7 * DAY;

function sparesOf(context: Context, project: Project): Worktree[] {
  return Worktree.all(context, project)
    .filter(({ store, record }) => store === context.stores[0] && record.state === "spare");
}

/** The most spares that any setting or rule asks for. */
export async function sparesWanted(context: Context, project: Project): Promise<number> {
  const { settings, layer } = await settingsFor(context, project, {});
  const { user, managed } = context.machine;
  const layers = managed.values.spares === undefined ? [user, layer, managed] : [managed];
  const rules = layers.flatMap(({ values }) => values.rules ?? []);
  return Math.max(settings.spares ?? 1, ...rules.map(({ spares = 0 }) => spares));
}

/** Takes a spare that no other create can then take. The caller has to release its lock. */
export async function claimSpare(
  context: Context,
  project: Project,
): Promise<{ worktree: Worktree; lock: Lock } | undefined> {
  const [store] = context.stores;
  return await exclusive(context, store, "claims", async () => {
    for (const worktree of sparesOf(context, project)) {
      const held = await lock(worktree.lockFile, context.system);
      if (store.record(worktree.record.id)?.state === "spare" && isFolder(worktree.stage)) {
        worktree.save({ state: "creating" });
        return { worktree, lock: held };
      }
      held.release();
    }
    return undefined;
  });
}

/** The spares to build after a create, if any. */
export function sparesAfter(
  { place }: Worktree,
  { origin: { project }, baseRef, sparsePaths }: Order,
  configured: number | undefined,
  hadSpare: boolean,
  buildMs: number,
): SpareOrder | undefined {
  const count = configured ?? (hadSpare || buildMs > SLOW_CREATE_MS ? 1 : 0);
  const sample = configured === undefined ? place : undefined;
  return count > 0 ? { project, baseRef, sparsePaths, count, sample } : undefined;
}

/**
 * Builds spares until the project has as many as ordered; with `renew`, in place of those it has.
 * False if it cannot have any.
 */
export async function fillSpares(
  context: Context,
  order: SpareOrder & { renew?: boolean },
): Promise<boolean> {
  const { project, baseRef, sparsePaths, count, sample } = order;
  const [store] = context.stores;
  return await exclusive(context, store, `spares ${project.path}`, async () => {
    for (const spare of order.renew ? sparesOf(context, project) : []) {
      await spare.locked(async () => spare.record.state === "spare" && await dispose(spare));
    }
    // Bounded, as creates may claim them as fast as they are built.
    for (let built = 0; built < count && sparesOf(context, project).length < count; built++) {
      if (sample && await isTooLarge(sample)) return false;
      const request = { name: "", baseRef, sparsePaths, caller: project.checkout, forSpare: true };
      const plan = await repositoryOf(context, store, project).plan(request);
      if (!plan.allowsSpares) return false;
      const spare = Worktree.blank(
        context,
        project,
        await projectFolderOf(project.path),
        "building",
      );
      await holding(await lock(spare.lockFile, context.system), async () => {
        try {
          context.system.progress("building a spare");
          spare.save({ base: plan.base });
          await plan.build(spare.at(spare.stage));
          if (sample && await isTooLarge(spare.stage)) return await dispose(spare);
          spare.save({ state: "spare", stamp: await plan.stamp(spare.at(spare.stage)) });
        } catch (error) {
          await dispose(new Worktree(unstoppable(context), store, spare.record));
          throw error;
        }
      });
    }
    return true;
  });
}

async function isTooLarge(tree: string): Promise<boolean> {
  return await ownBytes(tree, ({ name }) => !METADATA_FOLDERS.includes(name)) > LARGEST_TREE_BYTES;
}

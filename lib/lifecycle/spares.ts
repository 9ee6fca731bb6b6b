import { holding, lock } from "../files/lock.ts";
import { isFolder } from "../files/read.ts";
import { ownBytes } from "../files/walk.ts";
import { settingsFor } from "../setup/trust.ts";
import { type Context, exclusive } from "../state/context.ts";
import type { JobOf } from "../state/jobs.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/backend.ts";
import { METADATA_FOLDERS } from "../vcs/systems.ts";
import { abandon, deleteWorktree } from "./delete.ts";

/** A project gets a spare by itself only if a checkout is slower than this, and not too large. */
export const SLOW_CREATE_MS = 250;
const LARGEST_TREE_BYTES = 2 * 1024 ** 3;

export function sparesOf(context: Context, project: Project): Worktree[] {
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

/** Takes a spare, which `begin` records as a new tree. The caller has to release its lock. */
export function claimSpare(
  context: Context,
  project: Project,
  begin: (spare: Worktree) => Promise<Worktree<"creating">>,
) {
  return exclusive(context, "claims", async () => {
    for (const found of sparesOf(context, project).filter(({ isGranted }) => isGranted)) {
      const held = await lock(found.lockFile, context.system);
      const spare = found.reread();
      if (spare?.is("spare") && isFolder(spare.stage)) {
        return { spare: spare.record, held, worktree: await begin(spare) };
      }
      held.release();
    }
    return undefined;
  });
}

/**
 * Builds spares until the project has as many as the job says; with `renew`, in place of those it has.
 * False if it cannot have any.
 */
export function fillSpares(context: Context, job: JobOf<"warm">, renew = false): Promise<boolean> {
  const { project, baseRef, sparsePaths, count, sample } = job;
  return exclusive(context, `spares ${project.path}`, async () => {
    for (const old of renew ? sparesOf(context, project) : []) {
      await old.locked(async (spare) => spare.is("spare") && await deleteWorktree(spare));
    }
    // Bounded, as creates may claim them as fast as they are built.
    for (let built = 0; built < count && sparesOf(context, project).length < count; built++) {
      if (sample && await isTooLarge(sample)) return false;
      const spare = await Worktree.blank(context, project);
      const request = { name: "", baseRef, sparsePaths, caller: project.checkout, forSpare: true };
      const plan = await (await spare.vcs.trees()).plan(request);
      if (!plan.allowsSpares) return false;
      await holding(await lock(spare.lockFile, context.system), async () => {
        try {
          context.system.progress("building a spare");
          spare.update({ base: plan.base });
          await plan.build(spare.at(spare.stage));
          if (sample && await isTooLarge(spare.stage)) return await deleteWorktree(spare);
          spare.become({
            ...spare.record,
            state: "spare",
            stamp: await plan.stamp(spare.at(spare.stage)),
          });
        } catch (error) {
          await abandon(spare);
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

import { dirname } from "@std/path";
import { holding, lock } from "../files/lock.ts";
import { isFolder } from "../files/read.ts";
import { ownBytes } from "../files/walk.ts";
import { putReady, readyCopy, readyIdsOf, takeReadyAway } from "../setup/prepare/ready.ts";
import { settingsFor } from "../setup/trust.ts";
import { type Context, exclusive, setsIn } from "../state/context.ts";
import type { JobOf } from "../state/jobs.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/tree.ts";
import { demandOf, giveWayToCreates, noteDemand, sparesOf, sparesThatFit } from "./pool.ts";
import { abandon, deleteWorktree } from "./removal/delete.ts";
import { withSettings } from "./request.ts";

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
 * Builds spares until the project has as many as the job says, and gives them the latest outputs.
 * With `renew`, they replace those that it has. False if it cannot have any.
 */
export function fillSpares(context: Context, job: JobOf<"warm">, renew = false): Promise<boolean> {
  const { project, sample } = job;
  const wanted = async () => await sparesThatFit(context, project, job.count);
  return exclusive(context, `spares ${project.path}`, async () => {
    for (const old of renew ? sparesOf(context, project) : []) {
      await old.locked(async (spare) => spare.is("spare") && await deleteWorktree(spare));
    }
    if (sample && (await demandOf(context, project)).bytes === undefined) {
      await noteDemand(context, project, { bytes: await ownBytes(sample) });
    }
    for (const spare of sparesOf(context, project).filter(({ isGranted }) => isGranted)) {
      await stock(spare);
    }
    // Bounded, as creates may claim them as fast as they are built.
    for (
      let built = 0;
      Math.max(built, sparesOf(context, project).length) < await wanted();
      built++
    ) {
      if (!renew) await giveWayToCreates(context);
      if (!await buildSpare(context, job, built === 0)) return false;
    }
    return true;
  });
}

async function buildSpare(context: Context, job: JobOf<"warm">, measures: boolean) {
  const { project, count, storedInRepository } = job;
  const spare = await Worktree.blank(context, project, context.newIds.shift(), {
    storedInRepository,
  });
  if (storedInRepository && !spare.isGranted) return false;
  const { settings } = await settingsFor(context, project, {});
  const request = { ...job, name: "", caller: project.checkout, forSpare: true };
  const plan = await (await spare.vcs.trees()).plan(
    withSettings(request, { ...settings, spares: count }),
  );
  if (!plan.allowsSpares) return false;
  await holding(await lock(spare.lockFile, context.system), async () => {
    try {
      context.system.progress("building a spare");
      spare.update({ base: plan.base });
      await plan.build(spare.at(spare.stage));
      await stock(spare);
      if (measures) {
        const { path, extras } = spare.at(spare.stage);
        let bytes = 0;
        for (const folder of new Set([path, extras, dirname(spare.readyOutputs)])) {
          bytes += await ownBytes(folder);
        }
        await noteDemand(context, project, { bytes });
      }
      const stamp = await plan.stamp(spare.at(spare.stage));
      spare.become({ ...spare.record, state: "spare", stamp });
    } catch (error) {
      await abandon(spare);
      throw error;
    }
  });
  return true;
}

/** Gives a spare whole copies of the outputs that the latest tree got. */
async function stock(spare: Worktree): Promise<void> {
  const { context, record } = spare;
  const { CachedStep, copyOutputs } = await import("../setup/prepare/cache.ts");
  const wanted = (await demandOf(context, record.project)).outputs.flatMap((key) =>
    setsIn(context).find(key, CachedStep) ?? []
  );
  // Only the renames need the lock, so that no claim waits for a copy.
  const whileSpare = (move: () => void) =>
    record.state === "building" ? move() : spare.locked((current) => current.is("spare") && move());
  for (const id of readyIdsOf(spare)) {
    const isGood = wanted.some((one) => one.id === id) && await readyCopy(spare, id, "all");
    if (!isGood) await whileSpare(() => takeReadyAway(spare, id));
  }
  for (const cached of wanted.filter(({ id }) => !readyIdsOf(spare).includes(id))) {
    await giveWayToCreates(context);
    const copies = await copyOutputs(spare, cached);
    if (copies) await whileSpare(() => putReady(spare, cached.id, copies));
  }
}

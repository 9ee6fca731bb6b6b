// How many spares a project should have, and what they should hold.
import * as z from "zod/mini";
import { delay } from "../process.ts";
import { cacheBytes } from "../project/layers.ts";
import { settingsFor } from "../setup/trust.ts";
import { type Context, exclusive, setsIn } from "../state/context.ts";
import { MOST_SPARES, projectFolderOf } from "../state/names.ts";
import { Worktree } from "../state/worktree.ts";
import { DAY, SECOND } from "../text.ts";
import type { Project } from "../vcs/tree.ts";

/** A project gets spares by itself only if making a tree is slower than this. */
export const SLOW_CREATE_MS = 250;
/** Creates that begin this close together leave no time to build a spare between them. */
const BURST_MS = 5 * SECOND;

const MOST_REMEMBERED = 256;
/** Of the disk that would be free without them. */
const SHARE_OF_DISK = 0.2;

const Demand = z.object({
  /** When the latest creates began. */
  creates: z.array(z.number()),
  /** The keys of the outputs that the latest tree got. */
  outputs: z.array(z.string()),
  /** The size of one spare. */
  bytes: z.optional(z.number()),
});
type Demand = z.infer<typeof Demand>;

const fileOf = async (project: Project) => `${await projectFolderOf(project.path)}.json`;

export async function demandOf({ stores: [store] }: Context, project: Project): Promise<Demand> {
  return store.read("demand", await fileOf(project), Demand) ?? { creates: [], outputs: [] };
}

export function noteDemand(
  context: Context,
  project: Project,
  { askedAt, outputs, bytes }: { askedAt?: number; outputs?: string[]; bytes?: number },
): Promise<void> {
  return exclusive(context, `demand ${project.path}`, async () => {
    const known = await demandOf(context, project);
    context.stores[0].write("demand", await fileOf(project), {
      creates: known.creates.concat(askedAt ?? []).slice(-MOST_REMEMBERED),
      outputs: outputs?.length ? outputs : known.outputs,
      bytes: bytes ?? known.bytes,
    });
  });
}

function largestBurst(times: number[]): number {
  const sizeFrom = (first: number) =>
    times.filter((time) => time >= first && time < first + BURST_MS).length;
  return Math.max(1, ...times.map(sizeFrom));
}

const kindOf = ({ vcs, members }: Project) => JSON.stringify([vcs, members]);

export function sparesOf(context: Context, project: Project): Worktree[] {
  return Worktree.all(context, project)
    .filter(({ store, record }) => store === context.stores[0] && record.state === "spare")
    .filter(({ record }) => kindOf(record.project) === kindOf(project));
}

/** As many as are `asked` for, or else as the last day's largest burst, as far as there is room. */
export async function sparesThatFit(
  context: Context,
  project: Project,
  asked?: number,
): Promise<number> {
  const { creates, bytes = 0 } = await demandOf(context, project);
  const fitting = (room: number) => Math.max(0, Math.floor(room / Math.max(1, bytes)));
  const withinLimit = fitting(await roomInCache(context, project));
  if (asked !== undefined) return Math.min(asked, withinLimit);

  const burst = largestBurst(creates.filter((time) => Date.now() - time < DAY));
  const isInRepository = Worktree.all(context, project).some(({ record }) =>
    record.storedInRepository
  );
  const disk = isInRepository ? project.repository! : context.stores[0].prepare().state;
  const free = await context.system.launcher.freeBytes(disk);
  return Math.min(
    MOST_SPARES,
    burst,
    withinLimit,
    fitting(SHARE_OF_DISK * (free + sparesOf(context, project).length * bytes)),
  );
}

/** What "cacheGigabytes" leaves once the saved outputs and the other projects' spares are counted. */
async function roomInCache(context: Context, project: Project): Promise<number> {
  let room = cacheBytes(context.machine);
  for (const { bytes } of setsIn(context).all(z.object({ command: z.string() }))) room -= bytes;
  for (const { record } of Worktree.all(context)) {
    if (record.state === "spare" && record.project.path !== project.path) {
      room -= (await demandOf(context, record.project)).bytes ?? 0;
    }
  }
  return room;
}

/** The most spares that any setting or rule asks for. */
export async function sparesWanted(context: Context, project: Project): Promise<number> {
  const { settings, layer } = await settingsFor(context, project, {});
  const { user, managed } = context.machine;
  const layers = managed.values.spares === undefined ? [user, layer, managed] : [managed];
  const rules = layers.flatMap(({ values }) => values.rules ?? []);
  const byRule = Math.max(0, ...rules.map(({ spares = 0 }) => spares));
  return Math.max(
    await sparesThatFit(context, project, settings.spares),
    await sparesThatFit(context, project, byRule),
  );
}

/** After this, a create is most likely waiting for a command of the user's, or has died. */
const BUSY_MS = 10 * SECOND;

/** How many creates have just begun, and want the machine for themselves. */
export function runningCreates(context: Context): number {
  return Worktree.all(context)
    .filter(({ record }) => record.state === "creating" && Date.now() - record.createdAt < BUSY_MS)
    .length;
}

export async function giveWayToCreates(context: Context): Promise<void> {
  while (runningCreates(context) > 0) {
    context.system.signal?.throwIfAborted();
    await delay(200);
  }
}

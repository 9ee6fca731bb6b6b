import { format } from "@std/fmt/bytes";
import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { copyTree } from "../../files/copy.ts";
import { deleteLargeTree } from "../../files/delete.ts";
import { at, covers, obstacleAbove } from "../../files/paths.ts";
import { exists, infoOf, isExecutable, leadsSomewhere, linkTarget } from "../../files/read.ts";
import { SavedSet } from "../../files/sets.ts";
import type { Entry } from "../../files/walk.ts";
import { moveTree, setMode } from "../../files/write.ts";
import { together } from "../../process.ts";
import { cacheBytes } from "../../project/layers.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { type Context, setsIn } from "../../state/context.ts";
import { Worktree } from "../../state/worktree.ts";
import { digest } from "../../text.ts";
import type { Project } from "../../vcs/tree.ts";
import type { Outputs } from "./outputs.ts";
import { readyCopy } from "./ready.ts";
import { planRelocation, relocate, Relocation } from "./relocate.ts";

export const CachedStep = z.object({
  project: z.string(),
  /** The digest of its command, which itself may hold a token. */
  command: z.string(),
  tops: z.array(z.string()),
  /** The keys of the earlier steps whose outputs are mixed into these. */
  builtOn: z.array(z.string()),
  programs: z.array(z.string()),
  exposed: z.optional(z.array(z.string())),
  /** Its links out of the tree that led somewhere, and those that did not. */
  outward: z.optional(z.array(z.string())),
  dangling: z.optional(z.array(z.string())),
  relocation: z.optional(Relocation),
  /** Why it holds no files, so that the step runs each time. */
  unfit: z.optional(z.string()),
});
export type CachedStep = SavedSet<z.infer<typeof CachedStep>>;

/** Saves a step's outputs, or else the reason why they cannot be handed to another tree. */
export async function saveOutputs(
  worktree: Worktree,
  key: string,
  { run }: PrepareStep,
  outputs: Outputs,
  builtOn: string[],
): Promise<CachedStep> {
  const { context, context: { system }, place, record } = worktree;
  const { tops, entries, bytes, programs, exposed } = outputs;
  const outward = outputs.outward.filter((path) => leadsSomewhere(at(place, path)));
  const details = {
    project: record.project.path,
    command: await digest(run),
    tops,
    builtOn,
    programs,
    exposed,
    outward,
    dangling: outputs.outward.filter((path) => !outward.includes(path)),
  };
  const plan = whyUnfit(context, outputs) ?? planRelocation(worktree, entries);
  const sets = setsIn(context);
  if (typeof plan === "string") return await sets.save(key, { ...details, unfit: plan });
  const { relocation, selection } = plan;
  return await sets.save(key, { ...details, relocation }, async (to) => {
    await copyTree(system, { from: place, to, selection });
    // A folder of which nothing was taken is still a part of the outputs.
    for (const folder of selection.partial) ensureDirSync(at(to, folder));
    return { entries: selection.entries, bytes };
  });
}

function whyUnfit({ machine }: Context, { unfit, tops, bytes }: Outputs): string | undefined {
  if (unfit) return unfit;
  if (tops.length === 0) return 'it made nothing that matches its "outputs"';
  return bytes > cacheBytes(machine) ? 'its outputs are larger than "cacheGigabytes"' : undefined;
}

/** A new folder with copies of the outputs. Undefined if they are damaged, or have just left the cache. */
export async function copyOutputs(
  worktree: Worktree,
  cached: CachedStep,
  entries?: Entry[],
): Promise<string | undefined> {
  const folder = worktree.scratch();
  return await cached.copyOut(worktree.context.system, folder, entries) ? folder : undefined;
}

/**
 * Moves a spare's copies into the tree, or else new ones. They replace only what lies in the
 * `earlier` steps' outputs. The step has to run after all if they are damaged or do not fit.
 */
export async function restoreOutputs(
  worktree: Worktree,
  cached: CachedStep,
  earlier: string[],
): Promise<"restored" | "damaged" | "unfit"> {
  const { context: { system }, place } = worktree;
  const { tops, relocation, outward = [] } = cached.details;
  const isFree = (top: string) =>
    !obstacleAbove(place, top) && (!exists(at(place, top)) || covers(new Set(earlier), top));
  if (!relocation || !tops.every(isFree)) return "unfit";
  system.progress("copying prepared files");
  const folder = await readyCopy(worktree, cached.id) ?? await copyOutputs(worktree, cached);
  if (!folder) return "damaged";
  if (!outward.every((path) => leadsSomewhere(linkTarget(at(folder, path), at(place, path))))) {
    return "damaged";
  }
  if (!await relocate(system, relocation, folder, place)) return "unfit";
  for (const top of tops) {
    if (exists(at(place, top))) await deleteLargeTree(at(place, top));
    moveTree(at(folder, top), at(place, top));
  }
  return "restored";
}

/** Does to the project's own programs what the step would have. Says whether that changed any. */
export function makeExecutable(
  { place }: Worktree,
  { details: { programs } }: CachedStep,
): boolean {
  return programs.filter((path) => {
    const info = !obstacleAbove(place, path) && infoOf(at(place, path));
    if (!info || !info.isFile || isExecutable(info)) return false;
    setMode(at(place, path), info.mode! | 0o111);
    return true;
  }).length > 0;
}

/** For each step, what came of its latest use. */
export async function cacheStateOf(context: Context, project: Project, steps: PrepareStep[]) {
  const all = setsIn(context).all(CachedStep).filter(({ details }) =>
    details.project === project.path
  );

  async function stateOf({ run, cache }: PrepareStep) {
    if (cache === false) {
      return { state: 'runs each time, as its "cache" is false', isAsWanted: true };
    }
    const command = await digest(run);
    const latest = all.find(({ details }) => details.command === command);
    if (!latest) {
      return { state: 'is not cached: it has not run yet, or no file matches its "inputs"' };
    }
    const { unfit } = latest.details;
    if (unfit) return { state: `runs each time, as ${unfit}`, unfit };
    if (!await latest.isIntact(context.system)) {
      return { state: "is damaged in the cache, and will run again" };
    }
    return { state: `is cached (${format(latest.bytes)})`, isAsWanted: true };
  }

  return (await together(steps.map(stateOf))).map((one, index) => ({
    ...one,
    summary: `prepare step ${index + 1} ${one.state}`,
  }));
}

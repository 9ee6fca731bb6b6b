import { format } from "@std/fmt/bytes";
import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { copyTree } from "../../files/copy.ts";
import { deleteLargeTree } from "../../files/delete.ts";
import { at, covers, obstacleAbove } from "../../files/paths.ts";
import { exists, infoOf, isExecutable } from "../../files/read.ts";
import { SavedSet } from "../../files/sets.ts";
import { moveTree, setMode } from "../../files/write.ts";
import { together } from "../../process.ts";
import { cacheBytes } from "../../project/layers.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { type Context, setsIn } from "../../state/context.ts";
import { Worktree } from "../../state/worktree.ts";
import { digest } from "../../text.ts";
import type { Project } from "../../vcs/backend.ts";
import type { Outputs } from "./outputs.ts";
import { planRelocation, relocate, Relocation } from "./relocate.ts";

export const CachedStep = z.object({
  project: z.string(),
  /** The digest of its command, which itself may hold a token. */
  command: z.string(),
  tops: z.array(z.string()),
  /** The keys of the earlier steps whose outputs are mixed into these. */
  builtOn: z.array(z.string()),
  programs: z.array(z.string()),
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
  { tops, entries, bytes, programs, unfit }: Outputs,
  builtOn: string[],
): Promise<CachedStep> {
  const { context, context: { system }, place, record } = worktree;
  const details = {
    project: record.project.path,
    command: await digest(run),
    tops,
    builtOn,
    programs,
  };
  const plan = unfit
    ? unfit
    : tops.length === 0
    ? 'it made nothing that matches its "outputs"'
    : bytes > cacheBytes(context.machine)
    ? 'its outputs are larger than "cacheGigabytes"'
    : planRelocation(worktree, entries);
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

/** A new folder with copies of the outputs. Undefined if they have just left the cache. */
export async function copyOutputs(worktree: Worktree, cached: CachedStep) {
  const folder = worktree.scratch();
  return await cached.copyOut(worktree.context.system, folder) ? folder : undefined;
}

/**
 * Moves a spare's copies into the tree, or else new ones. They replace only what lies in the
 * outputs of earlier steps. False if the step has to run after all.
 */
export async function restoreOutputs(worktree: Worktree, cached: CachedStep): Promise<boolean> {
  const { context: { system }, place, readyOutputs, outputs } = worktree;
  const { tops, relocation } = cached.details;
  const earlier = new Set(outputs);
  const isFree = (top: string) =>
    !obstacleAbove(place, top) && (!exists(at(place, top)) || covers(earlier, top));
  if (!relocation || !tops.every(isFree)) return false;
  system.progress("copying prepared files");
  const madeLater = new Set(relocation.links.map(({ path }) => path));
  const isWhole = (folder: string) =>
    tops.every((top) => madeLater.has(top) || exists(at(folder, top)));
  const ready = at(readyOutputs, cached.id);
  const folder = exists(ready) && isWhole(ready) ? ready : await copyOutputs(worktree, cached);
  if (!folder || !isWhole(folder) || !await relocate(system, relocation, folder, place)) {
    return false;
  }
  for (const top of tops) {
    await deleteLargeTree(at(place, top));
    moveTree(at(folder, top), at(place, top));
  }
  return true;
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
  return await together(steps.map(async ({ run }, index) => {
    const command = await digest(run);
    const latest = all.find(({ details }) => details.command === command);
    const unfit = latest?.details.unfit;
    const state = !latest
      ? 'is not cached: it has not run yet, or no file matches its "inputs"'
      : unfit
      ? `runs each time, as ${unfit}`
      : `is cached (${format(latest.bytes)})`;
    return { summary: `prepare step ${index + 1} ${state}`, isCached: !!latest && !unfit, unfit };
  }));
}

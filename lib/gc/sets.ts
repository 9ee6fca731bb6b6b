import * as z from "zod/mini";
import { exists } from "../files/read.ts";
import { cacheBytes } from "../project/layers.ts";
import { type Context, setsIn } from "../state/context.ts";
import { projectFolderOf } from "../state/names.ts";
import { Store } from "../state/store.ts";
import { DAY, duration, MINUTE } from "../text.ts";
import type { SweepOptions, Swept } from "./sweep.ts";

const LIFE_MS = 14 * DAY;
/** A create finds its set a moment before it records that it needs it. */
const GRACE_MS = MINUTE;

/** Deletes the saved sets that are unused or over the limit, apart from those that a tree needs. */
export async function expireSets(context: Context, store: Store, { dryRun }: SweepOptions) {
  const sets = setsIn(context, store);
  const all = sets.all(z.object({ project: z.string(), command: z.optional(z.string()) }));
  if (all.length === 0) return [];
  const needed = new Set(store.records().flatMap(({ sets = [] }) => sets));
  const mayBeNeeded = store.unreadable().length > 0;
  const swept: Swept[] = [];
  const copied = new Set<string>();
  let room = cacheBytes(context.machine);
  for (const { key, bytes, usedAt, details: { project, command } } of all) {
    const idleMs = Date.now() - usedAt;
    const isOutputs = command !== undefined;
    // Only the newest is of use to the next copy.
    const isOutdated = !isOutputs && copied.has(project);
    if (!isOutputs) copied.add(project);
    if (needed.has(key) || (!isOutputs && (mayBeNeeded || idleMs < GRACE_MS))) continue;
    const reasons = [
      !exists(project) && "its project is gone",
      isOutdated && "no worktree needs it any more",
      idleMs > LIFE_MS && `it was unused for ${duration(LIFE_MS)}`,
      bytes > room && 'the cache is over "cacheGigabytes"',
    ];
    const reason = reasons.find(Boolean);
    if (!reason) {
      room -= bytes;
      continue;
    }
    if (!dryRun) await sets.delete(key);
    const subject = `${await projectFolderOf(project)}/(${
      isOutputs ? "outputs" : "remembered files"
    })`;
    swept.push({ subject, action: "delete", reason, bytes });
  }
  return swept;
}

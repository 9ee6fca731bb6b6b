import { format } from "@std/fmt/bytes";
import { dirname } from "@std/path";
import * as z from "zod/mini";
import { ownBytes } from "../files/walk.ts";
import { type Context, setsIn } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";

export type Usage = Record<"worktrees" | "trash" | "spares" | "cache", number>;

/** The bytes that all that wthook has made takes. */
export async function diskUsage(context: Context): Promise<Usage> {
  const usage: Usage = { worktrees: 0, trash: 0, spares: 0, cache: 0 };
  for (const worktree of Worktree.all(context)) {
    const { location, trash, record } = worktree;
    if (!location) continue;
    const own = record.state === "spare" || record.state === "building" ? "spares" : "worktrees";
    const folders = new Set([
      location,
      worktree.at(location).extras,
      dirname(worktree.readyOutputs),
    ]);
    for (const folder of folders) {
      usage[location === trash ? "trash" : own] += await ownBytes(folder);
    }
  }
  for (const store of context.stores) {
    for (const area of ["saved", "archive"] as const) {
      usage.trash += await ownBytes(store.path(area));
    }
    for (const { bytes } of setsIn(context, store).all(z.unknown())) usage.cache += bytes;
  }
  return usage;
}

export function describeUsage(usage: Usage): string {
  const total = Object.values(usage).reduce((sum, bytes) => sum + bytes);
  return `${format(total)} on disk: ${
    Object.entries(usage).map(([what, bytes]) => `${what} ${format(bytes)}`).join(", ")
  }`;
}

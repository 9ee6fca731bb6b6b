import * as z from "zod/mini";
import { asFailure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { FORMAT, readStored } from "../files/json.ts";
import { namesIn } from "../files/read.ts";
import { randomId } from "../text.ts";
import type { Context } from "./context.ts";
import { Client, ProjectSchema, TreeRecord } from "./record.ts";
import { BACKGROUND_LOCK, type Store } from "./store.ts";

export const SpareOrder = z.object({
  project: ProjectSchema,
  baseRef: z.enum(["fresh", "head"]),
  sparsePaths: z.array(z.string()),
  count: z.number(),
  /** A tree of the project. If it is given, there is no spare unless it is small enough. */
  sample: z.optional(z.string()),
});
export type SpareOrder = z.infer<typeof SpareOrder>;

/** Work that is left to the background. Every job ends with a sweep, even an empty one. */
const Job = z.object({
  format: z.literal(FORMAT),
  /** A copy of the record, as the tree may be gone by the time it is announced. */
  announce: z.optional(TreeRecord),
  /** The id of a tree whose first `status` would be slow. */
  settle: z.optional(z.string()),
  warm: z.optional(SpareOrder),
  ending: z.optional(z.object({
    session: z.optional(z.string()),
    client: z.optional(Client),
    cwd: z.optional(z.string()),
  })),
});
export type Job = Omit<z.infer<typeof Job>, "format">;

/** Never fails: the command has done its part, and a later sweep finds what is left. */
export function enqueue(context: Context, store: Store, job: Job): void {
  try {
    // Made here, so that a background process which finds its job taken by `gc` writes nothing.
    Deno.writeTextFileSync(store.prepare().path("locks", BACKGROUND_LOCK), "", { append: true });
    store.write("jobs", `${Date.now()}-${randomId()}.json`, { format: FORMAT, ...job });
    context.wantsBackground();
  } catch (error) {
    context.system.note(`no clean-up was started: ${asFailure(error).message}`);
  }
}

export const hasJobs = (store: Store): boolean => namesIn(store.path("jobs")).length > 0;

/** The waiting jobs, oldest first. Whoever deletes a job's file has the job. */
export function takeJobs(store: Store): Job[] {
  return namesIn(store.path("jobs")).filter((name) => name.endsWith(".json")).sort().flatMap(
    (name) => {
      const job = readStored(store.path("jobs", name), Job);
      return job && deleteTree(store.path("jobs", name)) ? [job] : [];
    },
  );
}

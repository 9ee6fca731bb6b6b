import * as z from "zod/mini";
import { asFailure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { namesIn } from "../files/read.ts";
import { randomId } from "../text.ts";
import { Client, StoredProject, TreeRecord } from "./record.ts";
import { BACKGROUND_LOCK, Store } from "./store.ts";
import { Worktree } from "./worktree.ts";

const maybeText = z.optional(z.string());

/** Work that is left to the background. A sweep follows even an empty list of jobs. */
const Job = z.discriminatedUnion("kind", [
  // A copy of the record, as the tree may be gone by the time it is announced.
  z.object({ kind: z.literal("announce"), record: TreeRecord }),
  // For a tree whose first `status` would be slow.
  z.object({ kind: z.literal("settle"), id: z.string() }),
  z.object({
    kind: z.literal("warm"),
    project: StoredProject,
    baseRef: z.enum(["fresh", "head"]),
    sparsePaths: z.array(z.string()),
    symlinkDirectories: z.optional(z.array(z.string())),
    storedInRepository: z.optional(z.boolean()),
    /** Without it, as many as the project's bursts call for. */
    count: z.optional(z.number()),
    /** A tree of the project, which shows how large a spare will be. */
    sample: maybeText,
    /** When the create began, and the keys of the outputs that it got. */
    askedAt: z.optional(z.number()),
    outputs: z.optional(z.array(z.string())),
  }),
  z.object({
    kind: z.literal("sessionEnd"),
    session: maybeText,
    client: z.optional(Client),
    cwd: maybeText,
  }),
]);
export type Job = z.infer<typeof Job>;
export type JobOf<K extends Job["kind"]> = Omit<Extract<Job, { kind: K }>, "kind">;

/** Never fails: the command has done its part, and a later sweep finds what is left. */
export function enqueue({ context, store }: Pick<Worktree, "context" | "store">, ...jobs: Job[]) {
  try {
    // Made here, so that a background process which finds its job taken by `gc` writes nothing.
    Deno.writeTextFileSync(store.prepare().path("locks", BACKGROUND_LOCK), "", { append: true });
    store.write("jobs", `${Date.now()}-${randomId()}.json`, { jobs });
    context.wantsBackground(true);
  } catch (error) {
    context.system.note(`no clean-up was started: ${asFailure(error).message}`);
  }
}

/** The waiting lists of jobs, oldest first. Whoever deletes a list's file has its jobs. */
export function takeJobs(store: Store, until: number): Job[][] {
  return namesIn(store.path("jobs")).filter((name) =>
    name.endsWith(".json") && !(parseInt(name) > until)
  ).sort().flatMap(
    (name) => {
      const file = store.read("jobs", name, z.object({ jobs: z.array(Job) }));
      return file && deleteTree(store.path("jobs", name)) ? [file.jobs] : [];
    },
  );
}

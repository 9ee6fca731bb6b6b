import { asFailure } from "../errors.ts";
import { holding, lock } from "../files/lock.ts";
import { namesIn } from "../files/read.ts";
import { noteDemand } from "../lifecycle/pool.ts";
import { fillSpares } from "../lifecycle/spares.ts";
import { delay, together } from "../process.ts";
import { runTolerantly } from "../setup/commands.ts";
import type { Context } from "../state/context.ts";
import { type Job, takeJobs } from "../state/jobs.ts";
import { log } from "../state/log.ts";
import { BACKGROUND_LOCK, Store } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import { SECOND } from "../text.ts";
import { clearLeftovers } from "./leftovers.ts";
import { announceKept, awaitClientEnd } from "./session.ts";
import { expireSets } from "./sets.ts";
import { sweep, type SweepOptions, type Swept } from "./sweep.ts";

/**
 * Does the jobs that were waiting when it started. A later one may be about a tree that this process
 * was not granted, and brings a process of its own. Background processes run side by side.
 */
export async function workInBackground(context: Context, startedAt: number): Promise<void> {
  const hasJobs = (store: Store) => namesIn(store.path("jobs")).length > 0;
  const stores = context.stores.filter(hasJobs);
  await withStores(context, stores, true, async () => {
    // If another has taken the jobs meanwhile, this process writes nothing.
    const lists = jobsIn(stores.filter(hasJobs).map((store) => store.prepare()), startedAt);
    if (lists.length > 0) await work(context, lists.flat(), {});
  });
}

/** Waits for the background processes, then does all that is left. */
export async function collectGarbage(context: Context, dryRun: boolean): Promise<Swept[]> {
  const stores = context.stores.filter((store) => store.exists).map((store) => store.prepare());
  const options = { attended: true };
  context.system.progress("cleaning up");
  const run = () =>
    dryRun ? preview(context, stores) : work(context, jobsIn(stores).flat(), options);
  const swept = await withStores(context, stores, false, run);
  const unreadable = stores.flatMap((store) => store.unreadable()).map((
    { file, isNewer },
  ): Swept => ({
    subject: file,
    action: "stay",
    reason: isNewer
      ? "a newer wthook wrote this record"
      : "this record is damaged, so its tree is left alone",
  }));
  return [...swept, ...unreadable];
}

async function preview(context: Context, stores: Store[]): Promise<Swept[]> {
  const options = { attended: true, dryRun: true };
  const sets = stores.map((store) => expireSets(context, store, options));
  return (await together([sweep(context, options), ...sets])).flat();
}

async function withStores<T>(
  context: Context,
  stores: Store[],
  shared: boolean,
  action: () => Promise<T>,
): Promise<T> {
  const [first, ...rest] = stores.toSorted((a, b) => a.root < b.root ? -1 : 1);
  if (!first) return await action();
  const options = { shared, lasting: true, signal: context.system.signal };
  const held = await lock(first.path("locks", BACKGROUND_LOCK), options);
  return await holding(held, () => withStores(context, rest, shared, action));
}

type StoredJob = Job & { store: Store };

const jobsIn = (stores: Store[], until = Infinity): StoredJob[][] =>
  stores.flatMap((store) =>
    takeJobs(store, until).map((jobs) => jobs.map((job) => ({ ...job, store })))
  );

async function work(context: Context, jobs: StoredJob[], options: SweepOptions): Promise<Swept[]> {
  const logged = (store: Store, event: string, action: () => unknown, project?: string) =>
    Promise.resolve().then(action).catch((error) => {
      context.system.signal?.throwIfAborted();
      log(store, { event, project, error: asFailure(error).message });
    });
  async function each<K extends Job["kind"]>(
    kind: K,
    action: (job: Extract<StoredJob, { kind: K }>) => unknown,
  ) {
    for (
      const job of jobs.filter((job): job is Extract<StoredJob, { kind: K }> => job.kind === kind)
    ) {
      await logged(job.store, kind, () => action(job), projectOf(job));
    }
  }

  await each("announce", async ({ store, record }) => {
    const worktree = new Worktree(context, store, record);
    if (worktree.is("active")) await runTolerantly(worktree, "notify", { event: "created" });
  });
  await each("sessionEnd", (job) => options.attended || awaitClientEnd(context, job));
  await each("warm", (job) => noteDemand(context, job.project, job));
  const [swept] = await together([
    sweep(context, options),
    each("settle", ({ id }) => settle(context, id)),
  ]);
  await each("sessionEnd", (job) => announceKept(context, job));
  for (const store of context.stores.filter((store) => store.exists)) {
    await logged(store, "gc", () => clearLeftovers(context, store));
    await logged(store, "gc", async () => swept.push(...await expireSets(context, store, options)));
    store.noteSweep();
  }
  await each("warm", (job) => fillSpares(context, job));
  return swept;
}

async function settle(context: Context, id: string): Promise<void> {
  const worktree = Worktree.all(context).find(({ record }) => record.id === id);
  if (!worktree?.is("active")) return;
  const { settle } = await worktree.vcs.trees();
  if (!settle) return;
  // Wait first, so that the lock is not held longer than the work takes.
  await delay(worktree.record.usedAt + SECOND - Date.now());
  await worktree.locked(async (current) =>
    current.isInPlace && await settle(current.at(current.place))
  );
}

const projectOf = (job: Job) => job.kind === "warm" ? job.project.path : undefined;

import { asFailure } from "../errors.ts";
import { holding, lock } from "../files/lock.ts";
import { delay, together } from "../process.ts";
import { SECOND } from "../text.ts";
import { runTolerantly } from "./commands.ts";
import type { Context } from "./context.ts";
import { hasJobs, type Job, takeJobs } from "./jobs.ts";
import { kept, type SweepOptions } from "./judge.ts";
import { clearLeftovers } from "./leftovers.ts";
import { log } from "./log.ts";
import { announceKept, awaitClientEnd } from "./session.ts";
import { fillSpares } from "./spares.ts";
import { BACKGROUND_LOCK, type Store } from "./store.ts";
import { sweep, type Verdict } from "./sweep.ts";
import { settingsOf } from "./trust.ts";
import { Worktree } from "./worktree.ts";

/** Does the waiting jobs. Background processes run side by side. */
export async function workInBackground(context: Context): Promise<void> {
  const stores = context.stores.filter(hasJobs);
  await withStores(context, stores, true, async () => {
    const jobs = jobsIn(stores);
    if (jobs.length > 0) await work(context, jobs, {});
  });
}

/** Waits for the background processes, then does all that is left. */
export async function collectGarbage(context: Context, dryRun: boolean): Promise<Verdict[]> {
  const stores = context.stores.filter((store) => store.exists);
  const options = { attended: true, dryRun };
  context.system.progress("cleaning up");
  const verdicts = await withStores(
    context,
    stores,
    false,
    () => dryRun ? sweep(context, options) : work(context, jobsIn(stores), options),
  );
  return [...verdicts, ...stores.flatMap(unreadableIn)];
}

function unreadableIn(store: Store): Verdict[] {
  const { damaged, newer } = store.read();
  return [
    ...damaged.map((subject) => ({
      subject,
      ...kept("this record is damaged, so its tree is left alone"),
    })),
    ...newer.map((subject) => ({ subject, ...kept("a newer wthook wrote this record") })),
  ];
}

async function withStores<T>(
  context: Context,
  stores: Store[],
  shared: boolean,
  action: () => Promise<T>,
): Promise<T> {
  const [first, ...rest] = stores.toSorted((a, b) => a.root < b.root ? -1 : 1);
  if (!first) return await action();
  const held = await lock(first.prepare().path("locks", BACKGROUND_LOCK), {
    shared,
    lasting: true,
    signal: context.system.signal,
  });
  return await holding(held, () => withStores(context, rest, shared, action));
}

type StoredJob = Job & { store: Store };

const jobsIn = (stores: Store[]): StoredJob[] =>
  stores.flatMap((store) => takeJobs(store).map((job) => ({ ...job, store })));

async function work(
  context: Context,
  jobs: StoredJob[],
  options: SweepOptions,
): Promise<Verdict[]> {
  const stores = context.stores.filter((store) => store.exists);
  const logged = (store: Store, event: string, action: () => unknown) =>
    Promise.resolve().then(action).catch((error) => {
      context.system.signal?.throwIfAborted();
      log(store, { event, error: asFailure(error).message });
    });
  const each = async <K extends keyof Job>(
    key: K,
    action: (value: NonNullable<Job[K]>, store: Store) => unknown,
  ) => {
    for (const job of jobs) {
      const value = job[key];
      if (value) await logged(job.store, key, () => action(value, job.store));
    }
  };

  await each("announce", async (record, store) => {
    const worktree = new Worktree(context, store, record);
    const { settings } = await settingsOf(worktree);
    await runTolerantly(worktree, "notify", settings.notify, store.state, { event: "created" });
  });
  await each("ending", (ending) => options.attended || awaitClientEnd(context, ending));
  const [verdicts] = await together([
    sweep(context, options),
    each("settle", (id) => settle(context, id)),
  ]);
  await each("ending", (ending) => announceKept(context, ending));
  for (const store of stores) {
    await logged(store, "gc", () => clearLeftovers(context, store));
    await logged(store, "gc", () => store.refillReserve());
  }
  await each("warm", (order) => fillSpares(context, order));
  return verdicts;
}

async function settle(context: Context, id: string): Promise<void> {
  const worktree = Worktree.all(context).find(({ record }) => record.id === id);
  if (!worktree?.repository.settle) return;
  // Wait first, so that the lock is not held longer than the work takes.
  await delay(worktree.record.usedAt + SECOND - Date.now());
  await worktree.locked(async () => {
    if (worktree.isInPlace) await worktree.repository.settle?.(worktree.at(worktree.place));
  });
}

import { asFailure } from "../../errors.ts";
import { at, covers, foldersOf, outermost } from "../../files/paths.ts";
import { leadsSomewhere } from "../../files/read.ts";
import { SavedSet } from "../../files/sets.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { exclusive, setsIn } from "../../state/context.ts";
import type { Named } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { someOf } from "../../text.ts";
import { CommandFailure, runInTree, toldOf } from "../commands.ts";
import { mendLinks } from "../outside_paths.ts";
import { CachedStep, makeExecutable, restoreOutputs, saveOutputs } from "./cache.ts";
import { type Conditions, conditionsOf } from "./key.ts";
import { findOutputs, type Outputs, surroundingsIn } from "./outputs.ts";
import { ownScriptsOf } from "./own_scripts.ts";

export interface Occasion {
  session?: string;
  /** Whether an agent has had the tree. */
  isInUse?: boolean;
  /** Runs each step even if it is cached. */
  force?: boolean;
}

interface Done {
  /** Empty if it was skipped. */
  key: string;
  tops: string[];
  exposed: string[];
  /** Whether anything but ignored outputs may have changed. */
  changesMore: boolean;
}

/** One step, as it is about to be taken in a tree. */
interface Taking extends Conditions {
  worktree: Worktree<Named>;
  step: PrepareStep;
  label: string;
  earlier: Done[];
  occasion: Occasion;
}

/**
 * Gives the tree the outputs of each step: from the cache, or else by running it. Returns whether
 * anything but ignored outputs may have changed. What a failed step has left is hidden too.
 */
export async function runPrepare(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  occasion: Occasion,
): Promise<boolean> {
  const done: Done[] = [];
  try {
    for (const [index, step] of steps.entries()) {
      const label = `prepare step ${index + 1}`;
      const conditions = await conditionsOf(worktree, steps, index);
      if (!conditions) {
        worktree.context.system.note(`${label} was skipped, as no file matches its "inputs"`);
      }
      const result = conditions
        ? await take({ ...conditions, worktree, step, label, earlier: done, occasion })
        : SKIPPED;
      done.push(result);
    }
  } finally {
    await hideOutputs(worktree, done.map(({ key }) => key));
  }
  return done.some(({ changesMore, exposed }) => changesMore || exposed.length > 0);
}

const SKIPPED: Done = { key: "", tops: [], exposed: [], changesMore: false };

async function take(taking: Taking): Promise<Done> {
  const { worktree: { context, record }, step, key, occasion } = taking;
  if (step.cache === false) return ran(key, await runStep(taking));
  const found = occasion.force ? undefined : findCached(taking);
  const first = found && await fromCache(taking, found);
  if (typeof first === "object") return first;
  // What a stranger's code has built must reach no other tree, and nor must an agent's.
  if (record.untrusted || occasion.isInUse || first === "unfit") {
    return ran(key, await runStep(taking));
  }

  context.system.progress(`waiting for ${step.run}`);
  const outcome = await exclusive(context, `prepare ${key}`, async () => {
    const saved = occasion.force ? undefined : findCached(taking);
    return saved && saved.id !== found?.id ? saved : await runAndSave(taking);
  });
  if (!(outcome instanceof SavedSet)) return ran(key, outcome);
  const second = await fromCache(taking, outcome);
  return typeof second === "object" ? second : ran(key, await runStep(taking));
}

const ran = (key: string, { tops, exposed }: Outputs): Done => ({
  key,
  tops,
  exposed,
  changesMore: true,
});

function findCached({ worktree, key, earlier }: Taking): CachedStep | undefined {
  const cached = setsIn(worktree.context).find(key, CachedStep);
  cached?.markUsed();
  return cached?.details.builtOn.every((key) => earlier.some((one) => one.key === key))
    ? cached
    : undefined;
}

async function fromCache(taking: Taking, cached: CachedStep): Promise<Done | "damaged" | "unfit"> {
  const { worktree, step, label, key, inputs, earlier } = taking;
  const outcome = await restoreOutputs(worktree, cached, earlier.flatMap(({ tops }) => tops));
  if (outcome === "damaged") {
    worktree.context.system.note(`what ${label} had saved was damaged, so it runs again`);
  }
  if (outcome !== "restored") return outcome;
  const { tops, exposed = [], dangling = [] } = cached.details;
  noteDangling(worktree, label, dangling);
  noteOutputs(worktree, tops, exposed);
  const hasNewPrograms = makeExecutable(worktree, cached);
  const scripts = await ownScriptsOf(worktree.place, step, inputs);
  for (const { folder, command } of scripts) {
    const { env } = toldOf(worktree, { event: "created" });
    await runInTree(worktree, `${label}, in the project's own script,`, command, {
      cwd: at(worktree.place, folder),
      env: { ...env, ...taking.env },
    });
  }
  return { key, tops, exposed, changesMore: hasNewPrograms || scripts.length > 0 };
}

async function runAndSave(taking: Taking): Promise<Outputs> {
  const { worktree, worktree: { context: { system } }, step, label, key, earlier } = taking;
  const outputs = await runStep(taking);
  const own = new Set(outputs.tops);
  const mixedIn = earlier.filter(({ tops }) => tops.some((top) => covers(own, top)));
  system.progress("saving prepared files");
  await saveOutputs(worktree, key, step, outputs, mixedIn.map(({ key }) => key)).catch((error) => {
    system.signal?.throwIfAborted();
    system.note(`the outputs of ${label} were not saved: ${asFailure(error).message}`);
  });
  return outputs;
}

async function runStep({ worktree, step, label, env, occasion }: Taking): Promise<Outputs> {
  const { place, record } = worktree;
  const before = await surroundingsIn(worktree);
  const input = step.cache === false
    ? toldOf(worktree, { event: "created", session: occasion.session }).input
    : undefined;
  const failure = await runInTree(worktree, label, step.run, { cwd: place, env, input }).catch(
    (error) => {
      if (error instanceof CommandFailure) return error;
      throw error;
    },
  );
  const outputs = await findOutputs(worktree, failure ? { ...step, cache: false } : step, before);
  // The agent may have files of its own among them.
  const isOwn = (path: string) =>
    occasion.isInUse && before.files.has(path) && !record.exposedOutputs?.includes(path);
  noteOutputs(worktree, outputs.tops, outputs.exposed, isOwn);
  if (failure) throw failure;
  const dangling = outputs.outward.filter((path) => !leadsSomewhere(at(place, path)));
  noteDangling(worktree, label, await mendLinks(worktree, dangling));
  return outputs;
}

function noteDangling({ context }: Worktree, label: string, links: string[]): void {
  if (links.length > 0) {
    context.system.note(
      `${label} left links that lead out of the project, and nowhere: ${someOf(links)}`,
    );
  }
}

/** An output that the project does not ignore counts file by file. */
function noteOutputs(
  { record, outputs }: Worktree<Named>,
  tops: string[],
  exposed: string[],
  isOwn = (_: string): boolean | undefined => false,
): void {
  const holders = new Set([...exposed, ...foldersOf(exposed)]);
  record.outputs = outermost([...outputs, ...tops.filter((top) => !holders.has(top))]);
  record.exposedOutputs = [
    ...new Set([...record.exposedOutputs ?? [], ...exposed.filter((path) => !isOwn(path))]),
  ];
}

async function hideOutputs(worktree: Worktree<Named>, preparedAs: string[]): Promise<void> {
  const { context: { system }, place, outputs, record } = worktree;
  const paths = [...outputs, ...record.exposedOutputs ?? []];
  worktree.update({ preparedAs });
  if (paths.length === 0 || system.signal?.aborted) return;
  const visible = await (await worktree.vcs.trees()).ignore?.(worktree.at(place), paths, paths);
  for (const path of visible ?? []) {
    system.note(`${path} could not be made ignored in this worktree, so it could be committed`);
  }
}

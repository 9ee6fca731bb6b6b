import { asFailure } from "../../errors.ts";
import { deleteLargeTree } from "../../files/delete.ts";
import { at, covers, outermost } from "../../files/paths.ts";
import { literalPattern, Patterns } from "../../files/patterns.ts";
import { exists } from "../../files/read.ts";
import { moveTree } from "../../files/write.ts";
import { together } from "../../process.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { exclusive, setsIn } from "../../state/context.ts";
import type { Named } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { runInTree } from "../commands.ts";
import { CachedStep, makeExecutable, restoreOutputs, saveOutputs } from "./cache.ts";
import { keyOf } from "./key.ts";
import { findOutputs, type Outputs, surroundingsIn, unversionedTops } from "./outputs.ts";

/**
 * Gives the tree the outputs of each step: from the cache, or else by running it. Returns whether
 * anything but outputs may have changed.
 */
export async function runPrepare(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  occasion: Occasion,
) {
  const done: Done[] = [];
  for (const index of steps.keys()) {
    done.push(await obtain(worktree, steps, done, occasion));
    noteOutputs(worktree, done[index]!.tops);
  }
  await hideOutputs(worktree, done.map(({ key }) => key));
  return done.some(({ changesMore }) => changesMore);
}

interface Occasion {
  session?: string;
  /** Whether an agent has had the tree. */
  isInUse?: boolean;
}

interface Done {
  /** Empty if it has none. */
  key: string;
  tops: string[];
  changesMore: boolean;
}

/** Takes the first step that is not yet done. */
async function obtain(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  done: Done[],
  { session, isInUse }: Occasion,
): Promise<Done> {
  const { context, context: { system }, record } = worktree;
  const [step, label] = [steps[done.length]!, `prepare step ${done.length + 1}`];
  const key = await keyOf(worktree, steps, done.length);
  const run = () => runStep(worktree, step, label, session);
  const ran = ({ tops }: Outputs) => ({ key: key ?? "", tops, changesMore: true });
  if (key === undefined) {
    system.note(`${label} runs each time, as no file matches its "inputs"`);
    return ran(await run());
  }
  const find = () => {
    const cached = setsIn(context).find(key, CachedStep);
    cached?.markUsed();
    return cached?.details.builtOn.every((key) => done.some((one) => one.key === key))
      ? cached
      : undefined;
  };
  // What a stranger's code has built must reach no other tree, and nor must an agent's.
  if (!record.untrusted && !isInUse && !find()) {
    system.progress(`waiting for ${step.run}`);
    const outputs = await exclusive(context, `prepare ${key}`, async () => {
      if (find()) return undefined;
      const outputs = await run();
      const mixed = done.filter(({ tops }) =>
        tops.some((top) => covers(new Set(outputs.tops), top))
      );
      system.progress("saving prepared files");
      await saveOutputs(worktree, key, step, outputs, mixed.map(({ key }) => key)).catch(
        (error) => {
          system.signal?.throwIfAborted();
          system.note(`the outputs of ${label} were not saved: ${asFailure(error).message}`);
        },
      );
      return outputs;
    });
    if (outputs) return ran(outputs);
  }
  const cached = find();
  if (!cached || !await restoreOutputs(worktree, cached)) return ran(await run());
  return { key, tops: cached.details.tops, changesMore: makeExecutable(worktree, cached) };
}

/** Whether the inputs of any step have changed since the tree got its outputs. */
export async function isOutdated(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  hasMoved: boolean,
) {
  const keys = await together(steps.map((_, index) => keyOf(worktree, steps, index)));
  return keys.some((key = "", index) =>
    key !== worktree.record.preparedAs?.[index] || (!key && hasMoved)
  );
}

/** Gives a tree that is in use the outputs that a new one would get. If a step fails, it keeps its old ones. */
export async function prepareAgain(worktree: Worktree<Named>, steps: PrepareStep[]): Promise<void> {
  const { place, outputs, vcs } = worktree;
  // A package manager that finds its old outputs may call them up to date.
  const status = await (await vcs.status()).statusOf({ ...worktree.at(place), outputs: [] });
  const old = unversionedTops(place, new Patterns(outputs.map(literalPattern)), status);
  const aside = worktree.scratch();
  worktree.update({ preparedAs: [] });
  try {
    for (const { path } of old) moveTree(at(place, path), at(aside, path));
    worktree.record.outputs = [];
    await runPrepare(worktree, steps, { isInUse: true });
  } catch (error) {
    for (const { path } of old.filter(({ path }) => exists(at(aside, path)))) {
      await deleteLargeTree(at(place, path));
      moveTree(at(aside, path), at(place, path));
    }
    worktree.update({ outputs: outermost([...outputs, ...worktree.outputs]) });
    throw error;
  }
}

async function runStep(
  worktree: Worktree<Named>,
  step: PrepareStep,
  label: string,
  session?: string,
) {
  const before = await surroundingsIn(worktree);
  await runInTree(worktree, "prepare", label, step.run, session);
  return await findOutputs(worktree, step, before);
}

function noteOutputs({ record, outputs }: Worktree<Named>, tops: string[]): void {
  record.outputs = outermost([...outputs, ...tops]);
}

async function hideOutputs(worktree: Worktree<Named>, preparedAs: string[]): Promise<void> {
  const { context: { system }, place, outputs } = worktree;
  worktree.update({ preparedAs });
  if (outputs.length === 0) return;
  const exposed = await (await worktree.vcs.trees()).ignore(worktree.at(place), outputs, outputs);
  for (const path of exposed ?? []) {
    system.note(`${path} could not be made ignored in this worktree, so it could be committed`);
  }
}

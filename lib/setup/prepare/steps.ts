import { asFailure } from "../../errors.ts";
import { covers, outermost } from "../../files/paths.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { exclusive, setsIn } from "../../state/context.ts";
import type { Named } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { runInTree } from "../commands.ts";
import { CachedStep, restoreOutputs, saveOutputs } from "./cache.ts";
import { keyOf } from "./key.ts";
import { findOutputs } from "./outputs.ts";

/**
 * Gives the tree the outputs of each step: from the cache, or else by running it. Returns whether
 * any command ran.
 */
export async function runPrepare(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  session?: string,
) {
  if (steps.length === 0) return false;
  const { context, context: { system }, record } = worktree;
  const done: { key: string; tops: string[] }[] = [];
  let hasRun = false;
  for (const [index, step] of steps.entries()) {
    const key = await keyOf(worktree, steps, index);
    const label = `prepare step ${index + 1}`;
    const find = () => {
      const cached = key === undefined ? undefined : setsIn(context).find(key, CachedStep);
      cached?.markUsed();
      const fits = cached?.details.builtOn.every((key) => done.some((one) => one.key === key));
      return fits ? cached : undefined;
    };
    const build = () => {
      hasRun = true;
      return runStep(worktree, step, label, session);
    };
    async function buildAndSave(key: string): Promise<string[]> {
      const outputs = await build();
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
      return outputs.tops;
    }
    if (key === undefined) system.note(`${label} runs each time, as no file matches its "inputs"`);
    let [cached, tops] = [find(), undefined as string[] | undefined];
    // What a stranger's code has built must reach no other tree.
    if (key !== undefined && !cached && !record.untrusted) {
      system.progress(`waiting for ${step.run}`);
      tops = await exclusive(
        context,
        `prepare ${key}`,
        async () => (cached = find()) ? undefined : await buildAndSave(key),
      );
    }
    if (cached && await restoreOutputs(worktree, cached)) tops = cached.details.tops;
    tops ??= (await build()).tops;
    done.push({ key: key ?? "", tops });
    noteOutputs(worktree, tops);
  }
  await hideOutputs(worktree, done.map(({ key }) => key));
  return hasRun;
}

/** Runs the steps whose inputs have changed. The tree has been in use, so nothing is saved. */
export async function prepareAgain(worktree: Worktree<Named>, steps: PrepareStep[]) {
  const keys: string[] = [];
  for (const [index, step] of steps.entries()) {
    const key = await keyOf(worktree, steps, index) ?? "";
    keys.push(key);
    if (worktree.record.preparedAs?.includes(key)) continue;
    noteOutputs(worktree, (await runStep(worktree, step, `prepare step ${index + 1}`)).tops);
  }
  if (steps.length > 0) await hideOutputs(worktree, keys);
}

async function runStep(
  worktree: Worktree<Named>,
  step: PrepareStep,
  label: string,
  session?: string,
) {
  await runInTree(worktree, "prepare", label, step.run, session);
  return await findOutputs(worktree, step);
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

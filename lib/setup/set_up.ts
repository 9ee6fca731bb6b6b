import { covers } from "../files/paths.ts";
import type { Settings } from "../project/effective.ts";
import type { Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { CommandFailure, runInTree, toldOf } from "./commands.ts";
import { contentsWithStatus } from "./contents.ts";
import { notingLeftovers } from "./leftovers.ts";
import { type Contents, Manifest, MOST_FINGERPRINTS, writeManifest } from "./manifest.ts";
import type { Occasion } from "./prepare/steps.ts";

type Commands = Pick<Settings, "prepare" | "onCreate">;

/**
 * Runs `prepare` and `onCreate` in a new tree, then notes all that it holds so far as not being
 * work. A step that fails is recorded, and the tree is handed over all the same.
 */
export async function setUp(
  worktree: Worktree<Named>,
  { prepare, onCreate }: Commands,
  contents: Omit<Contents, "generated">,
  occasion: Occasion,
): Promise<void> {
  let changesMore = false;
  if (prepare.length > 0) {
    const { includedDigest } = await import("./prepare/key.ts");
    const { runPrepare } = await import("./prepare/steps.ts");
    worktree.record.includedAs = await includedDigest(worktree, contents.included);
    changesMore = await runPrepare(worktree, prepare, occasion).catch((error) => {
      if (!(error instanceof CommandFailure)) throw error;
      Object.assign(worktree.record, {
        failedStep: failedStepOf(error),
        awaitsOnCreate: onCreate.length > 0,
      });
      return true;
    });
  }
  if (!worktree.record.failedStep) await runOnCreate(worktree, onCreate, occasion.session);
  if (!changesMore && onCreate.length === 0) {
    return await writeManifest(worktree, { ...contents, generated: [] });
  }

  const { files, markers, status } = await contentsWithStatus(worktree, worktree.place);
  const included = new Set(contents.included);
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  const made = files.filter((path) => covers(unversioned, path) && !included.has(path));
  await writeManifest(
    worktree,
    { ...contents, generated: [...status.edited, ...made, ...markers] },
    status.edited,
  );
}

export function failedStepOf({ message, detail, outputFile }: CommandFailure) {
  return { cause: message, output: detail, outputFile };
}

export async function runOnCreate(
  worktree: Worktree<Named>,
  commands: string[],
  session?: string,
): Promise<void> {
  if (commands.length === 0) return;
  const { env, input } = toldOf(worktree, { event: "created", session });
  await notingLeftovers(worktree, async (marker) => {
    for (const [index, command] of commands.entries()) {
      await runInTree(worktree, `onCreate command ${index + 1}`, command, {
        cwd: worktree.place,
        env: { ...env, ...marker },
        input,
      });
    }
  });
}

/** Runs commands in a tree that may hold work, and notes what they alone have changed as not being any. */
export async function asSetUp(
  worktree: Worktree<Named>,
  action: () => Promise<void>,
): Promise<void> {
  const { surroundingsIn } = await import("./prepare/outputs.ts");
  const manifest = new Manifest(worktree, worktree.place);
  const before = await surroundingsIn(worktree);
  const renewable = new Set(worktree.record.exposedOutputs);
  const untouched = new Set<string>();
  for (
    const path of [...before.edits.keys(), ...[...manifest.included].slice(0, MOST_FINGERPRINTS)]
  ) {
    if (await manifest.isUntouched(path)) untouched.add(path);
  }
  try {
    await action();
  } finally {
    const after = await surroundingsIn(worktree);
    const edited = [...after.edits.keys()].filter((path) => !before.edits.has(path));
    const made = [...after.files].filter((path) => !before.files.has(path) || renewable.has(path));
    await manifest.noteGenerated([...edited, ...made], [...untouched]);
  }
}

export async function bringOutputsBack(worktree: Worktree<"active">): Promise<void> {
  if (worktree.record.lacksOutputs) {
    await (await import("./prepare/give_up.ts")).restoreGivenUp(worktree);
  }
}

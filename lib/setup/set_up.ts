import { covers } from "../files/paths.ts";
import type { Settings } from "../project/effective.ts";
import type { Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { runInTree } from "./commands.ts";
import { contentsWithStatus } from "./contents.ts";
import { type Contents, sealManifest } from "./manifest.ts";

/** Runs `prepare` and `onCreate`, then notes all that the tree holds so far as not being work. */
export async function setUp(
  worktree: Worktree<Named>,
  { prepare, onCreate }: Pick<Settings, "prepare" | "onCreate">,
  contents: Omit<Contents, "generated">,
  session?: string,
): Promise<void> {
  const changesMore = prepare.length > 0 &&
    await (await import("./prepare/steps.ts")).runPrepare(worktree, prepare, { session });
  for (const [index, command] of onCreate.entries()) {
    await runInTree(worktree, "onCreate", `onCreate command ${index + 1}`, command, session);
  }
  if (!changesMore && onCreate.length === 0) {
    return await sealManifest(worktree, { ...contents, generated: [] });
  }
  const { files, markers, status } = await contentsWithStatus(worktree, worktree.place);
  const included = new Set(contents.included);
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  const made = files.filter((path) => covers(unversioned, path) && !included.has(path));
  await sealManifest(
    worktree,
    { ...contents, generated: [...status.edited, ...made, ...markers] },
    status.edited,
  );
}

import { covers } from "../files/paths.ts";
import { runSetup } from "./commands.ts";
import { surveyWhole } from "./findings.ts";
import { type Contents, sealManifest } from "./manifest.ts";
import type { Worktree } from "./worktree.ts";

/** Runs `onCreate`, then notes all that the tree holds so far as not being work. */
export async function setUp(
  worktree: Worktree,
  commands: string[],
  contents: Omit<Contents, "generated">,
  session?: string,
): Promise<void> {
  if (commands.length === 0) return await sealManifest(worktree, { ...contents, generated: [] });
  await runSetup(worktree, commands, { event: "created", session });
  const { files, markers, survey } = await surveyWhole(worktree, worktree.place);
  const included = new Set(contents.included);
  const unversioned = new Set([...survey.untracked, ...survey.ignored]);
  const made = files.filter((path) => covers(unversioned, path) && !included.has(path));
  const generated = [...survey.edited, ...made, ...markers];
  await sealManifest(worktree, { ...contents, generated }, survey.edited);
}

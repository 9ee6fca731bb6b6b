import { Failure } from "../errors.ts";
import { covers } from "../files/paths.ts";
import { endOf } from "../process.ts";
import type { Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { runCommand } from "./commands.ts";
import { contentsWithStatus } from "./contents.ts";
import { type Contents, sealManifest } from "./manifest.ts";

/** Runs `onCreate`, then notes all that the tree holds so far as not being work. */
export async function runOnCreate(
  worktree: Worktree<Named>,
  commands: string[],
  contents: Omit<Contents, "generated">,
  session?: string,
): Promise<void> {
  if (commands.length === 0) return await sealManifest(worktree, { ...contents, generated: [] });
  for (const [index, command] of commands.entries()) {
    worktree.context.system.progress(`running ${command}`);
    const { code, stdout, stderr } = await runCommand(worktree, command, worktree.place, {
      event: "created",
      session,
    });
    if (code === 0) continue;
    throw new Failure(
      `onCreate command ${index + 1} failed with exit code ${code}`,
      'fix the command, or change "onCreate" in wthook.json',
      [`$ ${command}`, endOf(stdout), endOf(stderr)].filter(Boolean).join("\n"),
    );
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

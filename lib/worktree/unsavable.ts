import { at, parentOf } from "../files/paths.ts";
import { isFolder } from "../files/read.ts";
import { VCS_NAMES } from "../vcs/backend.ts";
import { BACKENDS } from "../vcs/backends.ts";
import { SYSTEMS } from "../vcs/systems.ts";
import { bareHeadsAmong, contentsOf, examine } from "./findings.ts";
import type { Worktree } from "./worktree.ts";

/** Whether a trashed tree has commits that no ref in the project and no bundle can take over. */
export async function hasUnsavableCommits(worktree: Worktree): Promise<boolean> {
  const { context: { system }, record, trash } = worktree;
  const findings = await examine(worktree, trash).catch(() => undefined);
  if (findings?.survey.commitsNeedTree) return true;
  const { files, markers } = findings
    ? { files: [findings.added, findings.private].flat(), markers: findings.nested }
    : contentsOf(trash, record.project.vcs);
  for (const marker of [...markers, ...bareHeadsAmong(trash, files)]) {
    const named = VCS_NAMES.find((name) => marker.endsWith(`.${name}`));
    // A linked worktree's commits live in its own repository.
    if (named && !isFolder(at(trash, marker))) continue;
    const [vcs, folder] = [named ?? "git", at(trash, parentOf(marker))];
    if (!SYSTEMS[vcs].projectAt(folder)) continue;
    if (await BACKENDS[vcs].hasUnpushedCommits(folder, system).catch(() => true)) return true;
  }
  return false;
}

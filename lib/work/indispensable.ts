import { at, parentOf } from "../files/paths.ts";
import { isFolder } from "../files/read.ts";
import { asCommand, counted } from "../text.ts";
import { VCS_NAMES } from "../vcs/backend.ts";
import { BACKENDS } from "../vcs/backends.ts";
import { SYSTEMS } from "../vcs/systems.ts";
import { bareHeadsAmong, contentsOf, examine } from "../worktree/findings.ts";
import type { Worktree } from "../worktree/worktree.ts";

const UNSAVABLE =
  "it has commits that cannot be saved apart from it: restore it, and push or delete them";

/** Why a trashed tree must outlive its time: it holds what no ref and no bundle can take over. */
export async function whyIndispensable(worktree: Worktree): Promise<string | undefined> {
  const { context: { system }, record, trash } = worktree;
  const findings = await examine(worktree, trash).catch(() => undefined);
  if (findings?.survey.commitsNeedTree) return UNSAVABLE;
  const unlock = findings && unlockAdvice(worktree, trash, findings.survey.locks);
  if (unlock) return unlock;
  const { files, markers } = findings
    ? { files: [findings.added, findings.private].flat(), markers: findings.nested }
    : contentsOf(trash, record.project.vcs);
  for (const marker of [...markers, ...bareHeadsAmong(trash, files)]) {
    const named = VCS_NAMES.find((name) => marker.endsWith(`.${name}`));
    // A linked worktree's commits live in its own repository.
    if (named && !isFolder(at(trash, marker))) continue;
    const [vcs, folder] = [named ?? "git", at(trash, parentOf(marker))];
    if (!SYSTEMS[vcs].projectAt(folder)) continue;
    if (await BACKENDS[vcs].hasUnpushedCommits(folder, system).catch(() => true)) return UNSAVABLE;
  }
  return undefined;
}

/** What to tell the user of the locks that a tree holds. wthook never frees one by itself. */
export function unlockAdvice(
  { repository }: Worktree,
  root: string,
  locks: string[],
): string | undefined {
  const command = locks.length > 0 &&
    repository.unlockCommand?.(locks.map((path) => at(root, path)));
  if (!command) return undefined;
  return `the worktree holds ${counted(locks.length, "lock")} on the server; to unlock, run: ${
    asCommand(command)
  }`;
}

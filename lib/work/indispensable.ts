import { at, nameOf, parentOf } from "../files/paths.ts";
import { isFolder } from "../files/read.ts";
import { contentsOf } from "../setup/contents.ts";
import { vcsOf } from "../state/context.ts";
import type { Worktree } from "../state/worktree.ts";
import { asCommand, counted } from "../text.ts";
import { BACKENDS, projectAt } from "../vcs/systems.ts";
import { bareMarkersAmong, findWork } from "./find.ts";

const UNSAVABLE =
  "it has commits that cannot be saved apart from it: restore it, and push or delete them";

/** Why a trashed tree must outlive its time: it holds what no ref and no bundle can take over. */
export async function whyIndispensable(worktree: Worktree): Promise<string | undefined> {
  const { context, store, trash } = worktree;
  const work = await findWork(worktree, trash, "before deletion").catch(() => undefined);
  if (work?.status.commitsNeedTree) return UNSAVABLE;
  const unlock = work && unlockAdvice(worktree, trash, work.status.locks);
  if (unlock) return unlock;
  const { files, markers } = work
    ? { files: [work.added, work.private].flat(), markers: work.nested }
    : contentsOf(worktree, trash, "", "before deletion");
  for (const marker of [...markers, ...bareMarkersAmong(trash, files)]) {
    const folder = at(trash, parentOf(marker));
    const named = BACKENDS.find(({ metadata }) => metadata === nameOf(marker));
    // A linked worktree's commits live in its own repository.
    const project = named
      ? isFolder(at(trash, marker)) && named.projectAt?.(folder)
      : projectAt(folder);
    if (!project) continue;
    const hasOwn = vcsOf(context, project, store).status().then((reader) =>
      reader.hasUnpushedCommits?.()
    );
    if (await hasOwn.catch(() => true)) return UNSAVABLE;
  }
  return undefined;
}

/** What to tell the user of the locks that a tree holds. wthook never frees one by itself. */
export function unlockAdvice({ vcs }: Worktree, root: string, locks: string[]): string | undefined {
  const command = locks.length > 0 &&
    vcs.unlockFilesCommand?.(locks.map((path) => at(root, path)));
  if (!command) return undefined;
  return `the worktree holds ${counted(locks.length, "lock")} on the server; to unlock, run: ${
    asCommand(command)
  }`;
}

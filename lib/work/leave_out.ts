import { deleteTree } from "../files/delete.ts";
import { at } from "../files/paths.ts";
import { Worktree } from "../state/worktree.ts";
import { findWork } from "./find.ts";

/** Deletes those of the files that the agent has not written, which is no work. Returns them. */
export async function leaveOut(worktree: Worktree, files: string[]): Promise<string[]> {
  const { place, vcs } = worktree;
  const work = await findWork(worktree, place);
  const written = new Set(
    [work.edited, work.scheduled, work.added, work.private, work.ignored].flat(),
  );
  const paths = files.filter((path) => !written.has(path));
  work.manifest.noteLeftOut(paths);
  await (await vcs.trees()).overlookDeletion?.(worktree.at(place), paths);
  for (const path of paths) deleteTree(at(place, path));
  return paths;
}

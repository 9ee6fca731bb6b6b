import { type Change, pathsOf } from "./change.ts";
import type { ChangeSet } from "./changes.ts";
import type { Incoming } from "./compare.ts";
import { treeReader } from "./origins.ts";
import type { SentFiles } from "./sent.ts";

/**
 * All that a checkout is to be compared on: the tree's changes, and the paths that were sent and
 * hold no work now. Those were taken back, or are the user's own draft.
 */
export async function withSentPaths(
  changeSet: ChangeSet,
  sent: SentFiles,
  except: string[] = [],
): Promise<Incoming> {
  const { worktree, root, changes, leftBehind, origins, isChosen = () => true } = changeSet;
  const named = new Set([
    ...pathsOf(changes),
    ...except,
    ...leftBehind.filter(({ isWork }) => isWork).map(({ path }) => path),
  ]);
  const paths = [...sent.keys()].filter((path) =>
    !named.has(path) && isChosen(path) && !origins.manifest.isLeftOut(path)
  );
  if (paths.length === 0) return changeSet;
  const read = await treeReader(worktree, root, paths);
  const idle: Change[] = [];
  for (const path of paths.sort()) {
    const isDraft = origins.untouchedDraft.has(path) || origins.revertedDraft.has(path);
    const draft = isDraft ? origins.sent.draft.get(path) : undefined;
    const work = draft?.sent ?? await read(path);
    idle.push({ path, base: work, work, committed: draft?.base });
  }
  // What is there comes first, as it may claim a name that is gone.
  const { there = [], gone = [] } = Object.groupBy(
    idle,
    ({ work }) => work.kind === "absent" ? "gone" : "there",
  );
  return { ...changeSet, changes: [...changes, ...there, ...gone] };
}

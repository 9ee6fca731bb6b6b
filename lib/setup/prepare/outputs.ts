import { copyTree, Selection } from "../../files/copy.ts";
import { at, covers } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { Patterns } from "../../files/patterns.ts";
import { infoOf } from "../../files/read.ts";
import { childrenOf, type Entry, readableChildrenOf, walk } from "../../files/walk.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { scratchIn } from "../../state/context.ts";
import { Worktree } from "../../state/worktree.ts";
import { METADATA_FOLDERS } from "../../vcs/systems.ts";

/** What a step has left in a tree. */
export interface Outputs {
  /** The outermost paths that match and hold nothing versioned. */
  tops: string[];
  /** Those, and all that is in them. */
  entries: Entry[];
  bytes: number;
  /** A versioned file that matches, and that is not as it was checked out. */
  versioned?: string;
}

export async function findOutputs(worktree: Worktree, step: PrepareStep): Promise<Outputs> {
  const [{ place, context }, patterns] = [worktree, new Patterns(step.outputs)];
  const status = await (await worktree.vcs.status()).statusOf(worktree.at(place));
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  function topsAt(entry: Entry): Entry[] {
    const { path, name, kind } = entry;
    if (METADATA_FOLDERS.includes(name)) return [];
    const matches = patterns.matches(path, kind === "folder");
    if (matches && covers(unversioned, path)) return [entry];
    if (kind !== "folder" || !(matches || patterns.mayMatchBelow(path))) return [];
    const children = readableChildrenOf(place, path) ?? [];
    const inner = children.flatMap(topsAt);
    const found = new Set(inner);
    return matches && children.every((child) => found.has(child)) ? [entry] : inner;
  }
  const tops = childrenOf(place, "").flatMap(topsAt);
  const entries: Entry[] = [];
  for (const top of tops) {
    entries.push(top);
    if (top.kind === "folder") walk(place, top.path, (entry) => entries.push(entry) > 0, () => {});
  }
  let bytes = 0;
  const shared = entries.filter(({ path, kind }) => {
    const { size = 0, nlink } = kind === "file" && infoOf(at(place, path)) || {};
    bytes += size;
    return (nlink ?? 1) > 1;
  });
  // pnpm and uv hard-link to a store of theirs, through which an edit would reach other trees.
  if (shared.length > 0) {
    const copies = scratchIn(context, worktree.store);
    await copyTree(context.system, { from: place, to: copies, selection: Selection.of(shared) });
    for (const { path } of shared) rename(at(copies, path), at(place, path));
  }
  const versioned = status.edited.find((path) => patterns.matches(path));
  return { tops: tops.map(({ path }) => path), entries, bytes, versioned };
}

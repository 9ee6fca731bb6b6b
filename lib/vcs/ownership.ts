// For a system whose trees are plain checkouts: tells wthook's from one made later at the same path.
import { at } from "../files/paths.ts";
import { exists, modifiedAt, textOf } from "../files/read.ts";
import type { Tree } from "./tree.ts";

/** The file that names a tree which has no metadata of a system's. */
export const MARKER = ".wthook-tree";

const fileIn = (path: string, metadata: string) => at(path, `${metadata}/wthook-id`);

export function markAsOwn(tree: Tree, metadata: string): void {
  Deno.writeTextFileSync(fileIn(tree.path, metadata), tree.id);
}

/** A tree is marked once all of its files are written. */
export const markedAt = (path: string, metadata: string): number =>
  modifiedAt(fileIn(path, metadata));

/** What such a system's backend knows from its metadata folder and one file in it. */
export function plainCheckouts(name: string, metadata: string, file: string) {
  return {
    name,
    metadata,
    projectAt: (path: string) =>
      exists(at(path, `${metadata}/${file}`)) ? { vcs: name, path, checkout: path } : undefined,
    idAt: (path: string) => textOf(fileIn(path, metadata)),
    checkedOutAt: ({ path }: Tree) => markedAt(path, metadata),
  };
}

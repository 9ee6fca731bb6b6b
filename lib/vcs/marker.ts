import { at, METADATA_FOLDERS } from "../files/paths.ts";
import { exists, textOf } from "../files/read.ts";
import type { Tree } from "./backend.ts";

// Tells wthook's checkout from one that somebody made later at the same path.
const MARKER = "wthook-id";

export function mark(tree: Tree, metadata: string): void {
  Deno.writeTextFileSync(at(tree.path, `${metadata}/${MARKER}`), tree.id);
}

export function isMarked(tree: Tree, metadata: string): boolean {
  if (exists(at(tree.path, metadata))) {
    return textOf(at(tree.path, `${metadata}/${MARKER}`)) === tree.id;
  }
  return !hasMetadata(tree);
}

export const hasMetadata = (tree: Tree): boolean =>
  METADATA_FOLDERS.some((name) => exists(at(tree.path, name)));

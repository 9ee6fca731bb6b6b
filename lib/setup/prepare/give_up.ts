import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { deleteIfEmpty, deleteTree } from "../../files/delete.ts";
import { at, covers, obstacleAbove, outermost, parentOf } from "../../files/paths.ts";
import { exists, infoOf, isFolder, isSameFile } from "../../files/read.ts";
import { moveTree } from "../../files/write.ts";
import { setsIn } from "../../state/context.ts";
import { asArgument } from "../../state/names.ts";
import type { Named } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { METADATA_FOLDERS } from "../../vcs/metadata.ts";
import { CachedStep, copyOutputs } from "./cache.ts";

// A tree that nobody uses does without the outputs that the cache has, file by file.

const GivenUp = z.object({ paths: z.record(z.string(), z.array(z.string())) });

const listOf = ({ record }: Worktree) => `${record.id}/given-up.json`;

/** Returns the bytes that it has freed. */
export async function giveUpOutputs(worktree: Worktree<Named>, root: string): Promise<number> {
  const { context, store, record } = worktree;
  const outputs = new Set(worktree.outputs);
  const paths: Record<string, string[]> = {};
  const taken = new Set<string>();
  for (const key of record.preparedAs?.filter(Boolean) ?? []) {
    const cached = setsIn(context, store).find(key, CachedStep);
    if (!cached?.details.relocation || !await cached.isIntact(context.system)) continue;
    const same: string[] = [];
    // Folders come before their content, so nothing is reached through a link.
    const entered = new Set(
      cached.details.tops.filter((top) => !obstacleAbove(root, top)).map(parentOf),
    );
    for (const { path, name, kind } of cached.entries()) {
      if (
        !entered.has(parentOf(path)) || METADATA_FOLDERS.includes(name) || !covers(outputs, path)
      ) continue;
      if (kind === "folder" && isFolder(at(root, path))) entered.add(path);
      else if (taken.has(path) || !isSameFile(at(cached.files, path), at(root, path))) continue;
      same.push(path);
      taken.add(path);
    }
    paths[key] = same;
  }

  ensureDirSync(worktree.at(root).extras);
  store.write("extras", listOf(worktree), { paths });
  worktree.update({
    lacksOutputs: true,
    sets: [...new Set([...record.sets ?? [], ...Object.keys(paths)])],
  });
  // Its time says how long the tree has been idle.
  const { atime, mtime } = Deno.statSync(root);
  let bytes = 0;
  for (const path of [...taken].sort().reverse()) {
    const info = infoOf(at(root, path));
    if (info?.isDirectory) deleteIfEmpty(at(root, path));
    else if (deleteTree(at(root, path))) bytes += info!.size;
  }
  Deno.utimeSync(root, atime ?? mtime!, mtime!);
  return bytes;
}

export async function restoreGivenUp(worktree: Worktree<"active">): Promise<void> {
  const { context, store, place } = worktree;

  const given = Object.entries(store.read("extras", listOf(worktree), GivenUp)?.paths ?? {});
  for (const [key, paths] of given) {
    const cached = setsIn(context, store).find(key, CachedStep);
    const missing = new Set(paths.filter((path) => !exists(at(place, path))));
    const entries = cached?.entries().filter(({ path }) => missing.has(path));
    const copies = cached && entries?.length === missing.size &&
      await copyOutputs(worktree, cached, entries);
    if (!copies) {
      const cause = "its outputs had been left to the cache, which has lost them";
      worktree.update({ failedStep: { cause, output: "", outputFile: "" } });
      context.system.note(`${cause}: run \`wthook prepare ${asArgument(worktree.record.name)}\``);
      continue;
    }
    for (const path of outermost([...missing])) {
      if (!obstacleAbove(place, path)) moveTree(at(copies, path), at(place, path));
    }
  }
  const sets = worktree.record.sets?.filter((key) => !given.some(([own]) => own === key));
  worktree.update({ lacksOutputs: undefined, sets });
  deleteTree(store.path("extras", listOf(worktree)));
}

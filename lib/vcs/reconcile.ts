// The conflicts of an update that only wthook can settle, as it knows what the tree has handed on.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { rename } from "../files/patience.ts";
import { type Version, versionAt } from "../files/version.ts";
import { draftOf } from "../files/write.ts";
import { writtenVersion } from "../merge/versions.ts";
import type { BackendContext } from "./backend.ts";
import type { TreeRequest } from "./trees.ts";

/** A file with its merge result, which lies in a scratch folder. */
export interface Reconciled {
  path: string;
  before: Version;
  after: Version;
}

/** Merges these files of the folder `ours` with those of the new base, in `theirs`. */
export async function reconcile(
  { scratch }: BackendContext,
  request: TreeRequest,
  paths: string[],
  folders: { ours: string; theirs: string },
): Promise<{ files: Reconciled[]; conflicts: string[] }> {
  const [files, conflicts] = [[] as Reconciled[], [] as string[]];
  for (const path of paths) {
    const [before, theirs] = [
      await versionAt(folders.ours, path),
      await versionAt(folders.theirs, path),
    ];
    const merged = before.kind === "file" && theirs.kind === "file" &&
      await request.mergeCarried?.(path, before, theirs);
    const after = merged && await writtenVersion(scratch(), merged, merged.executable);
    if (after) files.push({ path, before, after });
    else conflicts.push(path);
  }
  return { files, conflicts };
}

export async function ensureUnedited(
  root: string,
  files: Omit<Reconciled, "after">[],
): Promise<void> {
  for (const { path, before } of files) {
    if ((await versionAt(root, path)).fingerprint === before.fingerprint) continue;
    throw new Failure(`${path} was edited during the update, so nothing was changed`, "retry");
  }
}

export function putInto(root: string, files: Reconciled[]): void {
  for (const { path, after } of files) {
    const file = at(root, path);
    ensureDirSync(dirname(file));
    Deno.copyFileSync(after.source, draftOf(file));
    rename(draftOf(file), file);
  }
}

import { isDenial } from "../errors.ts";
import { platform } from "../platform.ts";
import { isHeld, patiently } from "./patience.ts";
import { at } from "./paths.ts";
import { infoOf, unlessAbsent } from "./read.ts";
import { childrenOf } from "./walk.ts";

/**
 * The one function that deletes. It removes a link, never what the link points to, and says
 * whether there was anything to remove.
 */
export function deleteTree(path: string): boolean {
  const remove = () =>
    unlessAbsent(() => {
      Deno.removeSync(path, { recursive: true });
      return true;
    }) ?? false;
  try {
    return remove();
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied && !isDenial(error)) makeDeletable(path);
    else if (!isHeld(error)) throw error;
    return patiently(remove);
  }
}

/** The same for a whole tree, without holding up other tasks, which may hold locks. */
export async function deleteLargeTree(path: string): Promise<void> {
  // Whatever stops it here is dealt with, or thrown, below.
  await Deno.remove(path, { recursive: true }).catch(() => {});
  deleteTree(path);
}

/** Deletes a folder only if it holds nothing, and says whether it is gone. */
export function deleteIfEmpty(folder: string): boolean {
  const info = infoOf(folder);
  if (!info?.isDirectory) return !info;
  try {
    Deno.removeSync(folder);
    return true;
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}

function makeDeletable(path: string): void {
  const info = infoOf(path);
  if (info?.isDirectory) {
    Deno.chmodSync(path, 0o700);
    for (const entry of childrenOf(path, "")) makeDeletable(at(path, entry.path));
  } else if (info?.isFile && !platform.hasModes) {
    // Only Windows refuses to delete a read-only file. Elsewhere its mode is left alone, as a
    // hard link shares it with the user's checkout.
    Deno.chmodSync(path, 0o600);
  }
}

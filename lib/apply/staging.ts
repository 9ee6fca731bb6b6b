import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import { Failure } from "../errors.ts";
import { copyVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { at, child, obstacleAbove } from "../files/paths.ts";
import { rename } from "../files/patience.ts";
import { exists, isFolder, namesIn } from "../files/read.ts";
import type { Version } from "../files/version.ts";
import { ignoreAllIn } from "../files/write.ts";
import type { System } from "../system.ts";
import { STAGING_FOLDER } from "../vcs/delivery.ts";
import { METADATA_FOLDERS } from "../vcs/metadata.ts";

const RESERVE_BYTES = 256 * 1024;

/**
 * A folder on the checkout's own disk. New versions are written there in full before anything
 * changes, and the user's files wait there. So all else, and an undo, is renames that need no space.
 */
export class Staging {
  readonly #folder: string;

  constructor(private readonly checkout: string) {
    // No commit can pick up what lies among the system's own files.
    const metadata = METADATA_FOLDERS.find((name) => isFolder(at(checkout, name))) ?? "";
    this.#folder = at(checkout, child(metadata, STAGING_FOLDER));
  }

  open(): void {
    Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    ignoreAllIn(this.#folder);
  }

  close(): void {
    deleteTree(this.#folder);
  }

  /** Sets room aside for the system's own records, as svn cannot even unlock on a full disk. */
  reserve(...slots: string[]): void {
    for (const slot of slots) {
      Deno.writeFileSync(at(this.#folder, slot), new Uint8Array(RESERVE_BYTES));
    }
  }

  discard(...slots: string[]): void {
    for (const slot of slots) deleteTree(at(this.#folder, slot));
  }

  has(slot: string): boolean {
    return exists(at(this.#folder, slot));
  }

  async write(system: System, slot: string, version: Version, mode?: number): Promise<void> {
    const draft = at(this.#folder, slot);
    await copyVersion(system, version, draft);
    // On Windows this is the read-only attribute, as for a file that needs a lock.
    if (mode !== undefined) Deno.chmodSync(draft, mode);
  }

  /** Takes out a file, a link or an empty folder that has just been read there. */
  takeOut({ kind, source }: Version, slot: string): void {
    if (kind === "absent" || (kind === "folder" && namesIn(source).length > 0)) return;
    rename(source, at(this.#folder, slot));
  }

  putIn(slot: string, path: string): void {
    const obstacle = obstacleAbove(this.checkout, path);
    if (obstacle) {
      throw new Failure(`${obstacle} is in the way of ${path}`, "move it away, then retry");
    }
    const draft = at(this.#folder, slot);
    const file = at(this.checkout, path);
    try {
      Deno.renameSync(draft, file);
    } catch {
      if (isFolder(draft) && isFolder(file)) return;
      ensureDirSync(dirname(file));
      rename(draft, file);
    }
  }
}

/** A file keeps the mode of the one that it replaces, apart from the executable bit. */
export function modeInPlaceOf(
  replaced: Version | undefined,
  version: Version,
  isWritable = false,
): number | undefined {
  if (version.kind !== "file" || replaced?.kind !== "file") return undefined;
  const plain = Deno.lstatSync(replaced.source).mode! & 0o666 | (isWritable ? 0o200 : 0);
  return version.executable ? plain | (plain & 0o444) >> 2 : plain;
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { basename, dirname } from "@std/path";
import { platform } from "../platform.ts";
import { encode } from "../text.ts";
import { deleteTree } from "./delete.ts";
import { at } from "./paths.ts";
import { rename } from "./patience.ts";
import { exists, infoOf, textOf } from "./read.ts";

/** A name beside the path for its new content. It fits wherever the path's own name does. */
export function draftOf(path: string): string {
  const isLong = encode(basename(path)).length > 240;
  return `${isLong ? [...path].slice(0, -20).join("") : path}.wthook-new`;
}

/** Replaces a file in one step, keeping its mode. The caller sees to it that nobody else writes. */
export function replaceFile(path: string, content: string, modeIfNew = 0o600): void {
  const draft = draftOf(path);
  const mode = (infoOf(path)?.mode ?? modeIfNew) & 0o777;
  try {
    deleteTree(draft);
    Deno.writeTextFileSync(draft, content, { mode, createNew: true });
    rename(draft, path);
  } catch (error) {
    deleteTree(draft);
    throw error;
  }
}

export function setMode(path: string, mode: number): void {
  if (platform.hasModes) Deno.chmodSync(path, mode);
}

/** Moves a tree by one rename. */
export function moveTree(from: string, to: string, deadline?: number): void {
  ensureDirSync(dirname(to));
  rename(from, to, deadline);
}

/** Whether Deno's permission system lets this run write there. */
export function mayWrite(path: string): boolean {
  return Deno.permissions.querySync({ name: "write", path }).state === "granted";
}

/** Keeps a folder out of the status of any git or jj checkout that it lies in. */
export function ignoreAllIn(folder: string): void {
  const file = at(folder, ".gitignore");
  if (!exists(file)) Deno.writeTextFileSync(file, IGNORE_ALL);
}

export const ignoresAll = (folder: string): boolean =>
  textOf(at(folder, ".gitignore")) === IGNORE_ALL;

const IGNORE_ALL = "# Written by wthook.\n*\n";

import * as posix from "@std/path/posix";
import * as windows from "@std/path/windows";
import { type Platform, platform } from "./platform.ts";

/** The form in which two spellings of one path are equal. */
export function pathKey(path: string, on: Platform = platform): string {
  const normal = on.os === "windows"
    ? windows.normalize(path.replace(/^\\\\\?\\UNC\\/, "\\\\").replace(/^\\\\\?\\/, ""))
    : posix.normalize(path);
  const ended = normal.endsWith(on.separator) ? normal : normal + on.separator;
  return on.foldsNames ? ended.normalize("NFC").toLowerCase() : ended;
}

export function isSamePath(a: string, b: string, on: Platform = platform): boolean {
  return pathKey(a, on) === pathKey(b, on);
}

/** Whether `path` is `folder` or below it. Compares text, so both must be real paths. */
export function isWithin(folder: string, path: string, on: Platform = platform): boolean {
  return pathKey(path, on).startsWith(pathKey(folder, on));
}

export function isSystemFolder(path: string, on: Platform = platform): boolean {
  return /^[a-z]:\\$/.test(pathKey(path, on)) ||
    on.systemTrees.some((tree) => isWithin(tree, path, on)) ||
    [...on.systemTrees, ...on.sharedFolders].some((folder) => isWithin(path, folder, on));
}

/** Claude Code accepts no worktree on a network share. */
export function isNetworkPath(path: string, on: Platform = platform): boolean {
  return on.os === "windows" && pathKey(path, on).startsWith("\\\\");
}

/** Windows gives these names to devices, whatever extension follows. */
export function isReservedName(name: string): boolean {
  return /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name);
}

/** Git Bash can make a file by such a name, which Deno then cannot open. */
export const isDeviceName = (name: string, on: Platform = platform): boolean =>
  on.os === "windows" && isReservedName(name);

/** A path relative to a checkout is always spelt with "/" inside wthook. */
export function withSlashes(path: string, on: Platform = platform): string {
  return path.replaceAll(on.separator, "/");
}

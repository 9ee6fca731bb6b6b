// Paths relative to a checkout, spelt with "/". The empty path is the checkout itself.
import { relative } from "@std/path";
import { platform } from "../platform.ts";
import { isWithin, withSlashes } from "../platform_paths.ts";
import { infoOf } from "./read.ts";

export type PathTest = (path: string, isFolder: boolean) => boolean;

export const child = (folder: string, name: string): string => folder ? `${folder}/${name}` : name;

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** The absolute form. Skips `join`'s normalising, which is slow over a whole tree. */
export function at(root: string, path: string): string {
  if (!path) return root;
  const { separator } = platform;
  return root + separator + (separator === "/" ? path : path.replaceAll("/", separator));
}

/** The folders above the path, outermost first, without the checkout itself. */
export function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

/** The top-level names that the paths are at or below. */
export function topsOf(paths: string[]): string[] {
  return [...new Set(paths.map((path) => path.split("/")[0]!))];
}

export function isAtOrBelow(folder: string, path: string): boolean {
  return !folder || path === folder || path.startsWith(`${folder}/`);
}

/** Whether the set has the path or a folder above it. */
export function covers(paths: ReadonlySet<string>, path: string): boolean {
  for (; path; path = parentOf(path)) if (paths.has(path)) return true;
  return false;
}

/** The first thing above the path that is not a folder: a link or a file in the way. */
export function obstacleAbove(root: string, path: string): string | undefined {
  return ancestorsOf(path).find((folder) => infoOf(at(root, folder))?.isDirectory === false);
}

/** Whether a path belongs to a sparse checkout of these folders, by git's cone rule. */
export function inCone(cone: string[], path: string, isFolder: boolean): boolean {
  const folder = isFolder ? path : parentOf(path);
  return cone.length === 0 ||
    cone.some((wanted) => isAtOrBelow(wanted, folder) || isAtOrBelow(folder, wanted));
}

/** Equal for the names that are one file where letter case and Unicode form are ignored. */
export const foldName = (path: string): string => path.normalize("NFC").toLowerCase();

/** Whether a program printed a name that is not UTF-8, and so cannot be spelt again. */
export const isMisread = (path: string): boolean => path.includes("\ufffd");

/** The paths by the part that they lie in, relative to it. "" has those in no part. */
export function byPart(paths: string[], parts: string[]): Map<string, string[]> {
  const groups = Map.groupBy(
    paths,
    (path) => parts.find((part) => path.startsWith(`${part}/`)) ?? "",
  );
  return new Map(
    [...groups].map(([part, inside]) => [
      part,
      inside.map((path) => part ? path.slice(part.length + 1) : path),
    ]),
  );
}

/** The paths that are not below another of them. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !covers(all, parentOf(path)));
}

/** Every folder above one of the files. */
export function foldersOf(files: string[]): Set<string> {
  const folders = new Set<string>();
  for (const file of files) {
    for (let path = parentOf(file); path && !folders.has(path); path = parentOf(path)) {
      folders.add(path);
    }
  }
  return folders;
}

/** The path in the checkout that an absolute path stands for, if it lies there. */
export function pathInside(checkout: string, absolute: string): string | undefined {
  return isWithin(checkout, absolute) ? withSlashes(relative(checkout, absolute)) : undefined;
}

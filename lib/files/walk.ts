import { isDeviceName } from "../platform_paths.ts";
import { at, child, nameOf, obstacleAbove } from "./paths.ts";
import { entriesOf, infoOf } from "./read.ts";

export interface Entry {
  path: string;
  name: string;
  kind: "file" | "link" | "folder" | "special";
}

export function entryKindOf(entry: Deno.DirEntry | Deno.FileInfo): Entry["kind"] {
  if (entry.isSymlink) return "link";
  if (entry.isDirectory) return "folder";
  return entry.isFile ? "file" : "special";
}

export function entryAt(root: string, path: string): Entry | undefined {
  const info = infoOf(at(root, path));
  return info && { path, name: nameOf(path), kind: entryKindOf(info) };
}

export function childrenOf(root: string, folder: string): Entry[] {
  return entriesOf(at(root, folder)).map((entry) => ({
    path: child(folder, entry.name),
    name: entry.name,
    kind: isDeviceName(entry.name) ? "special" : entryKindOf(entry),
  }));
}

/** Undefined for a folder that is closed to this user, such as a container's volume. */
export function readableChildrenOf(root: string, folder: string): Entry[] | undefined {
  try {
    return childrenOf(root, folder);
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}

/**
 * Visits what is below `folder`, entering the folders for which `visit` is true, and no link. With
 * `onClosed`, a folder that cannot be read is no error.
 */
export function walk(
  root: string,
  folder: string,
  visit: (entry: Entry) => boolean,
  onClosed?: (folder: string) => void,
): void {
  const children = onClosed ? readableChildrenOf(root, folder) : childrenOf(root, folder);
  if (!children) onClosed?.(folder);
  for (const entry of children ?? []) {
    if (visit(entry) && entry.kind === "folder") walk(root, entry.path, visit, onClosed);
  }
}

/** The bytes that deleting the folder would free: hard-linked files are held elsewhere too. */
export async function ownBytes(
  root: string,
  enter: (entry: Entry) => boolean = () => true,
): Promise<number> {
  let bytes = 0;
  for (const folders = [""]; folders.length > 0;) {
    for (const entry of readableChildrenOf(root, folders.pop()!) ?? []) {
      if (entry.kind === "folder" && enter(entry)) folders.push(entry.path);
      const { size = 0, nlink } = entry.kind === "file" && infoOf(at(root, entry.path)) || {};
      if ((nlink ?? 1) <= 1) bytes += size;
    }
    // Lets other tasks go on, as they may hold locks.
    await Deno.lstat(root).catch(() => {});
  }
  return bytes;
}

/** What is on disk where new files are to come, apart from the paths that change along with them. */
export function inTheWayOf(root: string, added: string[], changing: Set<string>): string[] {
  return added.flatMap((path) => {
    const obstacle = obstacleAbove(root, path);
    if (obstacle) return changing.has(obstacle) ? [] : obstacle;
    let isInWay = infoOf(at(root, path))?.isDirectory === false;
    if (!isInWay) {
      walk(
        root,
        path,
        (inner) => !(isInWay ||= inner.kind !== "folder" && !changing.has(inner.path)),
      );
    }
    return isInWay ? path : [];
  });
}

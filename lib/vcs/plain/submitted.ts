// In Perforce, ignore rules bind only new files. p4 keeps those that were submitted read-only.
import { at, covers, foldersOf, parentOf } from "../../files/paths.ts";
import { infoOf } from "../../files/read.ts";
import { type Entry, entryAt, walk } from "../../files/walk.ts";
import { METADATA_FOLDERS } from "../metadata.ts";

export const isReadOnly = (file: string): boolean => {
  const info = infoOf(file);
  return !!info?.isFile && ((info.mode ?? 0o200) & 0o200) === 0;
};

export interface Submitted {
  /** The files, after the folders above them. */
  entries: Entry[];
  /** What lies beside them and is writable, as a file that is open for edit would be. */
  doubtful: string[];
}

/** Searches the `ignored` paths. `known` were found earlier, and may have been opened for edit since. */
export function submittedAmong(
  root: string,
  ignored: string[],
  known: Set<string>,
  isWanted: (entry: Entry) => boolean,
): Submitted {
  const files: string[] = [];
  const writable: string[] = [];
  function visit(entry: Entry): boolean {
    const { path, name, kind } = entry;
    if (METADATA_FOLDERS.includes(name) || !isWanted(entry)) return false;
    if (kind === "file") {
      (known.has(path) || isReadOnly(at(root, path)) ? files : writable).push(path);
    }
    return true;
  }
  for (const entry of ignored.flatMap((path) => entryAt(root, path) ?? [])) {
    if (visit(entry) && entry.kind === "folder") walk(root, entry.path, visit, () => {});
  }

  const tops = new Set(ignored);
  const folders = [...foldersOf(files)].filter((folder) => covers(tops, folder)).sort();
  const holders = new Set(folders);
  return {
    entries: [...folders, ...files].flatMap((path) => entryAt(root, path) ?? []),
    doubtful: writable.filter((path) => holders.has(parentOf(path))),
  };
}

import { run } from "../process.ts";
import type { System } from "../system.ts";
import { at } from "./paths.ts";
import { exists, infoOf, isFolder, modifiedAt } from "./read.ts";
import { walk } from "./walk.ts";

/**
 * Whether nothing in the folder was written, added or deleted after the file `timeFile` was. A look at
 * the folders alone is quicker, and misses only a file that was written in place.
 */
export async function isUnchangedSince(
  system: System,
  folder: string,
  timeFile: string,
  depth: "all" | "folders" = "all",
): Promise<boolean> {
  if (!isFolder(folder) || !exists(timeFile)) return false;
  const { search } = system.programs;
  // A copy may keep a time that lies ahead, and a new hard link moves the change time alone.
  if (search) {
    const tests = [
      ...depth === "folders" ? ["-type", "d"] : [],
      "-newer",
      timeFile,
      "-cnewer",
      timeFile,
    ];
    const { code, stdout } = await run(system, [search, ".", ...tests, "-print", "-quit"], {
      cwd: folder,
    });
    return code === 0 && stdout === "";
  }
  const writtenAt = modifiedAt(timeFile);
  const isOld = (path: string) => {
    const { mtime, ctime = mtime } = infoOf(at(folder, path)) ?? {};
    return Math.min(Number(mtime), Number(ctime ?? mtime)) <= writtenAt;
  };
  let isUnchanged = isOld("");
  walk(
    folder,
    "",
    ({ path, kind }) => isUnchanged &&= (depth === "folders" && kind !== "folder") || isOld(path),
  );
  return isUnchanged;
}

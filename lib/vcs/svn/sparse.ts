import { at, covers, inCone, parentOf } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import { SECOND } from "../../text.ts";
import { type Svn, target, UPDATE } from "./client.ts";

/** The outermost folders that a sparse checkout of `cone` does without. */
export function foldersOutside(root: string, cone: string[]): string[] {
  const outside: string[] = [];
  const wanted = new Set(cone);
  walk(root, "", ({ path, name, kind }) => {
    if (kind !== "folder" || name === ".svn" || covers(wanted, path)) return false;
    if (inCone(cone, path, true)) return true;
    // An external is a working copy of its own, and comes back with every update.
    if (!exists(at(root, `${path}/.svn`))) outside.push(path);
    return false;
  });
  return outside;
}

export async function exclude(copy: Svn, folders: string[]): Promise<void> {
  if (folders.length === 0) return;
  const versioned = new Set<string>();
  for (const parent of new Set(folders.map(parentOf))) {
    const listed = await copy.info([parent], ["--depth", "immediates"]);
    for (const { path, depth } of listed) if (depth !== "exclude") versioned.add(path);
  }
  await copy.runOn(
    [...UPDATE, "--set-depth", "exclude"],
    folders.filter((path) => versioned.has(path)),
  );
}

/**
 * svn excludes an unchanged folder first, and only then turns to the server and fails. With no
 * settings folder of the user's, it has no password to be refused again.
 */
export async function excludeOffline(copy: Svn, folders: string[]) {
  for (const folder of folders) {
    const flags = [
      "--config-dir",
      copy.context.scratch(),
      "--set-depth",
      "exclude",
      target(folder),
    ];
    if ((await copy.try([...UPDATE, ...flags], SECOND)).timedOut) await copy.run(["cleanup"]);
    if (exists(at(copy.folder, folder))) {
      copy.system.note(`svn needs the server to leave out ${folder}`);
    }
  }
}

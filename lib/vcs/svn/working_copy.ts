import { ensureDirSync } from "@std/fs/ensure-dir";
import { at, child } from "../../files/paths.ts";
import { exists, versionOf } from "../../files/read.ts";
import { databaseOf, type Item, Svn } from "./client.ts";

/** The tops of the working copy and of each external in it. */
export function rootsOf(statuses: Item[]): string[] {
  return [
    "",
    ...new Set(statuses.filter(({ item }) => item === "external").map(({ path }) => path)),
  ];
}

/** Changes whenever svn changes anything in these working copies. */
export function stateOf(folder: string, roots: string[]): string {
  return roots.map((root) => {
    const database = databaseOf(at(folder, root));
    return `${versionOf(database)} ${versionOf(`${database}-journal`)}`;
  }).join();
}

/** Gives `to` the metadata of `from`, sharing the pristine files, which never change. */
export async function copyMetadata(svn: Svn, to: string, roots: string[], checksums?: string[]) {
  const { system, folder: from } = svn;
  for (const root of roots) {
    const inside = (folder: string, name: string) => at(folder, child(root, `.svn/${name}`));
    ensureDirSync(inside(to, "tmp"));
    for (
      const name of ["wc.db", "format", "entries"].filter((name) => exists(inside(from, name)))
    ) {
      await Deno.copyFile(inside(from, name), inside(to, name));
    }
    await system.launcher.linkUnchanging(
      inside(from, "pristine"),
      inside(to, "pristine"),
      checksums?.map(pristineOf),
    );
  }
}

export const pristineOf = (checksum: string): string =>
  `${checksum.slice(0, 2)}/${checksum}.svn-base`;

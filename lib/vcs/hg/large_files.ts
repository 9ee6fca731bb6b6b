// The largefiles and lfs extensions keep content outside the history.
import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import type { Hg } from "./client.ts";

const STORES = {
  "largefiles.usercache": ".hg/largefiles",
  "lfs.usercache": ".hg/store/lfs/objects",
};

/** Without this, `hg bundle` sends the lfs content of its changesets to the server. */
export const NO_UPLOAD = ["lfs.url=null://"];

/** Settings that let an update find large files in the source's own stores, if it has any. */
export function largeFileStores({ folder }: Hg): string[] {
  return Object.entries(STORES).filter(([, store]) => exists(at(folder, store)))
    .map(([key, store]) => `${key}=${at(folder, store)}`);
}

/** Whether the clone holds large files that the user's repository lacks. */
export function hasOwnLargeFiles(clone: Hg, user: Hg): boolean {
  let found = false;
  for (const store of Object.values(STORES)) {
    walk(clone.folder, store, ({ path, name }) => {
      found ||= /^[0-9a-f]{40,}$/.test(name) && !exists(at(user.folder, path));
      return !found;
    });
  }
  return found;
}

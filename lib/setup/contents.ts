import { walk } from "../files/walk.ts";
import { delay, together } from "../process.ts";
import { Worktree } from "../state/worktree.ts";
import { METADATA_FOLDERS } from "../vcs/systems.ts";

/** What file managers leave in any folder that is opened. */
export const LITTER = [".DS_Store", "Thumbs.db", "desktop.ini"];

/** The files and links below a folder of a tree, the metadata of other checkouts, and closed folders. */
export function contentsOf({ vcs }: Worktree, root: string, folder = "") {
  const [files, markers, closed]: [string[], string[], string[]] = [[], [], []];
  walk(root, folder, ({ path, name, kind }) => {
    const isMetadata = METADATA_FOLDERS.includes(name);
    if (isMetadata && path !== vcs.metadata) markers.push(path);
    if (!isMetadata && (kind === "file" || kind === "link") && !LITTER.includes(name)) {
      files.push(path);
    }
    return !isMetadata;
  }, (folder) => closed.push(folder));
  return { files, markers, closed };
}

export async function contentsWithStatus(worktree: Worktree, root: string) {
  const { statusOf } = await worktree.vcs.status();
  // The pause lets the system's program start, so that it runs during the walk.
  const [status, contents] = await together([
    statusOf(worktree.at(root)),
    delay(0).then(() => contentsOf(worktree, root)),
  ]);
  return { status, ...contents };
}

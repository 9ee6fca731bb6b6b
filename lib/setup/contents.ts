import { backdatedAmong, touch } from "../files/backdated.ts";
import { covers } from "../files/paths.ts";
import { walk } from "../files/walk.ts";
import { delay, together } from "../process.ts";
import { Worktree } from "../state/worktree.ts";
import { METADATA_FOLDERS } from "../vcs/metadata.ts";
import type { Unversioned } from "../vcs/status.ts";
import { isLitter } from "./litter.ts";

/** Outputs are large, and are looked into only by the last check of a tree. */
export type Depth = "before deletion";

/** The files and links below a folder of a tree, the metadata of other checkouts, and closed folders. */
export function contentsOf(
  { vcs, outputs }: Pick<Worktree, "vcs" | "outputs">,
  root: string,
  folder = "",
  depth?: Depth,
) {
  const skipped = new Set(depth === "before deletion" ? [] : outputs);
  const files: string[] = [];
  const markers: string[] = [];
  const closed: string[] = [];
  walk(root, folder, ({ path, name, kind }) => {
    if (skipped.has(path)) return false;
    const isMetadata = METADATA_FOLDERS.includes(name);
    if (isMetadata && path !== vcs.metadata) markers.push(path);
    if (!isMetadata && (kind === "file" || kind === "link") && !isLitter(root, path)) {
      files.push(path);
    }
    return !isMetadata;
  }, (folder) => closed.push(folder));
  return { files, markers, closed };
}

export async function contentsWithStatus(worktree: Worktree, root: string, depth?: Depth) {
  const { statusOf } = await worktree.vcs.status();
  const tree = worktree.at(root);
  function survey() {
    const contents = contentsOf(worktree, root, "", depth);
    return {
      contents,
      backdated: backdatedAmong(root, contents.files, worktree.vcs.checkedOutAt?.(tree)),
    };
  }
  // The pause lets the system's program start, so that it runs during the walk.
  const [first, { contents, backdated }] = await together([statusOf(tree), delay(0).then(survey)]);
  const reported = new Set([first.untracked, first.ignored, first.edited, worktree.outputs].flat());
  const overlooked = backdated.filter((path) => !covers(reported, path));
  const status = touch(root, overlooked) ? await statusOf(tree) : first;

  const outputs = new Set(worktree.outputs);
  status.ignored = status.ignored.concat(worktree.outputs);
  status.untracked = status.untracked.filter((path) =>
    !covers(outputs, path) && !isLitter(root, path)
  );
  return { status, ...contents };
}

/**
 * The files that a system calls unversioned, as it spells them. On macOS it composes names that the
 * disk has decomposed, and what it calls new counts even if the walk has not found it.
 */
export function unversionedFiles(
  found: string[],
  { untracked, ignored }: Unversioned,
  isFolder: (path: string) => boolean,
): string[] {
  const reported = new Set([...untracked, ...ignored]);
  if (reported.size === 0) return [];
  const files = new Set<string>();
  for (const path of found) {
    const spelling = [path, path.normalize("NFC")].find((one) => covers(reported, one));
    if (spelling) files.add(spelling);
  }
  for (const path of untracked) {
    if (!files.has(path) && !isFolder(path)) files.add(path);
  }
  return [...files];
}

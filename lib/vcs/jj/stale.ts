// A workspace is stale once its commit has been rewritten from another. jj then refuses to look at it.
import { at, covers } from "../../files/paths.ts";
import { fingerprint, modifiedAt } from "../../files/read.ts";
import { withSlashes } from "../../platform_paths.ts";
import { together } from "../../process.ts";
import { lines } from "../../text.ts";
import { Jj } from "./client.ts";
import { exported } from "./export.ts";

/** Snapshots a tree. For a stale one, it returns the tracked files that have changed since jj last could. */
export async function unseenEdits(inTree: Jj): Promise<string[] | undefined> {
  if (await inTree.snapshot()) return undefined;
  const { folder } = inTree;
  const recordedAt = modifiedAt(at(folder, ".jj/working_copy/tree_state"));
  const [files, isPresent] = await together([inTree.files("@"), sparseTest(inTree)]);
  const suspects = files.filter(isPresent).filter((path) =>
    (modifiedAt(at(folder, path)) || Infinity) >= recordedAt
  );
  const recorded = await exported(inTree, "@", suspects);
  const edited: string[] = [];
  for (const path of suspects) {
    if (await fingerprint(at(folder, path)) !== await fingerprint(at(recorded.folder, path))) {
      edited.push(path);
    }
  }
  return edited;
}

/** Makes a tree fit to be changed. Not if that would move unseen edits off the disk, into a divergent commit. */
export async function makeCurrent(inTree: Jj): Promise<void> {
  const edits = await unseenEdits(inTree);
  if (edits?.length) throw inTree.staleFailure();
  if (edits) await inTree.updateStale();
}

/** Tells the paths that a sparse workspace has on disk. */
export async function sparseTest(jj: Jj): Promise<(path: string) => boolean> {
  const patterns = new Set(
    lines(await jj.read(["sparse", "list"])).map((path) => withSlashes(path)),
  );
  return (path) => patterns.has(".") || covers(patterns, path);
}

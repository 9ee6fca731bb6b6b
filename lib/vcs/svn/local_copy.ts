import { keepsExactTimes } from "../../files/copy.ts";
import { deleteTree } from "../../files/delete.ts";
import { at, child, covers, isMisread, outermost } from "../../files/paths.ts";
import { together } from "../../process.ts";
import { mirrorFiles } from "../mirror.ts";
import { isChanged, isUnversioned, type Item, type Svn } from "./client.ts";
import { copyMetadata, rootsOf, stateOf } from "./working_copy.ts";

export interface Copied {
  roots: string[];
  /** The state of the source that the copy was taken from. */
  state: string;
}

/** Why a working copy cannot be copied. svn can drop a lock token only through the server. */
export type Obstacle = "holds locks" | "is busy" | "has edited externals";

/** Makes a clean working copy from the user's, with no server. The `omitted` stay missing. */
export async function copyWorkingCopy(
  source: Svn,
  copy: Svn,
  omitted: Set<string>,
): Promise<Copied | Obstacle> {
  const from = source.folder;
  const stateAtFirst = stateOf(from, [""]);
  const statuses = await source.status();
  if (statuses.some(({ holdsLock }) => holdsLock)) return "holds locks";
  if (statuses.some(({ busy }) => busy)) return "is busy";
  const roots = rootsOf(statuses).filter((root) => !covers(omitted, root));
  const state = stateOf(from, roots);

  await copyCommitted(source, copy, statuses, omitted);
  if (stateAtFirst !== stateOf(from, [""]) || state !== stateOf(from, roots)) return "is busy";

  const watchExternals = roots.length > 1 || statuses.some(({ isFileExternal }) => isFileExternal);
  const edited = statuses.filter(({ propertiesChanged }) => propertiesChanged).map(({ path }) =>
    path
  );
  const externals = async () =>
    watchExternals && edited.length > 0
      ? await copy.run(["propget", "-R", "--xml", "svn:externals", "."])
      : "";
  const externalsAtFirst = await externals();
  if (statuses.some(({ inChangelist }) => inChangelist)) {
    await copy.runOn(["changelist", "-q", "-R", "--remove"], roots);
  }
  if (!await makeClean(copy, omitted)) return "is busy";
  if (await externals() !== externalsAtFirst) return "has edited externals";
  // Records the copies' times, or every `status` would compare contents.
  if (!keepsExactTimes(source.system)) await copy.runOn(["cleanup"], roots);
  return { roots, state };
}

/** Copies the metadata, and the files whose content is as it was committed. */
export async function copyCommitted(
  source: Svn,
  copy: Svn,
  statuses: Item[],
  omitted: Set<string>,
): Promise<void> {
  const roots = rootsOf(statuses).filter((root) => !covers(omitted, root));
  const leftOut = new Set([
    ...omitted,
    ...roots.map((root) => child(root, ".svn")),
    ...statuses.filter((status) => isUnversioned(status) || isContentChanged(status)).map((
      { path },
    ) => path),
  ]);
  Deno.mkdirSync(copy.folder);
  await together([
    copyMetadata(source, copy.folder, roots),
    mirrorFiles(source.system, source.folder, copy.folder, ({ path }) => !leftOut.has(path)),
  ]);
}

/** Such a file is not worth copying: svn writes it anew from its pristine. */
const isContentChanged = ({ item }: Item) => !["normal", "none", "external"].includes(item);

const CLEANING_ROUNDS = 4;

/** Reverts and deletes until svn reports nothing, and says whether it got there. */
export async function makeClean(copy: Svn, omitted: Set<string>): Promise<boolean> {
  for (let round = 0; round < CLEANING_ROUNDS; round++) {
    const flaws = await flawsIn(copy, omitted);
    if (flaws.length === 0) return true;
    for (const { path } of flaws.filter(isUnversioned)) deleteTree(at(copy.folder, path));
    await revert(copy, flaws.filter(isChanged));
    if (flaws.some((flaw) => isUnversioned(flaw) && isMisread(flaw.path))) {
      const flags = ["--remove-unversioned", "--remove-ignored", "--include-externals"];
      await copy.run(["cleanup", ...flags]);
    }
  }
  return false;
}

/** Leaves alone the content of a folder that has only had its properties changed. */
export async function revert(svn: Svn, changed: Item[]): Promise<void> {
  const paths = changed.map(({ path }) => path);
  const reached = await svn.reach(paths);
  const shallow = new Set(
    changed.filter(({ item, propertiesChanged, path }, index) =>
      item === "normal" && propertiesChanged && path === reached[index]
    ).map(({ path }) => path),
  );
  const deep = reached.filter((_, index) => !shallow.has(paths[index]!));
  await svn.runOn(["revert", "-q", "-R"], outermost(deep));
  await svn.runOn(["revert", "-q"], [...shallow]);
}

/** What keeps a working copy from being clean, apart from the folders that were left out. */
export async function flawsIn(copy: Svn, omitted: Set<string>): Promise<Item[]> {
  return (await copy.status()).filter((status) =>
    (isUnversioned(status) || isChanged(status)) &&
    (status.item !== "missing" || !covers(omitted, status.path))
  );
}

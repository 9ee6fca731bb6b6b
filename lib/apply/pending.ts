// What a checkout or a worktree holds that is not yet committed.
import { Failure } from "../errors.ts";
import { ancestorsOf, at, covers, isMisread, type PathTest } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import { versionReader } from "../files/version.ts";
import { type Entry, entryAt, readableChildrenOf, walk } from "../files/walk.ts";
import { together } from "../process.ts";
import { isLitter } from "../setup/litter.ts";
import { type Context, scratchIn, vcsOf } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import { isAmongTrees, LOCAL_SETTINGS } from "../vcs/include_list.ts";
import { hasMetadata, isPlainPath, workingNamesIn } from "../vcs/metadata.ts";
import type { Unversioned } from "../vcs/status.ts";
import { type Change, differs } from "../work/change.ts";
import type { Incoming } from "../work/compare.ts";
import { isGeneratedFolder } from "../work/generated.ts";
import { baseVersion } from "../work/read_changes.ts";
import { joinRenames } from "../work/renames.ts";
import { ensureResolved } from "./refusals.ts";

/** More than this is no draft, but output that nobody has ignored. */
const MOST_NEW_FILES = 10_000;

/** The pending changes and new files in `root`, apart from the new files that come anyway. */
export async function pendingIn(
  worktree: Worktree,
  root: string,
  comesAnyway: PathTest,
): Promise<Incoming & { versioned: Set<string>; position: string }> {
  const { context, store, record: { project } } = worktree;
  const tree = Worktree.all(context, project).find((one) => one.is("active") && one.place === root)
    ?.at(root);
  const source = vcsOf(context, { ...project, checkout: root }, store);
  const delivery = await source.delivery();
  const [pending, unversioned] = await together([
    delivery.pending(),
    source.status().then(({ unversioned }) => unversioned(workingNamesIn(root), tree)),
  ]);
  // A system may track a new file unasked, and then lists it as both.
  const untracked = new Set(unversioned.untracked);
  const fresh = newFilesAmong(context, root, unversioned, comesAnyway);
  const paths = [...new Set([...pending.paths.filter((path) => !untracked.has(path)), ...fresh])]
    .filter((path) => path === "" || isPlainPath(path)).sort();
  const incoming = { worktree, root, copies: pending.copies, position: await delivery.position() };
  if (paths.length === 0) return { ...incoming, changes: [], versioned: new Set() };
  const { unresolved, versioned } = await delivery.status(paths);
  ensureResolved(unresolved);

  const read = versionReader(paths);
  const properties = await delivery.properties?.(paths, tree);
  const bases = pending.bases.length > 0 ? pending.bases : [{ folder: scratchIn(context, store) }];
  const changes = new Map<string, Change>();
  const deleted = new Set([...pending.deleted, ...fresh]);
  for (const path of paths) {
    const change = {
      path,
      base: await baseVersion(worktree, { ...pending, bases }, path, read),
      work: { ...await read(root, path), properties: properties?.get(path) },
    };
    const { kind, source } = change.work;
    if (isMisread(path) || (kind === "folder" && path && hasMetadata(source))) {
      context.system.note(`the change to ${path} was not brought, as it cannot be carried`);
    } else if (differs(change) && (kind !== "absent" || deleted.has(path))) {
      changes.set(path, change);
    }
  }
  joinRenames(changes, pending.renames);
  return { ...incoming, changes: [...changes.values()], versioned };
}

function newFilesAmong(
  context: Context,
  root: string,
  { untracked, ignored }: Unversioned,
  comesAnyway: PathTest,
) {
  const unversioned = new Set([...untracked, ...ignored]);
  const holdsNothingVersioned = (folder: string): boolean =>
    covers(unversioned, folder) ||
    (readableChildrenOf(root, folder) ?? []).every(({ path, kind }) =>
      kind === "folder" ? holdsNothingVersioned(path) : unversioned.has(path)
    );
  const { note } = context.system;
  const files: string[] = [];
  const isSkipped = new Map<string, boolean>();
  function skips(folder: string): boolean {
    if (!isSkipped.has(folder)) {
      const looksGenerated = isGeneratedFolder(root, folder) ||
        exists(at(root, `${folder}/pyvenv.cfg`));
      const isForeign = hasMetadata(at(root, folder)) ||
        (looksGenerated && holdsNothingVersioned(folder));
      const isOwn = comesAnyway(folder, true) || isAmongTrees(folder) ||
        context.allowedRoots.includes(at(root, folder));
      if (isForeign && !isOwn) note(`${folder} was not brought, as it is a checkout or a tool's`);
      isSkipped.set(folder, isForeign || isOwn);
    }
    return isSkipped.get(folder)!;
  }
  function visit({ path, kind }: Entry): boolean {
    if (kind === "folder" && !readableChildrenOf(root, path)) {
      note(`${path} was not brought, as it cannot be read`);
      return false;
    }
    if (kind === "folder") return !skips(path);
    const isNoDraft = kind === "special" || isLitter(root, path) || path === LOCAL_SETTINGS;
    if (isNoDraft || comesAnyway(path, false) || files.push(path) <= MOST_NEW_FILES) return false;
    throw new Failure(
      `${root} has more than ${MOST_NEW_FILES} new files, such as ${path}`,
      "have the project ignore them, or start without your changes",
    );
  }
  for (const entry of untracked.flatMap((path) => entryAt(root, path) ?? [])) {
    // git names each file of such a folder. A checkout above it is a part of the project.
    const isInSkipped = ancestorsOf(entry.path).some((folder) =>
      !hasMetadata(at(root, folder)) && skips(folder)
    );
    if (!isInSkipped && visit(entry) && entry.kind === "folder") walk(root, entry.path, visit);
  }
  return files;
}

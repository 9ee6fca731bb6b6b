import { dirname } from "@std/path";
import { Failure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { ancestorsOf, at, isMisread } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";
import { versionReader } from "../files/version.ts";
import { type Entry, entryAt, walk } from "../files/walk.ts";
import { sameProperties } from "../merge/properties.ts";
import { together } from "../process.ts";
import { LITTER } from "../setup/contents.ts";
import { LOCAL_SETTINGS } from "../setup/includes.ts";
import { type Context, scratchIn, vcsOf } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import { isPlainPath, METADATA_FOLDERS } from "../vcs/systems.ts";
import type { Change } from "../work/changes.ts";
import { openCheckout } from "../work/checkout.ts";
import { isGeneratedFolder } from "../work/generated.ts";
import { joinRenames } from "../work/renames.ts";
import { type Round, Rounds } from "../work/rounds.ts";
import { carryOut, targetOf } from "./journal.ts";
import { conflictFailure, leaveUnversioned, planApply } from "./plan.ts";
import { ensureResolved } from "./refusals.ts";

/** More than this is no draft, but output that nobody has ignored. */
const MOST_NEW_FILES = 10_000;

/**
 * Gives a tree that is still being made the pending changes and new files of the caller, which is
 * only read. `comesAnyway` tells the paths that are included, linked or prepared.
 */
export async function bringChanges(
  worktree: Worktree,
  root: string,
  comesAnyway: (path: string, isFolder: boolean) => boolean,
) {
  const { context, store, stage, record: { project } } = worktree;
  const callers = Worktree.all(context, project).find((one) =>
    one.is("active") && one.place === root
  )?.at(root);
  const source = vcsOf(context, { ...project, checkout: root }, store);
  const delivery = await source.delivery();
  const names = namesIn(root).filter((name) => !METADATA_FOLDERS.includes(name));
  const [pending, { untracked }] = await together([
    delivery.pending(),
    source.status().then(({ unversioned }) => unversioned(names, callers)),
  ]);
  const fresh = newFilesAmong(context, root, untracked, comesAnyway);
  const paths = [...new Set([...pending.paths, ...fresh])].filter((path) =>
    path === "" || isPlainPath(path)
  ).sort();
  if (paths.length === 0) return;
  const { unresolved, versioned } = await delivery.status(paths);
  ensureResolved(unresolved);

  const [read, properties] = [versionReader(paths), await delivery.properties?.(paths, callers)];
  const [snapshot = { folder: scratchIn(context, store) }] = pending.bases;
  const [changes, deleted] = [new Map<string, Change>(), new Set([...pending.deleted, ...fresh])];
  for (const path of paths) {
    const [base, work] = [await read(snapshot.folder, path), await read(root, path)];
    const [baseProperties = {}, workProperties = {}] = [
      snapshot.properties?.get(path),
      properties?.get(path),
    ];
    // jj has tracked it unasked.
    if (base.kind === "absent" && comesAnyway(path, work.kind === "folder")) continue;
    if (isMisread(path) || (work.kind === "folder" && hasMetadata(work.source) && path)) {
      context.system.note(`the change to ${path} was not brought, as it cannot be carried`);
    } else if (work.kind === "absent" && !deleted.has(path)) continue;
    else if (
      base.fingerprint !== work.fingerprint || !sameProperties(baseProperties, workProperties)
    ) {
      changes.set(path, { path, base, work, baseProperties, workProperties });
    }
  }
  joinRenames(changes, pending.renames);

  const target = await targetOf(context, store, { ...project, checkout: stage });
  const incoming = {
    worktree,
    root,
    changes: [...changes.values()],
    copies: pending.copies,
    leftBehind: [],
  };
  const sources = pending.copies.flatMap(({ from }) => from ?? []);
  const tree = await openCheckout(
    worktree,
    target.project,
    [...paths, ...sources],
    Rounds.none(worktree),
  );
  const plan = await planApply(incoming, tree);
  if (plan.conflicts.length > 0) {
    const hint = "leave out the base, or update your checkout to it";
    throw conflictFailure(plan.conflicts, "your pending changes do not fit the base", hint);
  }
  leaveUnversioned(plan, (path) => versioned.has(path));
  const saved = await carryOut(target, plan, tree, incoming);
  if (!saved) return;
  const [written, touched] = [
    new Set(plan.steps.map(({ path }) => path)),
    plan.schedule.properties.map(({ path }) => path),
  ];
  const all = [...new Set([...written, ...touched])];
  const [now, readTree] = [await target.delivery.properties?.(all), versionReader(all)];
  const rounds: Round[] = [];
  for (const path of all) {
    const [base, work] = [
      await readTree(written.has(path) ? saved : stage, path),
      await readTree(stage, path),
    ];
    const [baseProperties = {}, workProperties = {}] = [tree.properties?.get(path), now?.get(path)];
    rounds.push({ change: { path, base, work, baseProperties, workProperties } });
  }
  await Rounds.atStart(worktree).record(rounds);
  deleteTree(dirname(saved));
}

const hasMetadata = (folder: string) => METADATA_FOLDERS.some((name) => exists(at(folder, name)));

function newFilesAmong(
  context: Context,
  root: string,
  untracked: string[],
  comesAnyway: (path: string, isFolder: boolean) => boolean,
) {
  const files: string[] = [];
  const isSkipped = new Map<string, boolean>();
  function skips(folder: string): boolean {
    if (!isSkipped.has(folder)) {
      const isForeign = hasMetadata(at(root, folder)) || isGeneratedFolder(root, folder) ||
        exists(at(root, `${folder}/pyvenv.cfg`));
      const isOwn = comesAnyway(folder, true) || context.allowedRoots.includes(at(root, folder));
      if (isForeign && !isOwn) {
        context.system.note(`${folder} was not brought, as it is a checkout or a tool's`);
      }
      isSkipped.set(folder, isForeign || isOwn);
    }
    return isSkipped.get(folder)!;
  }
  function visit({ path, name, kind }: Entry): boolean {
    if (kind === "folder") return !skips(path);
    if (
      kind === "special" || LITTER.includes(name) || path === LOCAL_SETTINGS ||
      comesAnyway(path, false)
    ) return false;
    if (files.push(path) <= MOST_NEW_FILES) return false;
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
    if (!isInSkipped && visit(entry)) walk(root, entry.path, visit, () => {});
  }
  return files;
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, relative } from "@std/path";
import { copyTree } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { ancestorsOf, at, covers, type PathTest } from "../files/paths.ts";
import { literalPattern, Patterns } from "../files/patterns.ts";
import { infoOf, textOf } from "../files/read.ts";
import { withSlashes } from "../platform_paths.ts";
import type { PrepareStep } from "../project/schema.ts";
import { type Context, withoutNotes } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import { DAY } from "../text.ts";
import { LOCAL_SETTINGS } from "../vcs/include_list.ts";
import { isInstruction, missingCompanions, surveyFolders } from "./companions.ts";
import { type Candidates, selectIncluded } from "./includes.ts";
import { type Filling, laterTest, linkShared } from "./links.ts";
import { noteOutsidePaths } from "./outside_paths.ts";

export interface FillOptions {
  symlinkDirectories: string[];
  prepare: PrepareStep[];
  /** For a spare: when its files were checked out. */
  builtAt?: number;
}

/** Makes the links, copies the included files, and has both ignored. Returns their paths. */
export async function fillTree(
  worktree: Worktree,
  root: string,
  candidates: Candidates,
  { symlinkDirectories, prepare, builtAt }: FillOptions,
): Promise<string[]> {
  const { context, context: { system }, vcs, place } = worktree;
  const tree = worktree.at(root);
  const filling: Filling = {
    checkout: candidates.project.checkout,
    stage: tree.path,
    place,
    linked: [],
    isOutput: laterTest(prepare),
  };
  const links = await linkShared(system, filling, symlinkDirectories);
  const { checkout } = filling;
  const comesOtherwise: PathTest = (path, isFolder) =>
    filling.isOutput(path, isFolder) || filling.linked.includes(path);
  const { instructions, links: usersLinks } = await surveyFolders(
    system,
    checkout,
    root,
    comesOtherwise,
  );
  const first = await copyIncluded(context, candidates, filling);
  const needed = await missingCompanions(
    checkout,
    root,
    instructions.filter((path) => !candidates.withheld.matches(path)),
    first.tops,
  );
  const second = await copyIncluded(context, justThese(candidates, needed), filling);
  const tops = [...first.tops, ...second.tops];
  const copied = [...first.copied, ...second.copied];
  const copiedPaths = new Set(copied);
  noteOutsidePaths(worktree, root, usersLinks.filter((path) => !copiedPaths.has(path)));
  const trees = await vcs.trees();
  await trees.adaptIncluded?.(tree, copied);
  if (builtAt !== undefined) backdate(tree.path, copied, builtAt);

  const all = [...filling.linked, ...tops];
  const listed = new Patterns(candidates.listed);
  const secrets = [
    ...filling.linked,
    ...copied.filter((path) => maybeSecret(tree.path, path, listed)),
  ];
  const exposed = all.length > 0 && await trees.ignore?.(tree, all, secrets) || [];
  const holders = new Set(
    secrets.flatMap((path) => exposed.length > 0 ? [...ancestorsOf(path), path] : []),
  );
  for (const path of exposed) {
    const outcome = holders.has(path) ? "it was left out" : "it could be committed";
    if (holders.has(path)) deleteTree(at(tree.path, path));
    system.note(`${path} could not be made ignored in this worktree, so ${outcome}`);
  }
  return [...new Set([...all, ...links, ...copied])];
}

async function copyIncluded(context: Context, candidates: Candidates, filling: Filling) {
  const { system } = context;
  const { checkout, stage } = filling;
  const { selection, tops, redirected } = selectIncluded(context, candidates, filling);
  if (selection.entries.length > 0) {
    await copyTree(system, { from: checkout, to: stage, selection });
  }
  for (const { path } of redirected) ensureDirSync(dirname(path));
  if (redirected.length > 0) await system.launcher.symlink(redirected);
  const copied = [
    ...selection.entries.filter(({ kind }) => kind !== "folder").map(({ path }) => path),
    ...redirected.map(({ path }) => withSlashes(relative(stage, path))),
  ];
  return { tops, copied };
}

function justThese(candidates: Candidates, paths: string[]): Candidates {
  const untracked = paths.filter((path) => !candidates.withheld.matches(path));
  const patterns = new Patterns(untracked.map(literalPattern));
  return {
    ...candidates,
    ignored: [],
    untracked,
    patterns: { ignored: patterns, untracked: patterns },
  };
}

/** All but Claude's own instructions, which many projects commit. */
function maybeSecret(root: string, path: string, listed: Patterns): boolean {
  return !isInstruction(path) || listed.matches(path) ||
    infoOf(at(root, path))?.isSymlink === true ||
    (path === LOCAL_SETTINGS && /"env"\s*:/.test(textOf(at(root, path)) ?? ""));
}

const BACKDATING_MS = 20 * 365 * DAY;
const EARLIEST_TIME = Date.UTC(1980, 0, 2);

/**
 * A spare's sources are older than what the user has built since, so `make` would keep output from
 * their pending edits. All copies move alike, which keeps their order.
 */
function backdate(root: string, paths: string[], builtAt: number): void {
  const files = paths.map((path) => at(root, path)).map((file) => ({ file, info: infoOf(file) }))
    .flatMap(({ file, info }) => info?.isFile ? { file, time: info.mtime!.getTime() } : []);
  if (files.every(({ time }) => time < builtAt)) return;
  for (const { file, time } of files) {
    const earlier = new Date(Math.max(EARLIEST_TIME, time - BACKDATING_MS));
    Deno.utimeSync(file, earlier, earlier);
  }
}

/** Tells the paths that a tree is given in any case: those, and the included ones. */
export function givenTest(
  context: Context,
  candidates: Candidates,
  comesLater: PathTest,
): PathTest {
  // Filling the tree will make the same notes.
  const included = new Set(
    selectIncluded(withoutNotes(context), candidates).tops,
  );
  return (path, isFolder) => covers(included, path) || comesLater(path, isFolder);
}

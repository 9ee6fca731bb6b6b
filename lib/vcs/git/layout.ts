import { basename, dirname, join, resolve } from "@std/path";
import { at } from "../../files/paths.ts";
import {
  exists,
  isFolder,
  modifiedAt,
  namesIn,
  realPath,
  textOf,
  unlessAbsent,
} from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import { replaceFile } from "../../files/write.ts";
import { withSlashes } from "../../platform_paths.ts";
import { lines } from "../../text.ts";
import type { Project, Tree } from "../tree.ts";

/** Where the `.git` of a folder leads. A relative link is read as if the folder were `origin`. */
export function gitDirOf(folder: string, origin = folder): string | undefined {
  const dotGit = join(folder, ".git");
  const info = unlessAbsent(() => Deno.statSync(dotGit));
  if (!info?.isFile) return info?.isDirectory ? realPath(dotGit) : undefined;
  const target = /^gitdir: (.+?)\r?$/m.exec(textOf(dotGit) ?? "")?.[1];
  return target && realPath(resolve(origin, target));
}

export function gitProjectAt(folder: string): Project | undefined {
  const gitDir = gitDirOf(folder) ?? (looksBare(folder) ? folder : undefined);
  if (!gitDir || !exists(join(gitDir, "HEAD"))) return undefined;
  const commonLink = textOf(join(gitDir, "commondir"))?.trim();
  const repository = commonLink ? realPath(resolve(gitDir, commonLink)) : gitDir;
  if (isBareRepository(repository)) {
    const holder = gitDirOf(dirname(repository)) === repository ? dirname(repository) : repository;
    return { vcs: "git", path: holder, checkout: folder, repository };
  }
  const main = commonLink ? mainCheckoutOf(repository) ?? folder : folder;
  return { vcs: "git", path: main, checkout: main, repository };
}

/** Whether it is a bare repository, and more than a copy such as a package manager's cache. */
export function isBareOriginal(folder: string): boolean {
  return looksBare(folder) &&
    (!/^\[remote /m.test(settingsOf(folder)) || exists(join(folder, "worktrees")) ||
      hasOwnRefs(folder));
}

/** Whether a ref has been set since the clone, and not by the last fetch. */
function hasOwnRefs(folder: string): boolean {
  const packed = join(folder, "packed-refs");
  const fetched = textOf(join(folder, "FETCH_HEAD")) ?? "";
  // A clone packs its refs before it writes HEAD.
  const refs = modifiedAt(packed) > modifiedAt(join(folder, "HEAD")) ? [textOf(packed)] : [];
  for (const kind of ["refs/heads", "refs/tags"]) {
    walk(
      folder,
      kind,
      ({ path, kind }) => kind !== "file" || refs.push(textOf(join(folder, path))) > 0,
    );
  }
  return refs.some((text) =>
    text?.match(/^[0-9a-f]{40,}/gm)?.some((commit) => !fetched.includes(commit))
  );
}

function looksBare(folder: string): boolean {
  return isFolder(join(folder, "objects")) && isFolder(join(folder, "refs")) &&
    isBareRepository(folder);
}

const settingsOf = (repository: string) =>
  ["config", "config.worktree"].map((file) => textOf(join(repository, file))).join("\n");

export const isBareRepository = (repository: string): boolean =>
  /^\s*bare\s*=\s*true/im.test(settingsOf(repository));

function mainCheckoutOf(repository: string): string | undefined {
  if (basename(repository) === ".git") return dirname(repository);
  // A submodule's repository names its checkout.
  const named = /^\s*worktree\s*=\s*(.+?)\s*$/im.exec(settingsOf(repository))?.[1];
  return named && realPath(resolve(repository, named));
}

export function writeGitLink(folder: string, gitDir: string): void {
  replaceFile(join(folder, ".git"), `gitdir: ${withSlashes(gitDir)}\n`, 0o666);
}

export type GitTree = Tree<{
  /** The branch that the tree was given. */
  branch: string;
  /** In the trash: the branch that it was on. */
  attachedTo: string;
}>;

/** git names an entry after the folder that it was added at, which is the tree's id. */
export const entryOf = ({ id, project }: Pick<Tree, "id" | "project">): string =>
  join(project.repository!, "worktrees", id);

export const hasEntry = (tree: Pick<Tree, "id" | "project">): boolean =>
  exists(join(entryOf(tree), "HEAD"));

export const PIN_REASON = "held by wthook";

/** The file that locks an entry, with the reason in it. */
export const pinOf = (tree: Tree): string => join(entryOf(tree), "locked");

/**
 * Whether the tree has never been anywhere but at its base, on its own branch. Most are, and
 * reading that from git's files saves four programs. In any doubt it is false.
 */
export function isStillAtBase(tree: GitTree): boolean {
  const { base, state: { branch }, project } = tree;
  const read = (path: string) => textOf(at(entryOf(tree), path));
  const visited = lines(read("logs/HEAD") ?? "").map((line) => line.split(" ")[1]);
  return !!base && read("HEAD") === `ref: refs/heads/${branch}\n` &&
    textOf(join(project.repository!, "refs", "heads", branch!)) === `${base.revision}\n` &&
    visited.length > 0 && visited.every((commit) => commit === base.revision) &&
    namesIn(at(entryOf(tree), "refs")).length === 0 &&
    !namesIn(entryOf(tree)).some((name) => /^(MERGE_|rebase-)/.test(name));
}

// Keeps a worktree's entry in step with the tree, through the files that git documents for that.
import { dirname, join, resolve } from "@std/path";
import { deleteTree } from "../../files/delete.ts";
import { exists, isFolder, namesIn, textOf } from "../../files/read.ts";
import { replaceFile } from "../../files/write.ts";
import { isSamePath, withSlashes } from "../../platform_paths.ts";
import { together } from "../../process.ts";
import { STORAGE_IN_ENTRY } from "../backend.ts";
import type { Tree } from "../tree.ts";
import { branchesLike, dropBranchIfUnused, enterBranch, isStale } from "./branch.ts";
import { GitProject } from "./client.ts";
import { currentBranch, preserveCommits } from "./commits.ts";
import {
  entryOf,
  gitDirOf,
  type GitTree,
  hasEntry,
  PIN_REASON,
  pinOf,
  writeGitLink,
} from "./layout.ts";
import { dropOwnConfig } from "./own_config.ts";
import { endWorktreeConfig } from "./sparse.ts";
import { reconnectSubmodules } from "./submodules.ts";

/** git would delete the files too, so this is only ever run for a path that is gone. */
const REMOVE = ["worktree", "remove", "--force", "--force", "--"];

type Entry = Pick<Tree, "id" | "project">;

/** Where git believes the tree to be. */
function registeredPath(tree: Entry): string | undefined {
  const link = textOf(join(entryOf(tree), "gitdir"))?.trim();
  return link ? dirname(resolve(entryOf(tree), link)) : undefined;
}

const isRegisteredAt = (tree: Entry, path: string) => isSamePath(registeredPath(tree) ?? "", path);

export async function beforeMove(git: GitProject, tree: Tree, to: string): Promise<void> {
  // The entry of a vanished tree, of which wthook has no record, would block the path.
  for (const id of namesIn(join(git.common, "worktrees")).filter((id) => id !== tree.id)) {
    const other = { id, project: tree.project, name: "vanished" };
    if (!isRegisteredAt(other, to) || exists(join(entryOf(other), STORAGE_IN_ENTRY, "trash"))) {
      continue;
    }
    await preserveCommits(git, other, true);
    await git.withEntries(async () => exists(to) || await git.repository.run([...REMOVE, to]));
  }
  // git prunes an entry whose tree is not where it says, unless it is locked.
  if (hasEntry(tree) && !exists(pinOf(tree))) replaceFile(pinOf(tree), `${PIN_REASON}\n`, 0o666);
}

/** Ties the tree and its entry to each other, after either has moved. */
export async function follow(git: GitProject, tree: Tree, from: string): Promise<void> {
  const entry = entryOf(tree);
  if (!hasEntry(tree) || isFolder(join(tree.path, ".git"))) return;
  if (gitDirOf(tree.path) !== entry) writeGitLink(tree.path, entry);
  const link = `${withSlashes(join(tree.path, ".git"))}\n`;
  if (!isRegisteredAt(tree, tree.path)) replaceFile(join(entry, "gitdir"), link, 0o666);
  await reconnectSubmodules(git.in(tree), from, entry);
}

export async function movedIntoPlace(git: GitProject, tree: GitTree, from: string): Promise<void> {
  await follow(git, tree, from);
  const { branch, attachedTo } = tree.state;
  if (attachedTo && hasEntry(tree)) {
    await freeHead(tree);
    const entered = await currentBranch(git.refsOf(tree)) ??
      await enterBranch(git, tree, attachedTo);
    tree.remember({ branch: attachedTo === branch ? entered : branch, attachedTo: undefined });
  }
  if (!tree.needsLock) deleteTree(pinOf(tree));
}

/** Lets go of the tree's branch, and deletes it if it is wthook's and holds nothing. */
export async function movedIntoTrash(git: GitProject, tree: GitTree, from: string): Promise<void> {
  const path = registeredPath(tree) ?? from;
  const wasMovedByUser = ![from, tree.path].some((own) => isSamePath(own, path)) &&
    gitDirOf(path) === entryOf(tree);
  if (wasMovedByUser || !hasEntry(tree)) return;
  await follow(git, tree, from);
  await freeHead(tree);
  const refs = git.refsOf(tree);
  const [attachedTo, head] = await together([currentBranch(refs), refs.commit("HEAD")]);
  if (attachedTo) tree.remember({ attachedTo });
  if (head) await refs.run(["update-ref", "--no-deref", "-m", "wthook: trash", "HEAD", head]);
  const { branch } = tree.state;
  if (!branch) return;
  await git.withEntries(async () => {
    // An upstream is part of what a restore must bring back.
    if ((await branchesLike(git, branch)).get(branch)?.hasUpstream === false) {
      await dropBranchIfUnused(git, branch);
    }
  });
}

/** A git that was killed leaves its lock on HEAD. */
async function freeHead(tree: Tree): Promise<void> {
  const lock = join(entryOf(tree), "HEAD.lock");
  if (await isStale(lock)) deleteTree(lock);
}

export async function forget(git: GitProject, tree: GitTree): Promise<void> {
  if (!exists(git.common)) return;
  await git.withEntries(async () => {
    const path = registeredPath(tree);
    if (path && !exists(path)) await git.repository.try([...REMOVE, path]);
    // git cannot remove an entry that it was killed in the middle of adding.
    if (!(path && exists(path)) && exists(entryOf(tree))) deleteTree(entryOf(tree));
    if (tree.state.branch) await dropBranchIfUnused(git, tree.state.branch);
    await dropOwnConfig(git, tree);
    await endWorktreeConfig(git);
  });
}

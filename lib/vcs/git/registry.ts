import { dirname, join, resolve } from "@std/path";
import { Failure } from "../../errors.ts";
import { exists, isFolder, namesIn, textOf } from "../../files/read.ts";
import { isSamePath } from "../../platform.ts";
import type { Registry, Tree } from "../backend.ts";
import { branchesLike, dropBranchIfUnused, enterBranch } from "./branch.ts";
import type { GitProject } from "./client.ts";
import { currentBranch, preserveCommits } from "./commits.ts";
import { discardFromEntry, freeHead } from "./debris.ts";
import { gitDirOf, writeGitLink } from "./layout.ts";
import { dropOwnConfig } from "./own_config.ts";
import { endWorktreeConfig } from "./sparse.ts";
import { fillSubmodules, reconnectSubmodules } from "./submodules.ts";

export const PIN_REASON = "held by wthook";

/** git would delete the files too, so this is only ever run for a path that is gone. */
const REMOVE = ["worktree", "remove", "--force", "--force", "--"];

export function registryOf(git: GitProject): Registry {
  const lockReason = (tree: Tree) => textOf(join(git.entryOf(tree), "locked"))?.trim();
  const worktree = (...args: string[]) => git.repository.run(["worktree", ...args]);

  /** Where git believes the tree to be. */
  function registeredPath(tree: Pick<Tree, "id">): string | undefined {
    const link = textOf(join(git.entryOf(tree), "gitdir"))?.trim();
    return link ? dirname(resolve(git.entryOf(tree), link)) : undefined;
  }
  const hasEntry = (tree: Tree) => exists(join(git.entryOf(tree), "HEAD"));
  const isRegisteredAt = (id: string, path: string) =>
    isSamePath(registeredPath({ id }) ?? "", path);

  return {
    async vacate(path) {
      for (const id of namesIn(join(git.common, "worktrees"))) {
        if (!isRegisteredAt(id, path)) continue;
        await preserveCommits(git, { id, name: "vanished" }, true);
        await git.withEntries(async () =>
          exists(path) || await git.repository.run([...REMOVE, path])
        );
      }
    },

    lockedByUser: (tree) => (lockReason(tree) ?? PIN_REASON) !== PIN_REASON,

    async pin(tree) {
      const path = registeredPath(tree);
      if (!path || lockReason(tree) !== undefined) return;
      await git.withEntries(() => worktree("lock", `--reason=${PIN_REASON}`, "--", path));
    },

    async unpin(tree) {
      if (lockReason(tree) === undefined) return;
      await git.withEntries(() => worktree("unlock", "--", tree.path));
    },

    async follow(tree, formerPath) {
      if (!hasEntry(tree) || isFolder(join(tree.path, ".git"))) return;
      const entry = git.entryOf(tree);
      if (gitDirOf(tree.path) !== entry) writeGitLink(tree.path, entry);
      if (!isRegisteredAt(tree.id, tree.path)) {
        // The exit code also speaks for the user's other worktrees, so look at the result.
        const { stderr } = await git.withEntries(() =>
          git.repository.try(["worktree", "repair", "--", tree.path])
        );
        if (!isRegisteredAt(tree.id, tree.path)) {
          throw new Failure(
            "git worktree repair failed",
            "fix what it reports, then retry",
            stderr,
          );
        }
      }
      await reconnectSubmodules(git.in(tree), formerPath, entry);
    },

    movedAway(tree, ownPaths) {
      const path = registeredPath(tree);
      return path !== undefined && !ownPaths.some((own) => isSamePath(own, path)) &&
        gitDirOf(path) === git.entryOf(tree);
    },

    currentBranch: async (tree) =>
      hasEntry(tree) ? await currentBranch(git.refsOf(tree)) : undefined,

    async detach(tree) {
      if (!hasEntry(tree)) return;
      await freeHead(git, tree);
      const refs = git.refsOf(tree);
      const head = await refs.commit("HEAD");
      if (head) await refs.run(["update-ref", "--no-deref", "-m", "wthook: trash", "HEAD", head]);
      const { branch } = tree;
      if (!branch) return;
      await git.withEntries(async () => {
        // An upstream is part of what a restore must bring back.
        if ((await branchesLike(git, branch)).get(branch)?.hasUpstream === false) {
          await dropBranchIfUnused(git, branch);
        }
      });
    },

    async attach(tree, name) {
      if (!hasEntry(tree)) return name;
      await freeHead(git, tree);
      return await currentBranch(git.refsOf(tree)) ?? await enterBranch(git, tree, name);
    },

    async fastForward(tree, base) {
      const inTree = git.in(tree);
      const flags = ["-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash"];
      const moved = await currentBranch(inTree) === tree.branch &&
        await inTree.succeeds(["merge-base", "--is-ancestor", "HEAD", base.revision]) &&
        await inTree.succeeds(["merge", ...flags, base.revision]);
      if (moved) await fillSubmodules(inTree, git.project.checkout);
      return moved;
    },

    async drop(tree) {
      if (!exists(git.common)) return;
      await git.withEntries(async () => {
        const path = registeredPath(tree);
        if (path && !exists(path)) await git.repository.try([...REMOVE, path]);
        // git cannot remove an entry that it was killed in the middle of adding.
        if (!(path && exists(path)) && exists(git.entryOf(tree))) await discardFromEntry(git, tree);
        if (tree.branch) await dropBranchIfUnused(git, tree.branch);
        await dropOwnConfig(git, tree);
        await endWorktreeConfig(git);
      });
    },
  };
}

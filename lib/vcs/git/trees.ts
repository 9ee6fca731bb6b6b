import { nulSeparated } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { troubleIn } from "../probe.ts";
import type { Project } from "../tree.ts";
import type { Moving, Trees } from "../trees.ts";
import { probeOrigin } from "./base.ts";
import { planCheckout, settle } from "./checkout.ts";
import { GitProject, nulTerminated } from "./client.ts";
import { currentBranch, preserveCommits } from "./commits.ts";
import { ignorePaths } from "./ignore.ts";
import type { GitTree } from "./layout.ts";
import { beforeMove, follow, forget, movedIntoPlace, movedIntoTrash } from "./moves.ts";
import { hooksInside } from "./own_config.ts";
import type { Rebase } from "./rebase.ts";
import { fillSubmodules } from "./submodules.ts";

export function open(project: Project, context: BackendContext): Trees {
  const git = new GitProject(project, context);
  return {
    plan: (request) => planCheckout(git, request),
    isUntouched: async (spare) =>
      await git.in(spare).answer([
        "--no-optional-locks",
        "status",
        "--porcelain",
        "-unormal",
        "--ignored",
      ]) === "",
    planUpdate: async (tree, request) =>
      (await import("./update.ts")).planUpdate(git, tree, request),
    moveBase: async (tree, moving: Moving<Rebase>) =>
      (await import("./update.ts")).moveBase(git, tree, moving),
    async serverTrouble() {
      const config = await git.config();
      if (!config.has("remote.origin.url")) return undefined;
      return troubleIn(await probeOrigin(git.withRemotes, config, ["HEAD"]));
    },
    versionedBelow: async (folder) =>
      nulSeparated(await git.checkout.answer(["ls-files", "-z", "--", folder]) ?? ""),
    alwaysIncluded: () => hooksInside(git),
    ignore: (tree, paths) => ignorePaths(git, tree, paths),
    async overlookDeletion(tree, paths) {
      const versioned = new Set(nulSeparated(await git.in(tree).run(["ls-files", "-z"])));
      const input = nulTerminated(paths.filter((path) => versioned.has(path)));
      await git.in(tree).run(["update-index", "--skip-worktree", "-z", "--stdin"], { input });
    },
    watchHooks: async (tree) => (await import("./hooks.ts")).watchHooks(git, tree),
    settle: (tree) => settle(git, tree),
    async fastForward(tree: GitTree, { revision }) {
      const inTree = git.in(tree);
      const flags = ["-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash"];
      const moved = await currentBranch(inTree) === tree.state.branch &&
        await inTree.succeeds(["merge-base", "--is-ancestor", "HEAD", revision]) &&
        await inTree.succeeds(["merge", ...flags, revision]);
      if (moved) await fillSubmodules(inTree, project.checkout);
      return moved;
    },
    beforeMove: (tree, to) => beforeMove(git, tree, to),
    afterMove: (tree, from, into) =>
      (into === "place" ? movedIntoPlace : movedIntoTrash)(git, tree, from),
    beforeDelete: (tree, _, hasVanished) => preserveCommits(git, tree, hasVanished),
    reconnect: (tree, from) => follow(git, tree, from),
    forget: (tree) => forget(git, tree),
  };
}

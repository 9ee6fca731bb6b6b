import { basename, join } from "@std/path";
import { modifiedAt } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import { hasMetadata } from "../marker.ts";
import { whyUnavailable } from "../probe.ts";
import { probeOrigin } from "./base.ts";
import { planCheckout, settle } from "./checkout.ts";
import { Git, GitProject } from "./client.ts";
import { preserveCommits } from "./commits.ts";
import { deliveryOf } from "./delivery.ts";
import { ignorePaths, unversioned } from "./ignore.ts";
import { gitDirOf } from "./layout.ts";
import { hooksInside } from "./own_config.ts";
import { registryOf } from "./registry.ts";
import { surveyTree } from "./survey.ts";

export const git: Backend = {
  async hasUnpushedCommits(folder, system) {
    const unpushed = ["rev-list", "-1", "--all", "--not", "--remotes", "--glob=refs/wthook"];
    return await new Git(system, folder).at(folder, gitDirOf(folder) ?? folder).run(unpushed) !==
      "";
  },
  open(project, workshop) {
    const git = new GitProject(project, workshop);
    return {
      plan: (request) => planCheckout(git, request),
      unversioned: (names, tree) => unversioned(git, names, tree),
      ignore: (tree, paths) => ignorePaths(git, tree, paths),
      alwaysIncluded: () => hooksInside(git),
      async serverTrouble() {
        const config = await git.config();
        const probe = config.has("remote.origin.url") &&
          await probeOrigin(git.withRemotes, config, ["HEAD"]);
        return probe && probe.code !== 0 ? whyUnavailable(probe) : undefined;
      },
      idAt: (path) => basename(gitDirOf(path)!),
      owns(tree) {
        const gitDir = gitDirOf(tree.path);
        return gitDir ? basename(gitDir) === tree.id : !hasMetadata(tree);
      },
      lastActivity: (tree) => modifiedAt(join(git.entryOf(tree), "logs", "HEAD")),
      settle: (tree) => settle(git, tree),
      survey: (tree) => surveyTree(git, tree),
      preserve: (tree, _, hasVanished) => preserveCommits(git, tree, hasVanished),
      delivery: deliveryOf(git),
      registry: registryOf(git),
    };
  },
};

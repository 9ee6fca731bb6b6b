import { dirname } from "@std/path";
import { deleteTree } from "../../files/delete.ts";
import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { mayWrite } from "../../files/write.ts";
import type { BackendContext } from "../backend.ts";
import type { Project } from "../tree.ts";
import type { Moving, Trees } from "../trees.ts";
import { isUntouched, neverTrack, planCheckout } from "./checkout.ts";
import { Jj, type JjTree } from "./client.ts";
import { commitsRevset, forgetWorkspace, ownRevset } from "./commits.ts";
import { settingsFolderOf } from "./layout.ts";
import type { JjDestination } from "./update.ts";

export function open(project: Project, context: BackendContext): Trees {
  const user = new Jj(context, project.checkout);
  // The workspace that the tree was made from may be gone.
  const repository = new Jj(context, dirname(dirname(project.repository!)));
  return {
    plan: (request) => planCheckout(user, project, request),
    isUntouched: (spare) => isUntouched(user.in(spare)),
    planUpdate: async (tree, request) =>
      (await import("./update.ts")).planUpdate(user, tree, request),
    moveBase: async (tree, moving: Moving<JjDestination>) =>
      (await import("./update.ts")).moveBase(user, tree, moving),
    ignore: (tree, paths) => neverTrack(user.in(tree), tree, paths),
    async beforeDelete(tree: JjTree, _, hasVanished) {
      if (hasVanished || !exists(at(tree.path, ".jj")) || !exists(project.repository!)) return;
      // They stay in the repository by themselves.
      const own = commitsRevset(await ownRevset(user, tree));
      return await user.in(tree).log(`heads(${own})`, "change_id.short()").catch(() => []);
    },
    async forget(tree: JjTree) {
      const settings = settingsFolderOf(tree, context.system.env);
      if (mayWrite(settings)) deleteTree(settings);
      const { workspace } = tree.state;
      if (!workspace || !exists(project.repository!)) return;
      await forgetWorkspace(repository, workspace);
    },
  };
}

import type { BackendContext } from "../backend.ts";
import { troubleIn } from "../probe.ts";
import { isUnwrittenSinceBuilt } from "../spare_check.ts";
import type { Project } from "../tree.ts";
import type { Moving, Trees } from "../trees.ts";
import { probeServer } from "./base.ts";
import { planCheckout } from "./checkout.ts";
import { Hg } from "./client.ts";
import { inheritedBy, preserveCommits } from "./commits.ts";
import { ignorePaths } from "./ignore.ts";
import { startHg } from "./server.ts";
import type { HgDestination } from "./update.ts";

export function open(project: Project, context: BackendContext): Trees {
  const user = new Hg(context, project.checkout);
  return {
    prestart: () => startHg(context.system),
    plan: (request) => planCheckout(user, request),
    isUntouched: async (spare) =>
      await isUnwrittenSinceBuilt(context.system, spare, ".hg") ??
        (await user.at(spare.path).status("-mardui")).length === 0,
    planUpdate: async (tree, request) =>
      (await import("./update.ts")).planUpdate(user, tree, request),
    moveBase: async (tree, moving: Moving<HgDestination>) =>
      (await import("./update.ts")).moveBase(user, tree, moving),
    serverTrouble: async () => troubleIn(await probeServer(user, "null")),
    ignore: (tree, paths) => ignorePaths(tree.path, paths),
    beforeDelete: (tree, archive) =>
      preserveCommits(user.at(tree.path), user, inheritedBy(tree), archive),
  };
}

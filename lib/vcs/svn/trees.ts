import { at, inCone } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import type { BackendContext } from "../backend.ts";
import { isUnwrittenSinceBuilt } from "../spare_check.ts";
import type { Project } from "../tree.ts";
import type { Moving, Trees } from "../trees.ts";
import { planCheckout } from "./checkout.ts";
import { Svn } from "./client.ts";
import { hiddenIn, ignorePaths } from "./ignore.ts";
import { flawsIn } from "./local_copy.ts";
import { serverOf } from "./server.ts";
import type { SvnDestination } from "./update.ts";

export function open(project: Project, context: BackendContext): Trees {
  const checkout = new Svn(context, project.checkout);
  return {
    plan: (request) => planCheckout(checkout, request),
    // The folders outside the cone are missing until the server has been told.
    isUntouched: async (spare, cone) =>
      await isUnwrittenSinceBuilt(context.system, spare, ".svn") ??
        (await flawsIn(checkout.at(spare.path, true), new Set())).every((flaw) =>
          flaw.item === "missing" &&
          !inCone(cone, flaw.path, isFolder(at(project.checkout, flaw.path)))
        ),
    planUpdate: async (tree, request) =>
      (await import("./update.ts")).planUpdate(checkout.at(tree.path), tree, request),
    moveBase: async (tree, moving: Moving<SvnDestination>) =>
      (await import("./update.ts")).moveBase(checkout.at(tree.path), tree, moving),
    afterUpdate: async (tree) =>
      void await ignorePaths(checkout.at(tree.path), tree, hiddenIn(tree)),
    serverTrouble: async () =>
      await serverOf(checkout, (await checkout.info([""]))[0]!.url).trouble(),
    ignore: (tree, _, secrets) => ignorePaths(checkout.at(tree.path, true), tree, secrets),
  };
}

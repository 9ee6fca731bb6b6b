import type { BackendContext, Project } from "../backend.ts";
import type { Trees } from "../trees.ts";
import { planCheckout } from "./checkout.ts";
import { Svn } from "./client.ts";
import { ignorePaths } from "./ignore.ts";
import { serverOf } from "./server.ts";

export function open(project: Project, context: BackendContext): Trees {
  const { system, scratch } = context;
  const checkout = new Svn(system, project.checkout);
  return {
    plan: (request) => planCheckout(context, project, request),
    serverTrouble: async () =>
      await serverOf(checkout, (await checkout.info([""]))[0]!.url).trouble(),
    ignore: (tree, _, secrets) =>
      ignorePaths(new Svn(system, tree.path, true), tree, secrets, scratch),
  };
}

import { at } from "../../files/paths.ts";
import { modifiedAt } from "../../files/read.ts";
import type { Backend, Tree } from "../backend.ts";
import { isMarked } from "../marker.ts";
import { whyUnavailable } from "../probe.ts";
import { probeServer } from "./base.ts";
import { planCheckout } from "./checkout.ts";
import { Hg } from "./client.ts";
import { preserveCommits } from "./commits.ts";
import { deliveryOf } from "./delivery.ts";
import { ignorePaths, unversioned, unversionedWithParts } from "./ignore.ts";
import { startHg } from "./server.ts";
import { surveyClone } from "./survey.ts";

export const hg: Backend = {
  hasUnpushedCommits: async (folder, system) =>
    (await new Hg(system, folder).log("first(not public())")).length > 0,
  getReady: startHg,
  open(project, workshop) {
    const user = new Hg(workshop.system, project.checkout);
    const cloneOf = (tree: Tree) => new Hg(workshop.system, tree.path);
    return {
      plan: (request) => planCheckout(workshop, user, request),
      unversioned: (names, tree) => unversionedWithParts(tree ? cloneOf(tree) : user, names),
      async serverTrouble() {
        const probe = await probeServer(user, "null");
        return probe && probe.code !== 0 ? whyUnavailable(probe) : undefined;
      },
      ignore(tree, paths) {
        ignorePaths(tree.path, paths);
        return Promise.resolve([]);
      },
      owns: (tree) => isMarked(tree, ".hg"),
      lastActivity: (tree) => modifiedAt(at(tree.path, ".hg/store/undo")),
      survey: (tree) => surveyClone(workshop, cloneOf(tree), user, tree.inherited ?? []),
      async preserve(tree, archive) {
        await preserveCommits(cloneOf(tree), user, tree.inherited ?? [], archive);
        return [];
      },
      delivery: deliveryOf(user, workshop),
    };
  },
};

import { modifiedAt } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import { isMarked } from "../marker.ts";
import { planCheckout } from "./checkout.ts";
import { databaseOf, Svn } from "./client.ts";
import { deliveryOf } from "./delivery.ts";
import { ignorePaths, unversionedBelow, unversionedInTree } from "./ignore.ts";
import { serverOf } from "./server.ts";
import { surveyCopy } from "./survey.ts";

export const svn: Backend = {
  hasUnpushedCommits: () => Promise.resolve(false),
  open(project, workshop) {
    const { system } = workshop;
    const checkout = new Svn(system, project.checkout);
    return {
      plan: (request) => planCheckout(workshop, project, request),
      unversioned: (names, tree) =>
        tree
          ? unversionedInTree(new Svn(system, tree.path), tree, names)
          : unversionedBelow(checkout, names),
      async ignore(tree, _, secrets) {
        await ignorePaths(new Svn(system, tree.path, true), tree, secrets, workshop.scratch);
        return [];
      },
      serverTrouble: async () =>
        await serverOf(checkout, (await checkout.info([""]))[0]!.url).trouble(),
      owns: (tree) => isMarked(tree, ".svn"),
      lastActivity: (tree) => modifiedAt(databaseOf(tree.path)),
      survey: (tree) => surveyCopy(new Svn(system, tree.path), tree),
      // Every svn commit is on the server.
      preserve: () => Promise.resolve([]),
      unlockCommand: (
        files,
      ) => ["svn", "unlock", ...files.map((file) => file.includes("@") ? `${file}@` : file)],
      delivery: deliveryOf(checkout, workshop),
    };
  },
};

import { modifiedAt } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import { isMarked } from "../marker.ts";
import { planCheckout } from "./checkout.ts";
import { databaseOf, Svn } from "./client.ts";
import { deliveryOf } from "./delivery.ts";
import { surveyCopy, unversionedBelow } from "./survey.ts";

export const svn: Backend = {
  // svn's ignore lists are either versioned or shared by all of the user's working copies.
  canIgnore: () => false,
  hasUnpushedCommits: () => Promise.resolve(false),
  open(project, workshop) {
    const { system } = workshop;
    const checkout = new Svn(system, project.checkout);
    return {
      plan: (request) => planCheckout(system, project, request),
      unversioned: (names, tree) =>
        unversionedBelow(tree ? new Svn(system, tree.path) : checkout, names),
      owns: (tree) => isMarked(tree, ".svn"),
      lastActivity: (tree) => modifiedAt(databaseOf(tree.path)),
      survey: (tree) => surveyCopy(new Svn(system, tree.path)),
      // Every svn commit is on the server.
      preserve: () => Promise.resolve([]),
      unlockCommand: (
        files,
      ) => ["svn", "unlock", ...files.map((file) => file.includes("@") ? `${file}@` : file)],
      delivery: deliveryOf(checkout, workshop),
    };
  },
};

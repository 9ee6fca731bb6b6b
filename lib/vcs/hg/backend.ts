import { at } from "../../files/paths.ts";
import { modifiedAt } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import { plainCheckouts } from "../ownership.ts";

export const hg: Backend = {
  ...plainCheckouts("hg", ".hg", "requires"),
  title: "Mercurial",
  program: { minimumVersion: [6, 1], installHint: "install Mercurial" },

  knownToClient: false,
  includesUntracked: false,
  publishing: () =>
    "`hg commit` stays in this clone. `hg push` publishes to the shared server, along with any of " +
    "the user's drafts that the base rests on, so push only if the user asks.",
  lastActivity: ({ path }) => modifiedAt(at(path, ".hg/store/undo")),
  trees: () => import("./trees.ts"),
  status: () => import("./status.ts"),
  delivery: () => import("./delivery.ts"),
};

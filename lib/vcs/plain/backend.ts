import { at } from "../../files/paths.ts";
import { textOf } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import { MARKER } from "../ownership.ts";

/** A copy of the folder, for Perforce and all else. What it began as is remembered in a saved set. */
export const plain: Backend = {
  name: "none",
  title: "plain copy",
  metadata: MARKER,
  knownToClient: false,
  includesUntracked: true,
  publishing: () =>
    "No version control works here. Do not run `p4`, or that of any other system: it would act on " +
    "the user's own files. Just edit; every file is writable.",
  idAt: (path) => textOf(at(path, MARKER)),
  trees: () => import("./trees.ts"),
  status: () => import("./status.ts"),
  delivery: () => import("./delivery.ts"),
};

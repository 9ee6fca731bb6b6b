import { at, parentOf } from "../../files/paths.ts";
import { modifiedAt, textOf } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import {
  entryOf,
  gitDirOf,
  gitProjectAt,
  type GitTree,
  isBareOriginal,
  PIN_REASON,
  pinOf,
} from "./layout.ts";

export const git: Backend = {
  name: "git",
  title: "git",
  program: { minimumVersion: [2, 34], installHint: "install git" },
  metadata: ".git",

  knownToClient: true,
  includesUntracked: false,
  publishing: ({ state }: GitTree) =>
    `A commit stays on the branch ${state.branch}, and only \`git push\` publishes it.`,
  projectAt: gitProjectAt,
  entriesOf: (tree) => [entryOf(tree)],
  sharedFolders: ({ repository }) => [repository!],
  hookFolders: ({ repository }) => [at(repository!, "hooks")],
  idAt: (path) => gitDirOf(path)?.split(/[\\/]/).at(-1),
  markersAmong: (root, files) =>
    files.filter((path) => path.endsWith("/HEAD") && isBareOriginal(at(root, parentOf(path)))),
  lastActivity: (tree) => modifiedAt(at(entryOf(tree), "logs/HEAD")),
  branchOf: (tree: GitTree) => tree.state.branch,
  unlockTreeCommand: (tree) =>
    (textOf(pinOf(tree))?.trim() ?? PIN_REASON) === PIN_REASON ? undefined : "git worktree unlock",
  trees: () => import("./trees.ts"),
  status: () => import("./status.ts"),
  delivery: () => import("./delivery.ts"),
};

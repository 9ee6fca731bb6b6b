import type { Backend, Tree } from "../backend.ts";
import { MARKER } from "../ownership.ts";
import { memberIdentity, memberProject, memberTree } from "./layout.ts";

/** A folder of checkouts. It passes each call to its members, which are of the `kinds`. */
export function folderOf(kinds: Backend[]): Backend {
  const each = <T>(tree: Tree, ask: (backend: Backend, inner: Tree, path: string) => T): T[] =>
    tree.project.members!.map(({ vcs, path }, index) =>
      ask(kinds.find(({ name }) => name === vcs)!, memberTree(tree, index), path)
    );
  return {
    name: "folder",
    title: "folder of checkouts",
    metadata: MARKER,
    knownToClient: false,
    includesUntracked: true,
    publishing: (tree) =>
      each(
        tree,
        (backend, inner, path) =>
          `${path || "The top"} is a ${backend.title} worktree. ${backend.publishing(inner)}`,
      ).join(" "),
    entriesOf: ({ id, project }) =>
      project.members!.flatMap(({ vcs }, index) =>
        kinds.find(({ name }) => name === vcs)!.entriesOf?.(
          memberIdentity({ id, project }, index),
        ) ?? []
      ),
    sharedFolders: (project) =>
      project.members!.flatMap(({ vcs }, index) =>
        kinds.find(({ name }) => name === vcs)!.sharedFolders?.(memberProject(project, index)) ?? []
      ),
    hookFolders: (project) =>
      project.members!.flatMap(({ vcs }, index) =>
        kinds.find(({ name }) => name === vcs)!.hookFolders?.(memberProject(project, index)) ?? []
      ),
    // A top that is a checkout bears the tree's own id.
    idAt: (path) => kinds.map(({ idAt }) => idAt(path)).findLast(Boolean),
    lastActivity: (tree) =>
      Math.max(...each(tree, (backend, inner) => backend.lastActivity?.(inner) ?? 0)),
    branchOf: (tree) => each(tree, (backend, inner) => backend.branchOf?.(inner)).find(Boolean),
    unlockTreeCommand: (tree) =>
      each(tree, (backend, inner) => backend.unlockTreeCommand?.(inner)).find(Boolean),
    unlockFilesCommand: kinds.find(({ unlockFilesCommand }) => unlockFilesCommand)
      ?.unlockFilesCommand,
    trees: () => import("./trees.ts"),
    status: () => import("./status.ts"),
    delivery: () => import("./delivery.ts"),
  };
}

import type { Backend } from "../backend.ts";
import { MARKER } from "../ownership.ts";
import type { Project, Tree } from "../tree.ts";
import { memberIdentity, memberProject, memberTree } from "./layout.ts";

/** A folder of checkouts. It passes each call to its members, which are of the `kinds`. */
export function folderOf(kinds: Backend[]): Backend {
  const each = <T>(tree: Tree, ask: (backend: Backend, inner: Tree, path: string) => T): T[] =>
    tree.project.members!.map(({ vcs, path }, index) =>
      ask(kinds.find(({ name }) => name === vcs)!, memberTree(tree, index), path)
    );
  function fromMembers(
    { members }: Project,
    ask: (backend: Backend, index: number) => string[] | undefined,
  ): string[] {
    return members!.flatMap(({ vcs }, index) =>
      ask(kinds.find(({ name }) => name === vcs)!, index) ?? []
    );
  }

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
    entriesOf: (tree) =>
      fromMembers(
        tree.project,
        (backend, index) => backend.entriesOf?.(memberIdentity(tree, index)),
      ),
    settingsFoldersOf: (tree, env) =>
      fromMembers(
        tree.project,
        (backend, index) => backend.settingsFoldersOf?.(memberIdentity(tree, index), env),
      ),
    sharedFolders: (project) =>
      fromMembers(
        project,
        (backend, index) => backend.sharedFolders?.(memberProject(project, index)),
      ),
    hookFolders: (project) =>
      fromMembers(
        project,
        (backend, index) => backend.hookFolders?.(memberProject(project, index)),
      ),
    // A top that is a checkout bears the tree's own id.
    idAt: (path) => kinds.map(({ idAt }) => idAt(path)).findLast(Boolean),
    checkedOutAt: (tree) =>
      Math.max(...each(tree, (backend, inner) => backend.checkedOutAt?.(inner) ?? 0)),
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

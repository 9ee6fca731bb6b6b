// The worktrees that Claude Code made before wthook was installed. wthook reopens and lists them,
// and never moves or deletes one.
import { basename, dirname } from "@std/path";
import { at } from "../files/paths.ts";
import { exists, isFolder, namesIn } from "../files/read.ts";
import { isSamePath } from "../platform_paths.ts";
import { treesFolderOf } from "../vcs/include_list.ts";
import { backendOf, projectAt } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import { TREE_ID } from "./names.ts";

export interface BuiltInTree {
  name: string;
  path: string;
  project: Project;
}

export function builtInTrees(project: Project): BuiltInTree[] {
  const folder = treesFolderOf(project);
  return namesIn(folder).flatMap((name) => builtInAt(at(folder, name)) ?? [])
    .filter((tree) => isSamePath(tree.project.path, project.path));
}

export function builtInAt(path: string): BuiltInTree | undefined {
  const project = isFolder(path) ? projectAt(path) : undefined;
  if (!project || !isSamePath(dirname(path), treesFolderOf(project))) {
    return undefined;
  }
  if (TREE_ID.test(backendOf(project).idAt(path) ?? "")) return undefined;
  return { name: basename(path).replaceAll("+", "/"), path, project };
}

/** The name of its entry in the repository, if the folder is a linked worktree of the project's. */
export function guestIdOf(project: Project, folder: string): string | undefined {
  const { idAt, entriesOf, knownToClient } = backendOf(project);
  const id = knownToClient ? idAt(folder) : undefined;
  return id && entriesOf!({ id, project }).every(exists) ? id : undefined;
}

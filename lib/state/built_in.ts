// The worktrees that Claude Code made before wthook was installed. wthook reopens and lists them,
// and never moves or deletes one.
import { basename, dirname } from "@std/path";
import { at } from "../files/paths.ts";
import { isFolder, namesIn } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import type { Project } from "../vcs/backend.ts";
import { projectAt } from "../vcs/systems.ts";

export interface BuiltInTree {
  name: string;
  path: string;
  project: Project;
}

export function builtInTrees(project: Project): BuiltInTree[] {
  const folder = at(project.checkout, ".claude/worktrees");
  return namesIn(folder).flatMap((name) => builtInAt(at(folder, name)) ?? [])
    .filter((tree) => isSamePath(tree.project.path, project.path));
}

export function builtInAt(path: string): BuiltInTree | undefined {
  const project = isFolder(path) ? projectAt(path) : undefined;
  if (!project || !isSamePath(dirname(path), at(project.checkout, ".claude/worktrees"))) {
    return undefined;
  }
  return { name: basename(path).replaceAll("+", "/"), path, project };
}

// The worktrees that Claude Code made before wthook was installed. wthook reopens and lists them,
// and never moves or deletes one.
import { basename, dirname } from "@std/path";
import { at } from "../files/paths.ts";
import { isFolder, modifiedAt, namesIn } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import type { Project } from "../vcs/backend.ts";
import { projectAt } from "../vcs/systems.ts";
import type { Context } from "./context.ts";
import { Worktree } from "./worktree.ts";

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

/** Lets the checks for work run on it. It has no record, and must never be saved. */
export function asWorktree(context: Context, { name, path, project }: BuiltInTree): Worktree {
  const worktree = Worktree.blank(context, project, "", "active");
  const id = worktree.repository.idAt?.(path) ?? worktree.record.id;
  worktree.record = {
    ...worktree.record,
    id,
    name,
    createdAt: modifiedAt(at(path, `.${project.vcs}`)),
  };
  return worktree;
}

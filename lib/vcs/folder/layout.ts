// One member of a project or a tree, as its own backend sees it.
import { at, child, isAtOrBelow } from "../../files/paths.ts";
import type { Base, Project, Tree } from "../tree.ts";

type Identity = Pick<Tree, "id" | "project">;

export function memberProject({ path, checkout, members }: Project, index: number): Project {
  const { path: inside, vcs, repository } = members![index]!;
  return { vcs, path: at(path, inside), checkout: at(checkout, inside), repository };
}

/** Two members may be worktrees of one repository, so each has an id of its own. */
export function memberIdentity({ id, project }: Identity, index: number): Identity {
  return {
    id: project.members![index]!.path ? `${id}-${index}` : id,
    project: memberProject(project, index),
  };
}

/** The paths that are below the folder, as seen from it. */
export const below = (folder: string, paths: string[]): string[] =>
  paths.filter((path) => path !== folder && isAtOrBelow(folder, path)).map((path) =>
    fromMember(folder, path)
  );

export const fromMember = (folder: string, path: string): string =>
  folder ? path.slice(folder.length + 1) : path;

/** The way back from `fromMember`. */
export const outside = (folder: string, path: string): string =>
  path ? child(folder, path) : folder;

/** The part of a tree's record that belongs to the member at that path. */
export function stateAt(tree: Tree, path: string): Pick<Tree, "base" | "state" | "remember"> {
  const key = `member ${path}`;
  const states = tree.state as Record<string, { base?: Base }>;
  const state = states[key] ??= {};
  return {
    base: state.base,
    state,
    remember: (changes) => tree.remember({ [key]: Object.assign(state, changes) }),
  };
}

export function memberTree(tree: Tree, index: number): Tree {
  const { path } = tree.project.members![index]!;
  return {
    ...tree,
    ...memberIdentity(tree, index),
    ...stateAt(tree, path),
    path: at(tree.path, path),
    extras: at(tree.extras, `member-${index}`),
    // A checkout that holds other members must not look into them either.
    outputs: below(path, [...tree.outputs, ...tree.project.members!.map(({ path }) => path)]),
  };
}

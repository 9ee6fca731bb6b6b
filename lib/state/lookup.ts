// Finding a tree as the user names it. Asks no version-control program.
import { Failure } from "../errors.ts";
import { exists } from "../files/read.ts";
import type { Project } from "../vcs/tree.ts";
import type { Context } from "./context.ts";
import { Worktree } from "./worktree.ts";

export type ListedState = "active" | "missing" | "trashed" | "spare" | "archived" | "built-in";

/** Undefined for a tree that is half made or half deleted. */
export function listedStateOf(
  { record: { state }, hasVanished, place, trash }: Worktree,
): ListedState | undefined {
  if (state === "spare" || state === "archived") return state;
  if (hasVanished || ["building", "creating", "deleting"].includes(state)) return undefined;
  if (exists(trash)) return "trashed";
  return state !== "trashed" && exists(place) ? "active" : "missing";
}

/** Where the user finds it. */
export function pathOf(worktree: Worktree): string {
  const { place, trash, stage, archive } = worktree;
  return new Map([["trashed", trash], ["spare", stage], ["archived", archive]]).get(
    listedStateOf(worktree)!,
  ) ?? place;
}

/** The newest tree of that name in the first of these states that has one. */
export function findByName(
  context: Context,
  project: Project | undefined,
  name: string,
  states: ListedState[],
): Worktree | undefined {
  const removedAt = ({ record }: Worktree) => "removedAt" in record ? record.removedAt : 0;
  const named = Worktree.all(context, project)
    .filter(({ record }) =>
      record.name === name || ("formerName" in record && record.formerName === name)
    )
    .sort((a, b) => removedAt(b) - removedAt(a));
  for (const state of states) {
    const found = named.filter((worktree) => listedStateOf(worktree) === state);
    if (new Set(found.map(({ record }) => record.project.path)).size > 1) {
      throw new Failure(
        `several projects have a worktree named ${name}`,
        "run this inside the project",
      );
    }
    if (found[0]) return found[0];
  }
  return undefined;
}

export function namesOf(context: Context, states: ListedState[], project?: Project): string[] {
  const all = Worktree.all(context, project).filter((one) => states.includes(listedStateOf(one)!));
  return [...new Set(all.map(({ record }) => record.name))];
}

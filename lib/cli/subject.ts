// What a command is about: the project, its Claude Code settings, or a named worktree.
import { resolve } from "@std/path";
import { closestString } from "@std/text/closest-string";
import { settingsPaths } from "../claude/settings.ts";
import { Failure, usageFailure } from "../errors.ts";
import { at, pathInside } from "../files/paths.ts";
import { realPath } from "../files/read.ts";
import { isSamePath, isWithin } from "../platform_paths.ts";
import { noProjectFailure, type Origin } from "../project/locate.ts";
import type { Context } from "../state/context.ts";
import { findByName, type ListedState, listedStateOf, namesOf, pathOf } from "../state/lookup.ts";
import { asArgument } from "../state/names.ts";
import { Worktree } from "../state/worktree.ts";
import { asList } from "../text.ts";
import { TREES_FOLDER } from "../vcs/include_list.ts";
import type { Invocation } from "./invocation.ts";

export function requiredOrigin({ origin, event, cwd }: Invocation): Origin {
  if (origin) return origin;
  throw noProjectFailure(event?.cwd ?? cwd);
}

/** Claude Code's settings files. They come from the user's checkout, never from a worktree. */
export function claudeFiles(
  { origin, env, cwd, machine, roots, event }: Invocation,
  project = origin?.project,
) {
  const checkout = project?.checkout ?? cwd;
  // Claude Code may have been started in a subfolder with settings of its own.
  const started = realPath((event && env.CLAUDE_PROJECT_DIR) || checkout);
  const isSubfolder = origin?.caller === checkout && isWithin(checkout, started) &&
    ![...roots.allowed, at(checkout, TREES_FOLDER)].some((root) => isWithin(root, started));
  return settingsPaths(machine.locations, isSubfolder ? [checkout, started] : [checkout]);
}

const inTrash = (name: string) =>
  new Failure(`${name} is in the trash`, `run \`wthook restore ${asArgument(name)}\``);

export function namedWorktree(
  { args: [name = ""], origin, cwd }: Invocation,
  context: Context,
  states: ListedState[],
  { byPrefix = false } = {},
): Worktree {
  const all = Worktree.all(context).filter((worktree) => states.includes(listedStateOf(worktree)!));
  const path = realPath(resolve(cwd, name));
  const found = findByName(context, origin?.project, name, states) ??
    all.find((worktree) => name && isSamePath(pathOf(worktree), path));
  if (found) return found;
  const trashed = !states.includes("trashed") &&
    findByName(context, origin?.project, name, ["trashed"]);
  if (trashed) throw inTrash(name);
  const elsewhere = all.find(({ record }) => record.name === name);
  if (elsewhere) {
    throw new Failure(
      `the worktree "${name}" was made from ${elsewhere.record.project.path}`,
      `name it by its path: ${pathOf(elsewhere)}`,
    );
  }
  const names = namesOf(context, states, origin?.project);
  const fitting = byPrefix && name ? names.filter((known) => known.startsWith(name)) : [];
  if (fitting.length === 1) return findByName(context, origin?.project, fitting[0]!, states)!;
  if (fitting.length > 1) {
    throw new Failure(`"${name}" could be ${asList(fitting, "or")}`, "give more of the name");
  }
  const binned = byPrefix && name &&
    namesOf(context, ["trashed"], origin?.project).find((known) => known.startsWith(name));
  if (binned) throw inTrash(binned);
  const where = states.includes("active") ? "" : " in the trash";
  throw new Failure(
    `${origin ? origin.project.path : "wthook"} has no worktree named "${name}"${where}`,
    `${
      names.length > 0 ? `did you mean ${closestString(name, names)}? ` : ""
    }\`wthook list --all\` shows all there are`,
  );
}

/** The paths after the name, from the top. They are read from the current folder, as a shell completes them. */
export function chosenPaths({ args, cwd, origin }: Invocation, worktree: Worktree): string[] {
  const tops = [pathOf(worktree), origin?.caller ?? [], worktree.record.project.checkout].flat();
  const inside = (path: string) =>
    tops.map((top) => pathInside(top, path)).find((found) => found !== undefined);
  const here = inside(realPath(cwd)) === undefined ? pathOf(worktree) : realPath(cwd);
  return args.slice(1).map((given) => {
    const absolute = resolve(here, given);
    const path = given ? inside(absolute) ?? inside(realPath(absolute)) : undefined;
    if (path !== undefined) return path;
    throw usageFailure(`"${given}" is not in the project`, "give a path from the current folder");
  });
}

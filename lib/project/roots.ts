import { dirname, isAbsolute, join, resolve } from "@std/path";
import { Failure } from "../errors.ts";
import { infoOf, realPath, upwards } from "../files/read.ts";
import { platform } from "../platform.ts";
import { isNetworkPath, isSamePath, isSystemFolder, isWithin } from "../platform_paths.ts";
import { treesFolderOf } from "../vcs/include_list.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import { type Layer, type Machine, personal } from "./layers.ts";
import { expandHome } from "./locations.ts";

export interface Roots {
  /** Where new worktrees go. */
  current: string;
  /** Where wthook may write and delete. All are real paths. */
  allowed: string[];
  /** The roots that may hold worktrees, the current one first. */
  known: string[];
}

/** The project at hand, as far as roots depend on it. */
export interface ProjectSite {
  path: string;
  /** Whether worktrees may lie inside it. */
  allowsNesting: boolean;
}

export function hasRelativeRoot(machine: Machine): boolean {
  const { value } = personal(machine, "root");
  return value !== undefined && !isAbsolute(expandHome(value, machine.locations.home));
}

export function resolveRoots(machine: Machine, site?: ProjectSite): Roots {
  const { home, config } = machine.locations;
  const { value, file } = personal(machine, "root");
  const hint = `set "root" in ${file} to a folder of your own that holds nothing else`;
  const standard = realPath(join(config, "worktrees"));
  const below = (path: string) => {
    const full = expandHome(path, home);
    if (isAbsolute(full)) return realPath(full);
    if (!site?.allowsNesting) return undefined;
    const nested = resolve(site.path, full);
    // The project's files must not steer the root, and a link is one of them.
    if (isWithin(site.path, nested) && isSamePath(realPath(nested), nested)) return nested;
    throw new Failure(
      `the relative root "${path}" leads out of ${site.path} or through a link`,
      hint,
    );
  };
  const listed = ({ values }: Layer) => values.allowedRoots?.flatMap((path) => below(path) ?? []);

  const current = (value === undefined ? undefined : below(value)) ?? standard;
  const ceiling = listed(machine.managed);
  const usable = [
    current,
    ...current === standard || flawOf(standard, machine, site) ? [] : [standard],
  ];
  const allowed = [...new Set(listed(machine.user) ?? usable)]
    .filter((root) => !ceiling || ceiling.some((top) => isWithin(top, root)));
  for (const root of new Set([current, ...allowed])) {
    const flaw = flawOf(root, machine, site);
    if (flaw) throw new Failure(`${root} cannot be a root: ${flaw}`, hint);
  }
  const isAllowed = (root: string) => allowed.some((top) => isWithin(top, root));
  if (!isAllowed(current)) {
    const isCapped = ceiling && !ceiling.some((top) => isWithin(top, current));
    throw new Failure(
      `the root ${current} is outside "allowedRoots" in ${
        (isCapped ? machine.managed : machine.user).file
      }`,
      `set "root" in ${file} to a folder in one of: ${(isCapped ? ceiling : allowed).join(", ")}`,
    );
  }
  return { current, allowed, known: [...new Set([...usable, ...allowed])].filter(isAllowed) };
}

function flawOf(root: string, { locations }: Machine, site?: ProjectSite): string | undefined {
  const { home } = locations;
  // A service account's home may well be below /var/lib.
  const isOwn = isWithin(home, root) && !platform.systemTrees.some((tree) => isWithin(home, tree));
  if (isWithin(root, home)) return "it is, or holds, the home folder";
  if (isSystemFolder(root) && !isOwn) return "it is a system folder";
  if (isWithin(root, realPath(locations.config))) return "it holds Claude Code's settings";
  if (site && isWithin(root, site.path)) return `it holds the project ${site.path}`;
  if (isNetworkPath(root)) return "Claude Code refuses worktrees on a network path";
  if (/\p{Cc}/u.test(root)) return "its path has a control character";
  if (infoOf(root)?.isDirectory === false) return "it is not a folder";
  return platform.hasModes ? openness(root) : undefined;
}

function openness(root: string): string | undefined {
  const uid = Deno.uid();
  for (const folder of upwards(root)) {
    const info = infoOf(folder);
    if (!info) continue;
    const mode = info.mode ?? 0;
    if (folder !== root) {
      // In a sticky folder such as /tmp, nobody can swap what is not theirs.
      if ((mode & 0o1002) === 0o002) return `${folder} is writable by other users`;
      continue;
    }
    if (info.uid !== uid) return "it belongs to another user";
    // Many systems give each user a group of their own, and let it write.
    const hasOwnGroup = info.gid === uid && uid !== 0;
    if (mode & (hasOwnGroup ? 0o002 : 0o022)) return "it is writable by other users";
  }
  return undefined;
}

/** Whether new trees of the project go into its checkout, unless something there is in the way. */
export function prefersCheckout(machine: Machine, project: Project): boolean {
  return backendOf(project).knownToClient && personal(machine, "root").value === undefined;
}

/** Why wthook may not write to the checkout's own folder of worktrees, if it may not. */
export function whyOffLimits(machine: Machine, project: Project): string | undefined {
  const { home, config } = machine.locations;
  const folder = treesFolderOf(project);
  if (project.checkout === project.repository) return "would lie in a bare repository";
  if (!isSamePath(realPath(folder), folder)) return "is reached through a link";
  if (isSamePath(dirname(folder), realPath(config))) return "is the root itself";
  for (const { file, values: { allowedRoots } } of [machine.managed, machine.user]) {
    const holdsIt = (root: string) =>
      isWithin(realPath(resolve(project.path, expandHome(root, home))), folder);
    if (allowedRoots && !allowedRoots.some(holdsIt)) return `is outside "allowedRoots" in ${file}`;
  }
  return undefined;
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, relative } from "@std/path";
import {
  ancestorsOf,
  at,
  child,
  obstacleAbove,
  pathInside,
  type PathTest,
} from "../files/paths.ts";
import { Patterns } from "../files/patterns.ts";
import { exists, infoOf, isFolder, realPath, unlessAbsent } from "../files/read.ts";
import { childrenOf, walk } from "../files/walk.ts";
import { platform } from "../platform.ts";
import { isWithin } from "../platform_paths.ts";
import type { PrepareStep } from "../project/schema.ts";
import type { Link, System } from "../system.ts";
import { isAmongTrees } from "../vcs/include_list.ts";

/** A tree that is being set up, with the checkout that it is filled from. */
export interface Filling {
  checkout: string;
  /** Where the tree is now, and where it will be. */
  stage: string;
  place: string;
  /** The paths that are linked, and so not copied. */
  linked: string[];
  /** Whether `prepare` makes the path, which then does not come from the checkout. */
  isOutput: PathTest;
}

/** A link like the checkout's at `path`, which leads to the tree's own `target`. */
export function inwardLink(
  { checkout, stage, place }: Filling,
  path: string,
  target: string,
): Link {
  const isFolder = unlessAbsent(() => Deno.statSync(at(checkout, target)))?.isDirectory;
  const type = isFolder ? platform.folderLinkType : "file";
  const link = at(stage, path);
  // A junction cannot be relative.
  if (type === "junction") return { path: link, type, target: at(place, target) };
  return { path: link, type, target: relative(dirname(link), at(stage, target)) || "." };
}

/** Links each of `symlinkDirectories` to the checkout's. Returns all that it made. */
export async function linkShared(system: System, filling: Filling, paths: string[]) {
  const { checkout, stage } = filling;
  const made: string[] = [];
  for (const top of paths) {
    const real = realPath(at(checkout, top));
    const why = whyNotLinked(filling, top, real);
    if (why) {
      system.note(`${top} was not linked: ${why}`);
      continue;
    }
    const inward = inwardLinksIn(checkout, top, real);
    const holders = new Set([...inward.keys()].flatMap(ancestorsOf));
    const links: Link[] = [];
    const share = (path: string) => {
      const source = at(checkout, path);
      const link = at(stage, path);
      const target = inward.get(path);
      if (holders.has(path)) {
        ensureDirSync(link);
        return childrenOf(checkout, path).forEach((entry) => share(entry.path));
      }
      made.push(path);
      const type = isFolder(realPath(source)) ? platform.folderLinkType : "file";
      if (target !== undefined) links.push(inwardLink(filling, path, target));
      else if (path !== top && infoOf(source)?.isFile) Deno.copyFileSync(source, link);
      else links.push({ path: link, target: source, type });
    };
    ensureDirSync(dirname(at(stage, top)));
    share(top);
    await system.launcher.symlink(links);
    filling.linked.push(top);
  }
  return made;
}

function whyNotLinked(
  { checkout, stage, isOutput }: Filling,
  path: string,
  real: string,
): string | undefined {
  if (isOutput(path, true)) return '"prepare" makes it, and would write into yours';
  if (!exists(real)) return "your checkout does not have it";
  if (!isWithin(checkout, real)) return "in your checkout it leads outside the project";
  return obstacleAbove(stage, path) || exists(at(stage, path))
    ? "the worktree has its own"
    : undefined;
}

/**
 * The links in a folder that lead back into the project, as those of workspace packages do. Through
 * them a tree would run the user's code. Below two levels, only a package manager's own folders are
 * searched.
 */
function inwardLinksIn(checkout: string, top: string, real: string): Map<string, string> {
  const found = new Map<string, string>();
  if (!isFolder(real)) return found;
  walk(real, "", ({ path, name, kind }) => {
    const target = kind === "link" && unlessAbsent(() => Deno.realPathSync(at(real, path)));
    const inside = target && !isWithin(real, target) ? pathInside(checkout, target) : undefined;
    if (inside !== undefined) found.set(child(top, path), inside);
    if (isAmongTrees(child(top, path))) return false;
    return !path.includes("/") || /^(@|\.bin$|node_modules$)/.test(name);
  }, () => {});
  return found;
}

/** Tells the paths that a tree gets as outputs or as links. */
export function laterTest(steps: PrepareStep[], linked: string[] = []): PathTest {
  const lists = steps.map(({ outputs }) => new Patterns(outputs));
  return (path, isFolder) =>
    linked.includes(path) || lists.some((list) => list.matches(path, isFolder));
}

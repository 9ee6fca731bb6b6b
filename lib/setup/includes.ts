import { basename, dirname, isAbsolute, join, resolve } from "@std/path";
import { linkLike, Selection } from "../files/copy.ts";
import { at, obstacleAbove, parentOf, pathInside } from "../files/paths.ts";
import { literalPattern, Patterns } from "../files/patterns.ts";
import { exists, infoOf, realPath } from "../files/read.ts";
import { type Entry, entryAt, readableChildrenOf } from "../files/walk.ts";
import { platform } from "../platform.ts";
import { isSamePath } from "../platform_paths.ts";
import { type Context, vcsOf } from "../state/context.ts";
import type { Placement } from "../state/record.ts";
import type { Link } from "../system.ts";
import { isAmongTrees, listedPatterns, LOCAL_SETTINGS } from "../vcs/include_list.ts";
import { METADATA_FOLDERS, workingNamesIn } from "../vcs/metadata.ts";
import type { Unversioned } from "../vcs/status.ts";
import type { Project } from "../vcs/tree.ts";
import { type Filling, inwardLink } from "./links.ts";
import { isLitter } from "./litter.ts";

/** Claude's own files, apart from `.mcp.json`. The first two patterns take a linked `.claude`. */
export const CLAUDE_PATTERNS = [
  "/.claude",
  "!/.claude/",
  "/.claude/*",
  "/CLAUDE.md",
  "/CLAUDE.local.md",
];
export const MCP_PATTERN = "/.mcp.json";

/** Whether Claude Code, in a worktree of a system that it knows, reads the checkout's own. */
function readsLocalSettingsOf(checkout: string): boolean {
  return platform.os !== "windows" && infoOf(checkout)?.uid === Deno.uid();
}

/** The unversioned paths of the user's checkout, with the patterns to try on each kind. */
export interface Candidates extends Unversioned {
  project: Project;
  listed: string[];
  patterns: Record<keyof Unversioned, Patterns>;
  /** What stays out even if another file needs it. */
  withheld: Patterns;
}

export async function findCandidates(
  context: Context,
  project: Project,
  { inCheckout }: Placement = {},
): Promise<Candidates> {
  const vcs = vcsOf(context, project);
  const { checkout } = project;
  const { knownToClient, includesUntracked } = vcs;
  const listed = listedPatterns(project);
  // In a checkout of the home folder, .claude holds credentials and every transcript.
  const { home, config } = context.machine.locations;
  const isConfig = [config, at(home, ".claude")].some((folder) =>
    isSamePath(realPath(at(checkout, ".claude")), realPath(folder))
  );
  const own = [
    ...(await (await vcs.trees()).alwaysIncluded?.() ?? []).map(literalPattern),
    ...CLAUDE_PATTERNS.filter((pattern) => !isConfig || !pattern.includes(".claude")),
    // A copy would bring back revoked permissions.
    ...knownToClient && readsLocalSettingsOf(checkout) ? [`!/${LOCAL_SETTINGS}`] : [],
    // From there Claude Code finds the original, and would load both.
    ...inCheckout ? ["!/CLAUDE.local.md"] : [],
  ];
  const patterns = {
    ignored: new Patterns([...own, MCP_PATTERN, ...listed]),
    untracked: new Patterns([
      ...own,
      ...listed.filter((line) => includesUntracked || line.startsWith("!")),
    ]),
  };
  const names = patterns.ignored.reachable(
    workingNamesIn(checkout),
  );
  const found = names.length > 0
    ? await (await vcs.status()).unversioned(names)
    : { ignored: [], untracked: [] };
  const withheld = [...own, ...listed].filter((line) =>
    line.startsWith("!") && line !== "!/.claude/"
  ).map((line) => line.slice(1));
  return {
    ...found,
    project,
    listed,
    patterns,
    withheld: new Patterns([...withheld, ...isConfig ? ["/.claude"] : []]),
  };
}

export interface Included {
  selection: Selection;
  /** The selected paths that are not inside a selected folder. */
  tops: string[];
  /** Links that would dangle in the worktree, or lead to the checkout, with a better target. */
  redirected: Link[];
}

/** Chooses what to copy. Nothing that is in the tree already is replaced or entered. */
export function selectIncluded(
  context: Context,
  candidates: Candidates,
  filling?: Filling,
): Included {
  const from = candidates.project.checkout;
  const to = filling?.stage;
  const listed = new Patterns(candidates.listed);
  const included: Included = { selection: new Selection(), tops: [], redirected: [] };
  const { selection } = included;

  const isLinked = (path: string) => filling?.linked.includes(path);

  function consider(entry: Entry, patterns: Patterns, inMatch: boolean, inNewFolder: boolean) {
    const { path, kind } = entry;
    if (
      (inMatch && listed.excludes(path, kind === "folder")) ||
      filling?.isOutput(path, kind === "folder")
    ) {
      return selection.markPartial(parentOf(path));
    }
    const matched = inMatch || patterns.matches(path, kind === "folder");
    if (!matched && !(kind === "folder" && patterns.pointsInto(path))) return;
    const present = to === undefined || inNewFolder ? undefined : infoOf(at(to, path));
    // A folder that is linked has been dealt with.
    if (kind === "folder" && (present?.isSymlink || isLinked(path))) {
      return selection.markPartial(parentOf(path));
    }
    const children = kind === "folder" ? enter(path) : [];
    if (
      !children || kind === "special" || (path.startsWith(".") && isLitter(from, path)) ||
      (present && !(present.isDirectory && kind === "folder"))
    ) {
      return selection.markPartial(parentOf(path));
    }
    const isNew = matched && !present;
    if (isNew && !inNewFolder) included.tops.push(path);
    const link = kind === "link" && filling ? redirected(filling, path) : undefined;
    if (link) included.redirected.push(link);
    if (matched) selection.offer(entry, !link);
    if (present) selection.markPartial(path);
    for (const child of children) consider(child, patterns, matched, isNew);
  }

  function enter(folder: string): Entry[] | undefined {
    if (isAmongTrees(folder) || context.allowedRoots.includes(at(from, folder))) return undefined;
    const children = readableChildrenOf(from, folder);
    if (!children) context.system.note(`${folder} was not searched, as it cannot be read`);
    if (!children) return undefined;
    if (children.some(({ name }) => METADATA_FOLDERS.includes(name))) {
      return void context.system.note(
        `${folder} was not copied, as it is a checkout: make it with "onCreate"`,
      );
    }
    if (!children.some(({ name }) => name === "pyvenv.cfg")) return children;
    context.system.note(
      `${folder} was not copied, as its scripts would start the original's Python: make it with "prepare"`,
    );
    return undefined;
  }

  for (const kind of ["ignored", "untracked"] as const) {
    const patterns = candidates.patterns[kind];
    for (const path of candidates[kind]) {
      if (!patterns.matches(path) && !patterns.matches(path, true) && !patterns.pointsInto(path)) {
        continue;
      }
      if (isAmongTrees(path) || (to && obstacleAbove(to, path))) continue;
      const entry = entryAt(from, path);
      if (!entry || listed.excludes(path, entry.kind === "folder")) continue;
      consider(entry, patterns, false, false);
    }
  }
  return included;
}

function redirected(filling: Filling, path: string): Link | undefined {
  const { checkout, stage } = filling;
  const original = at(checkout, path);
  const target = Deno.readLinkSync(original);
  const absolute = resolve(dirname(original), target);
  const staysInside = !isAbsolute(target) && !/^\.\.($|[\\/])/.test(join(parentOf(path), target));
  if (staysInside) return undefined;
  const inside = pathInside(checkout, join(realPath(dirname(absolute)), basename(absolute)));
  if (inside !== undefined) return inwardLink(filling, path, inside);
  return isAbsolute(target) || !exists(absolute)
    ? undefined
    : { ...linkLike(original, at(stage, path)), target: absolute };
}

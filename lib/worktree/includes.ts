import { dirname, isAbsolute, relative, resolve } from "@std/path";
import { ensureDirSync } from "@std/fs/ensure-dir";
import { copyTree, linkLike, Selection } from "../files/copy.ts";
import { readEditedFile } from "../files/json.ts";
import { at, METADATA_FOLDERS, obstacleAbove, parentOf } from "../files/paths.ts";
import { Patterns } from "../files/patterns.ts";
import { exists, infoOf, isFolder, namesIn, realPath } from "../files/read.ts";
import { type Entry, entryAt, readableChildrenOf } from "../files/walk.ts";
import { isSamePath, isWithin, platform, withSlashes } from "../platform.ts";
import type { Link } from "../system.ts";
import type { Project, Repository, Tree, Unversioned } from "../vcs/backend.ts";
import { SYSTEMS } from "../vcs/systems.ts";
import type { Context } from "./context.ts";

export const LOCAL_SETTINGS = ".claude/settings.local.json";

/** Claude's own files, apart from `.mcp.json`. The first two patterns take a linked `.claude`. */
export const CLAUDE_PATTERNS = [
  "/.claude",
  "!/.claude/",
  "/.claude/*",
  "/CLAUDE.md",
  "/CLAUDE.local.md",
];
export const MCP_PATTERN = "/.mcp.json";

export function listedPatterns(checkout: string): string[] {
  return new Patterns(readEditedFile(at(checkout, ".worktreeinclude"))?.split(/\r\n?|\n/) ?? [])
    .lines;
}

/** The unversioned paths of the user's checkout, with the patterns to try on each kind. */
export interface Candidates extends Unversioned {
  project: Project;
  listed: string[];
  patterns: Record<keyof Unversioned, Patterns>;
}

export async function findCandidates(
  context: Context,
  project: Project,
  repository: Repository,
): Promise<Candidates> {
  const { checkout } = project;
  const { knownToClient, includesUntracked } = SYSTEMS[project.vcs];
  const listed = listedPatterns(checkout);
  // In a checkout of the home folder, .claude holds credentials and every transcript.
  const { home, config } = context.machine.locations;
  const isConfig = [config, at(home, ".claude")].some((folder) =>
    isSamePath(realPath(at(checkout, ".claude")), realPath(folder))
  );
  const own = [
    ...CLAUDE_PATTERNS.filter((pattern) => !isConfig || !pattern.includes(".claude")),
    // With git, Claude Code reads the user's own; a copy would bring back revoked permissions.
    ...knownToClient ? [`!/${LOCAL_SETTINGS}`] : [],
  ];
  const patterns = {
    ignored: new Patterns([...own, MCP_PATTERN, ...listed]),
    untracked: new Patterns([
      ...own,
      ...listed.filter((line) => includesUntracked || line.startsWith("!")),
    ]),
  };
  const names = patterns.ignored.reachable(
    namesIn(checkout).filter((name) => !METADATA_FOLDERS.includes(name)),
  );
  const found = names.length > 0
    ? await repository.unversioned(names)
    : { ignored: [], untracked: [] };
  return { ...found, project, listed, patterns };
}

export interface Included {
  selection: Selection;
  /** The selected paths that are not inside a selected folder. */
  tops: string[];
  /** Links that would dangle in the worktree, with the real place they stand for. */
  redirected: Link[];
}

/** Chooses what to copy. Nothing that is in the tree at `to` already is replaced or entered. */
export function selectIncluded(context: Context, candidates: Candidates, to?: string): Included {
  const from = candidates.project.checkout;
  const included: Included = { selection: new Selection(), tops: [], redirected: [] };
  const { selection } = included;
  const forbidden = new Set([at(from, ".claude/worktrees"), ...context.allowedRoots]);

  function consider(
    entry: Entry,
    patterns: Patterns,
    inMatch: boolean,
    inNewFolder: boolean,
  ): void {
    const { path, kind } = entry;
    const matched = inMatch || patterns.matches(path, kind === "folder");
    if (!matched && !(kind === "folder" && patterns.pointsInto(path))) return;
    const present = to === undefined || inNewFolder ? undefined : infoOf(at(to, path));
    const children = kind === "folder" ? enter(path) : [];
    if (
      !children || kind === "special" || (present && !(present.isDirectory && kind === "folder"))
    ) {
      return selection.markPartial(parentOf(path));
    }
    const isNew = matched && !present;
    if (isNew && !inNewFolder) included.tops.push(path);
    const outside = kind === "link" && to !== undefined && leadsOutside(path);
    if (outside) {
      included.redirected.push({ ...linkLike(at(from, path), at(to, path)), target: outside });
    }
    if (matched) selection.offer(entry, !outside);
    if (present) selection.markPartial(path);
    for (const child of children) consider(child, patterns, matched, isNew);
  }

  function enter(folder: string): Entry[] | undefined {
    if (forbidden.has(at(from, folder))) return undefined;
    const children = readableChildrenOf(from, folder);
    if (!children) context.system.note(`${folder} was not searched, as it cannot be read`);
    if (!children || children.some(({ name }) => METADATA_FOLDERS.includes(name))) return undefined;
    if (!children.some(({ name }) => name === "pyvenv.cfg")) return children;
    context.system.note(
      `${folder} was not copied, as its scripts would start the original's Python: make it with "onCreate"`,
    );
    return undefined;
  }

  function leadsOutside(link: string): string | false {
    const target = Deno.readLinkSync(at(from, link));
    const absolute = resolve(dirname(at(from, link)), target);
    return !isAbsolute(target) && !isWithin(from, absolute) && exists(absolute) && absolute;
  }

  for (const kind of ["ignored", "untracked"] as const) {
    const patterns = candidates.patterns[kind];
    for (const path of candidates[kind]) {
      if (!patterns.matches(path) && !patterns.matches(path, true) && !patterns.pointsInto(path)) {
        continue;
      }
      if (`${path}/`.startsWith(".claude/worktrees/") || (to && obstacleAbove(to, path))) continue;
      const entry = entryAt(from, path);
      if (entry) consider(entry, patterns, false, false);
    }
  }
  return included;
}

/** Makes the links, copies the included files, and has both ignored. Returns their paths. */
export async function furnish(
  context: Context,
  repository: Repository,
  tree: Tree,
  candidates: Candidates,
  linkedFolders: string[],
): Promise<string[]> {
  const { system } = context;
  const from = candidates.project.checkout;
  const linked: string[] = [];
  for (const path of linkedFolders) {
    const [link, target] = [at(tree.path, path), at(from, path)];
    if (obstacleAbove(tree.path, path) || exists(link) || !isFolder(realPath(target))) continue;
    if (!isWithin(from, realPath(target))) {
      system.note(`${path} was not linked: in your checkout it leads outside the project`);
      continue;
    }
    ensureDirSync(dirname(link));
    await system.launcher.symlink([{ path: link, target, type: platform.folderLinkType }]);
    linked.push(path);
  }

  const { selection, tops, redirected } = selectIncluded(context, candidates, tree.path);
  if (selection.entries.length > 0) await copyTree(system, { from, to: tree.path, selection });
  for (const { path } of redirected) ensureDirSync(dirname(path));
  if (redirected.length > 0) await system.launcher.symlink(redirected);
  const made = [...linked, ...tops];
  const exposed = made.length > 0 && await repository.ignore?.(tree, made) || [];
  // What the user's own checkout shows as new is no more exposed here than there.
  for (const path of exposed.filter((path) => !candidates.untracked.includes(path))) {
    system.note(
      `${path} is not ignored on this base, so it could be committed: add /${path} to .gitignore there`,
    );
  }
  return [
    ...made,
    ...selection.entries.filter(({ kind }) => kind !== "folder").map(({ path }) => path),
    ...redirected.map(({ path }) => withSlashes(relative(tree.path, path))),
  ];
}

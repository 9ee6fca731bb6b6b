import { ancestorsOf, at, covers, isAtOrBelow, parentOf } from "../files/paths.ts";
import { Patterns } from "../files/patterns.ts";
import { isFolder } from "../files/read.ts";
import { walk } from "../files/walk.ts";
import { contentsWithStatus, type Depth, unversionedFiles } from "../setup/contents.ts";
import { CLAUDE_PATTERNS, MCP_PATTERN } from "../setup/includes.ts";
import { Manifest } from "../setup/manifest.ts";
import type { Worktree } from "../state/worktree.ts";
import { listedPatterns } from "../vcs/include_list.ts";
import type { Status } from "../vcs/status.ts";
import { BACKENDS } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import { isGeneratedFolder } from "./generated.ts";
import { kindOf } from "./kind.ts";
import { Origins } from "./origins.ts";

/** What a tree holds beyond its base, its included files and the results of `onCreate`. */
export interface Work {
  worktree: Worktree;
  /** Where its files are. */
  root: string;
  status: Status;
  manifest: Manifest;
  origins: Origins;
  /** Paths with a staged or scheduled change. */
  scheduled: string[];
  /** Versioned files that were edited or deleted. */
  edited: string[];
  /** New files that the system would offer to add. */
  added: string[];
  /** Included files that were edited, and new files that would be included. */
  private: string[];
  /** Other new or edited ignored files. */
  ignored: string[];
  /** What marks each repository that someone made or used inside the tree. */
  nested: string[];
  /** Folders that cannot be read, and that the project does not ignore. */
  closed: string[];
}

export async function findWork(worktree: Worktree, root: string, depth?: Depth): Promise<Work> {
  const { record } = worktree;
  const { status, files, markers, closed } = await contentsWithStatus(worktree, root, depth);
  const origins = await Origins.of(worktree, root);
  const { manifest } = origins;
  const lists = {
    scheduled: [],
    edited: [],
    added: [],
    private: [],
    ignored: [],
    nested: [],
    closed: [],
  };
  const work: Work = { worktree, root, status, manifest, origins, ...lists };
  for (const path of status.scheduled) {
    const { origin } = await origins.factsOf(path, "versioned");
    if (origin !== "draft") work.scheduled.push(path);
  }
  for (const path of status.edited) {
    if (kindOf(await origins.factsOf(path, "versioned")) === "work") work.edited.push(path);
  }
  const otherCheckouts = markers.filter((marker) => !status.parts.includes(parentOf(marker)));
  const nested = new Set(otherCheckouts.filter((marker) => !isAsGenerated(root, marker, manifest)));
  const untracked = new Set(status.untracked);
  const ignored = new Set(status.ignored);
  const holders = [
    ...otherCheckouts,
    ...bareMarkersAmong(root, files).filter((head) => covers(ignored, head)),
  ];
  const isListed = listedIn(record.project, manifest);
  const outputs = new Set(
    [...ignored].filter((path) =>
      manifest.included.has(path) && !closed.includes(path) && isGeneratedFolder(root, path)
    ),
  );
  const isOutput = (path: string) => covers(outputs, path) || covers(manifest.outputs, path);
  const { includesUntracked } = worktree.vcs;

  for (const path of unversionedFiles(files, status, (path) => isFolder(at(root, path)))) {
    const isIgnored = !untracked.has(path) && covers(ignored, path);
    const top = ancestorsOf(path).find((folder) => ignored.has(folder) || untracked.has(folder)) ??
      path;
    const facts = isIgnored
      ? await origins.factsOf(path, "ignored", !isOutput(path) && isListed.anyway(path, top))
      : await origins.factsOf(path, "untracked", includesUntracked && isListed.byUser(path, top));
    const kind = kindOf(facts);
    if (facts.isAsGiven || kind === "user's own") continue;
    const holder = holders.find((marker) =>
      parentOf(marker) && isAtOrBelow(parentOf(marker), path)
    );
    if (holder && isIgnored) nested.add(holder);
    else if (kind === "work") work.added.push(path);
    else if (kind === "included") work.private.push(path);
    else work.ignored.push(path);
  }
  for (const path of closed) work[covers(ignored, path) ? "ignored" : "closed"].push(path);
  work.nested = [...nested];
  return work;
}

/** What marks each repository among these files that has no metadata folder. */
export const bareMarkersAmong = (root: string, files: string[]): string[] =>
  BACKENDS.flatMap(({ markersAmong }) => markersAmong?.(root, files) ?? []);

function isAsGenerated(root: string, marker: string, manifest: Manifest): boolean {
  let isOld = manifest.isGenerated(marker) && manifest.isOld(marker);
  if (isOld && isFolder(at(root, marker))) {
    walk(root, marker, ({ path }) => isOld &&= manifest.isOld(path));
  }
  return isOld;
}

/** Tests against `.worktreeinclude` as it was when the tree was made, and as it is now. */
function listedIn(project: Project, manifest: Manifest) {
  const lists = [manifest.patterns, listedPatterns(project)].map((lines) => new Patterns(lines));
  const claude = new Patterns([...CLAUDE_PATTERNS, MCP_PATTERN]);
  const byUser = (path: string, top: string) => lists.some((list) => list.reaches(path, top));
  return {
    byUser,
    anyway: (path: string, top: string) => byUser(path, top) || claude.matches(path),
  };
}

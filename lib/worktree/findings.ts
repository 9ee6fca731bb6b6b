import {
  ancestorsOf,
  at,
  covers,
  isAtOrBelow,
  METADATA_FOLDERS,
  parentOf,
} from "../files/paths.ts";
import { Patterns } from "../files/patterns.ts";
import { exists, isFolder } from "../files/read.ts";
import { walk } from "../files/walk.ts";
import { delay, together } from "../process.ts";
import { CLAUDE_PATTERNS, listedPatterns, LOCAL_SETTINGS, MCP_PATTERN } from "../setup/includes.ts";
import type { Survey, VcsName } from "../vcs/backend.ts";
import { isBareOriginal } from "../vcs/git/layout.ts";
import { SYSTEMS } from "../vcs/systems.ts";
import { isGeneratedFolder } from "../work/generated.ts";
import { Manifest } from "./manifest.ts";
import type { Worktree } from "./worktree.ts";

/** What a tree holds beyond its base, its included files and the results of `onCreate`. */
export interface Findings {
  survey: Survey;
  manifest: Manifest;
  /** Versioned files that were edited or deleted. */
  edited: string[];
  /** New files that the system would offer to add. */
  added: string[];
  /** Included files that were edited, and new files that would be included. */
  private: string[];
  /** Other new or edited ignored files. */
  ignored: string[];
  /** What marks each repository that someone made or used inside the tree: its metadata or HEAD. */
  nested: string[];
  /** Folders that cannot be read, and that the project does not ignore. */
  closed: string[];
}

/** What file managers leave in any folder that is opened. */
export const LITTER = [".DS_Store", "Thumbs.db", "desktop.ini"];

/** The system's survey of a tree, and all that is on disk there. */
export async function surveyWhole(worktree: Worktree, root: string) {
  // The pause lets the survey's program start, so that it runs during the walk.
  const [survey, contents] = await together([
    worktree.repository.survey(worktree.at(root)),
    delay(0).then(() => contentsOf(root, worktree.record.project.vcs)),
  ]);
  return { survey, ...contents };
}

export async function examine(worktree: Worktree, root: string): Promise<Findings> {
  const { record } = worktree;
  const { survey, files, markers, closed } = await surveyWhole(worktree, root);
  const manifest = new Manifest(worktree, root);
  const findings: Findings = {
    survey,
    manifest,
    edited: [],
    added: [],
    private: [],
    ignored: [],
    nested: [],
    closed: [],
  };

  for (const path of survey.edited) {
    if (!await manifest.isUntouched(path)) findings.edited.push(path);
  }
  const strangers = markers.filter((marker) => !survey.parts.includes(parentOf(marker)));
  const nested = new Set(strangers.filter((marker) => !isAsGenerated(root, marker, manifest)));
  const [untracked, ignored] = [new Set(survey.untracked), new Set(survey.ignored)];
  const holders = [
    ...strangers,
    ...bareHeadsAmong(root, files).filter((head) => covers(ignored, head)),
  ];
  const isListed = listedIn(record.project.checkout, manifest);
  const outputs = new Set(
    [...ignored].filter((path) => manifest.included.has(path) && isGeneratedFolder(root, path)),
  );
  const isOutput = (path: string) => covers(outputs, path);
  const { includesUntracked } = SYSTEMS[record.project.vcs];

  for (const path of untracked.size + ignored.size > 0 ? files : []) {
    const isIgnored = !untracked.has(path) && covers(ignored, path);
    if (!isIgnored && !covers(untracked, path)) continue;
    if (path === LOCAL_SETTINGS || await manifest.isUntouched(path)) continue;
    const top = ancestorsOf(path).find((folder) => ignored.has(folder) || untracked.has(folder)) ??
      path;
    const holder = holders.find((marker) =>
      parentOf(marker) && isAtOrBelow(parentOf(marker), path)
    );
    if (holder && isIgnored) nested.add(holder);
    else if (manifest.included.has(path)) findings.private.push(path);
    else if (isIgnored) {
      findings[isListed.anyway(path, top) && !isOutput(path) ? "private" : "ignored"].push(path);
    } else {findings[includesUntracked && isListed.byUser(path, top) ? "private" : "added"].push(
        path,
      );}
  }
  // A name that is not valid Unicode escapes the walk, but not the system.
  findings.added.push(...survey.untracked.filter((path) => !exists(at(root, path))));
  for (const path of closed) findings[covers(ignored, path) ? "ignored" : "closed"].push(path);
  findings.nested = [...nested];
  return findings;
}

/** The files and links of a tree, and apart from them the metadata of the checkouts inside it. */
export function contentsOf(root: string, vcs: VcsName) {
  const [files, markers, closed]: [string[], string[], string[]] = [[], [], []];
  walk(root, "", ({ path, name, kind }) => {
    if (METADATA_FOLDERS.includes(name)) {
      if (path !== `.${vcs}`) markers.push(path);
      return false;
    }
    if ((kind === "file" || kind === "link") && !LITTER.includes(name)) files.push(path);
    return true;
  }, (folder) => closed.push(folder));
  return { files, markers, closed };
}

/** A bare git repository has no metadata folder, so its HEAD stands in for one. */
export function bareHeadsAmong(root: string, files: string[]): string[] {
  return files.filter((path) => path.endsWith("/HEAD") && isBareOriginal(at(root, parentOf(path))));
}

function isAsGenerated(root: string, marker: string, manifest: Manifest): boolean {
  let isOld = manifest.generated.has(marker) && manifest.isOld(marker);
  if (isOld && isFolder(at(root, marker))) {
    walk(root, marker, ({ path }) => isOld &&= manifest.isOld(path));
  }
  return isOld;
}

/** Tests against `.worktreeinclude` as it was when the tree was made, and as it is now. */
function listedIn(checkout: string, manifest: Manifest) {
  const lists = [manifest.patterns, listedPatterns(checkout)].map((lines) => new Patterns(lines));
  const claude = new Patterns([...CLAUDE_PATTERNS, MCP_PATTERN]);
  const byUser = (path: string, top: string) => lists.some((list) => list.reaches(path, top));
  return {
    byUser,
    anyway: (path: string, top: string) => byUser(path, top) || claude.matches(path),
  };
}

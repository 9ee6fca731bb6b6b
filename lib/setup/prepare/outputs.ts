import { copyTree, Selection } from "../../files/copy.ts";
import { at, covers, pathInside } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { Patterns } from "../../files/patterns.ts";
import {
  fingerprint,
  infoOf,
  isExecutable,
  linkTarget,
  realPath,
  unlessAbsent,
} from "../../files/read.ts";
import { childrenOf, type Entry, readableChildrenOf, walk } from "../../files/walk.ts";
import { isWithin } from "../../platform_paths.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { Worktree } from "../../state/worktree.ts";
import { METADATA_FOLDERS } from "../../vcs/metadata.ts";
import type { Status } from "../../vcs/status.ts";
import { contentsOf, contentsWithStatus } from "../contents.ts";
import { DISPENSABLE } from "./relocate.ts";

/** What a step has left in a tree. */
export interface Outputs {
  tops: string[];
  /** Those, and all that is in them. */
  entries: Entry[];
  bytes: number;
  /** The project's own programs that its links lead to. npm makes those executable. */
  programs: string[];
  /** The files among them that the project does not ignore. Others beside those may be work. */
  exposed: string[];
  /** The links among them that lead out of the tree. */
  outward: string[];
  /** Why a copy of them would not do for another tree. */
  unfit?: string;
}

/** The fingerprints of the versioned files that are not as they were checked out. */
async function editsIn({ place }: Worktree, { edited }: Status): Promise<Map<string, string>> {
  const edits = new Map<string, string>();
  for (const path of edited) edits.set(path, await fingerprint(at(place, path)));
  return edits;
}

/** What a tree holds apart from outputs, to tell later what else a step has done. */
export async function surroundingsIn(worktree: Worktree) {
  const { status, files } = await contentsWithStatus(worktree, worktree.place);
  return { edits: await editsIn(worktree, status), files: new Set(files) };
}

/** The outermost paths that match and hold nothing versioned. */
export function unversionedTops(place: string, patterns: Patterns, status: Status): Entry[] {
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  function topsAt(entry: Entry): Entry[] {
    const { path, name, kind } = entry;
    if (METADATA_FOLDERS.includes(name)) return [];
    const matches = patterns.matches(path, kind === "folder");
    if (matches && covers(unversioned, path)) return [entry];
    if (kind !== "folder" || !(matches || patterns.mayMatchBelow(path))) return [];
    const children = readableChildrenOf(place, path) ?? [];
    const inner = children.flatMap(topsAt);
    const found = new Set(inner);
    return matches && children.every((child) => found.has(child)) ? [entry] : inner;
  }
  return childrenOf(place, "").flatMap(topsAt);
}

/** A folder with more files than this holds dependencies, whether or not the project ignores it. */
const MOST_EXPOSED = 2000;

export async function findOutputs(
  worktree: Worktree,
  step: PrepareStep,
  before: Awaited<ReturnType<typeof surroundingsIn>>,
): Promise<Outputs> {
  const { place, vcs } = worktree;
  const status = await (await vcs.status()).statusOf(worktree.at(place));
  const found = unversionedTops(place, new Patterns(step.outputs), status);
  const tops = found.map(({ path }) => path);
  const ignored = new Set([...status.ignored, ...worktree.outputs]);
  let entries: Entry[] = [];
  let exposed: string[] = [];
  for (const top of found) {
    const inside = [top];
    // Of what is neither saved nor in sight, only the links of direct dependencies matter.
    const isGlance = step.cache === false && covers(ignored, top.path);
    const visit = (entry: Entry) =>
      inside.push(entry) > 0 && (!isGlance || entry.name.startsWith("@"));
    if (top.kind === "folder") walk(place, top.path, visit, () => {});
    const visible = inside.filter(({ path, kind }) => kind !== "folder" && !covers(ignored, path));
    if (visible.length <= MOST_EXPOSED) exposed = exposed.concat(visible.map(({ path }) => path));
    entries = entries.concat(inside);
  }

  const made = new Set([...tops, ...worktree.outputs]);
  const links = entries.filter(({ kind }) => kind === "link").map(({ path }) => path);
  const programs = links.flatMap((path) => ownProgramBehind(place, path) ?? []).filter((path) =>
    !covers(made, path)
  );
  const outward = links.filter((path) =>
    !isWithin(place, linkTarget(at(place, path), at(place, path)))
  );
  const outputs = { tops, entries, programs, exposed, outward, bytes: 0 };
  if (step.cache === false) return outputs;

  const [edited] =
    [...await editsIn(worktree, status)].find(([path, now]) =>
      before.edits.get(path) !== now && !programs.includes(path)
    ) ?? [];
  const stray = contentsOf({ vcs, outputs: [...made] }, place).files.find((path) =>
    !before.files.has(path) && !DISPENSABLE.test(path)
  );
  const { bytes, tied } = await unshare(worktree, entries, made);
  const reasons = [
    edited !== undefined && `it changes ${edited}, which is versioned`,
    stray !== undefined && tops.length > 0 &&
    `it also makes ${stray}, which is not among its "outputs"`,
    tied !== undefined && `${tied} is a hard link to one of the project's own files`,
  ];
  return { ...outputs, bytes, unfit: reasons.find((reason) => reason !== false) };
}

function ownProgramBehind(place: string, link: string): string | undefined {
  const info = unlessAbsent(() => Deno.statSync(at(place, link)));
  return info?.isFile && isExecutable(info)
    ? pathInside(place, realPath(at(place, link)))
    : undefined;
}

/**
 * pnpm and uv hard-link to a store of theirs, through which an edit would reach other trees. So such
 * files become copies. One that is `tied` to a file of the same tree stays, as it has to follow that.
 */
async function unshare(worktree: Worktree, entries: Entry[], made: Set<string>) {
  const { context, place } = worktree;
  const inodes = new Map<Entry, number | null>();
  let bytes = 0;
  for (const entry of entries.filter(({ kind }) => kind === "file")) {
    const { size = 0, nlink, ino = null } = infoOf(at(place, entry.path)) ?? {};
    bytes += size;
    if ((nlink ?? 1) > 1) inodes.set(entry, ino);
  }
  if (inodes.size === 0) return { bytes };
  const own = new Set<number | null>();
  walk(place, "", ({ path, name, kind }) => {
    if (made.has(path) || METADATA_FOLDERS.includes(name)) return false;
    if (kind === "file") own.add(infoOf(at(place, path))?.ino ?? NaN);
    return true;
  }, () => {});
  const { shared = [], tied = [] } = Object.groupBy(
    inodes.keys(),
    (entry) => own.has(inodes.get(entry)!) ? "tied" : "shared",
  );
  const copies = worktree.scratch();
  await copyTree(context.system, { from: place, to: copies, selection: Selection.of(shared) });
  for (const { path } of shared) rename(at(copies, path), at(place, path));
  return { bytes, tied: tied[0]?.path };
}

// What the folder held when a copy was made.
import { format } from "@std/fmt/bytes";
import { dirname, isAbsolute, relative } from "@std/path";
import * as z from "zod/mini";
import { Failure } from "../../errors.ts";
import { copyTree, linkLike, Selection } from "../../files/copy.ts";
import { at, inCone, isMisread } from "../../files/paths.ts";
import { Patterns } from "../../files/patterns.ts";
import { exists, infoOf, isExecutable, realPath, unlessAbsent } from "../../files/read.ts";
import { SavedSet, SavedSets, type SetEntry } from "../../files/sets.ts";
import { type Entry, entryAt } from "../../files/walk.ts";
import type { Environment } from "../../platform.ts";
import { isWithin } from "../../platform_paths.ts";
import { together } from "../../process.ts";
import type { Link, System } from "../../system.ts";
import { digest, randomId, SECOND, someOf } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { STAGING_FOLDER } from "../delivery.ts";
import { walkUnignored } from "../ignore_files.ts";
import { isAmongTrees, listedPatterns, LOCAL_SETTINGS } from "../include_list.ts";
import type { Project, Tree } from "../tree.ts";
import type { TreeRequest } from "../trees.ts";
import { dialectsOf } from "./ignore.ts";
import { isReadOnly, submittedAmong } from "./submitted.ts";
import { configNames, isWorkspace } from "./workspace.ts";

export type PlainTree = Tree<{ remembered: string; copiedAt: number }>;

const Details = z.object({
  project: z.string(),
  command: z.optional(z.never()),
  /** The files that were there, but could not be copied. */
  unreadable: z.array(z.string()),
  /** The files that were taken though they are ignored, as Perforce has them. */
  submitted: z.optional(z.array(z.string())),
});

const MOST_FILES = 1_000_000;
const MOST_BYTES = 500e9;

/** Through these a program in the tree would act on the user's workspace, or commit to their server. */
export function staysBehind(root: string, env: Environment): (entry: Entry) => boolean {
  const names = new Set([...configNames(env), "$tf", ".tf", STAGING_FOLDER]);
  return ({ name, path }) =>
    names.has(name) || isAmongTrees(path) ||
    (name === "CVS" && exists(at(root, `${path}/Root`)));
}

/** Nothing says what is versioned, so a listed file is taken to be the user's own: included, and never remembered. */
export function privateTest(project: Project): (file: string) => boolean {
  const listed = new Patterns(listedPatterns(project));
  return (file) => file === LOCAL_SETTINGS || (listed.matches(file) && !listed.excludes(file));
}

/** What a copy has in common with its original. */
export const looksOf = (info: Deno.FileInfo): string =>
  `${info.size} ${info.mtime?.getTime()} ${isExecutable(info)}`;

function stampOf(info: Deno.FileInfo): string {
  const time = info.mtime?.getTime() ?? 0;
  // A second edit within one tick of the disk's clock would not show.
  const isRacy = Math.abs(Date.now() - time) < (time % SECOND === 0 ? 2 * SECOND : 20);
  return `${looksOf(info)};${info.mode} ${info.ino} ${isRacy ? randomId() : info.ctime?.getTime()}`;
}

export interface Listing {
  source: string;
  key: string;
  entries: SetEntry[];
  bytes: number;
  submitted: string[];
}

export async function listFolder(
  { system, sets }: BackendContext,
  project: Project,
  source: string,
  request: TreeRequest,
): Promise<Listing> {
  const entries: SetEntry[] = [];
  const isLeft = staysBehind(source, system.env);
  const isPrivate = privateTest(project);
  const tooLarge = (limit: string) =>
    new Failure(
      `${source} has more than ${limit}, which is too much to copy`,
      "list what agents do not need in .p4ignore or .gitignore",
    );

  function isWanted(entry: Entry): boolean {
    const { path, kind } = entry;
    const isFolder = kind === "folder";
    return kind !== "special" && (isFolder || !isPrivate(path)) && !isLeft(entry) &&
      inCone(request.sparsePaths, path, isFolder) && !request.comesLater?.(path, isFolder);
  }

  const ignored = walkUnignored(source, {
    dialects: dialectsOf(project.checkout, system.env),
    visit(entry) {
      if (!isWanted(entry)) return false;
      if (entries.push(entry) > MOST_FILES) {
        throw tooLarge(`${MOST_FILES.toLocaleString("en-US")} files`);
      }
      return true;
    },
    onClosed: (folder) => system.note(`${folder} was not copied, as it cannot be read`),
  });

  let submitted: Entry[] = [];
  if (ignored.length > 0 && isWorkspace(project.checkout, system.env)) {
    const known = new Set(latestOf(sets, project)?.details.submitted);
    const found = submittedAmong(source, ignored, known, isWanted);
    const canTell = source !== project.checkout ||
      [...found.entries, ...entries].some(({ path }) => isReadOnly(at(source, path)));
    const doubtful = canTell ? found.doubtful : ignored.filter((path) => {
      const entry = entryAt(source, path);
      return entry && isWanted(entry) && !isPrivate(`${path}/`);
    });
    if (doubtful.length > 0) {
      system.note(
        `left out as ignored and writable: ${
          someOf(doubtful)
        }; if Perforce has any of that, list it in .worktreeinclude`,
      );
    }
    submitted = found.entries;
    for (const entry of submitted) entries.push(entry);
  }

  let bytes = 0;
  for (const entry of entries.filter(({ kind }) => kind !== "folder")) {
    const info = infoOf(at(source, entry.path));
    entry.stamp = info && stampOf(info);
    if (!info && isMisread(entry.path)) {
      system.note(`${entry.path} was not copied, as its name is not UTF-8`);
    }
    if ((bytes += info?.size ?? 0) > MOST_BYTES) throw tooLarge(format(MOST_BYTES));
  }
  const key = await digest(
    source + entries.map(({ path, stamp }) => `\0${path}\0${stamp}`).join(""),
  );
  // A file that another program held then may be free now.
  const hasGaps = sets.find(key, Details)?.details.unreadable.length;
  return {
    source,
    key: hasGaps ? await digest(key + randomId()) : key,
    entries,
    bytes,
    submitted: submitted.filter(({ kind }) => kind === "file").map(({ path }) => path),
  };
}

const latestOf = (sets: SavedSets, project: Project) =>
  sets.all(Details).find(({ details }) => details.project === project.path);

/** Saves the listed files, unless that was done. With `isSuspect`, a damaged set is saved anew. */
export async function remember(
  context: BackendContext,
  project: Project,
  listing: Listing,
  isSuspect = true,
) {
  const { system, sets } = context;
  const set = await context.exclusive("remember", async () => {
    const known = sets.find(listing.key, Details);
    known?.markUsed();
    if (known && !isSuspect) return known;
    const latest = latestOf(sets, project);
    if (known && await known.isIntact(system)) return known;
    const last = await latest?.isIntact(system) ? latest : undefined;
    const details = {
      project: project.path,
      unreadable: [] as string[],
      submitted: listing.submitted,
    };
    return await sets.save(listing.key, details, async (to) => {
      const lost = await copyListed({ ...system, note() {} }, listing, to, last);
      details.unreadable = [...lost].filter((path) => exists(at(listing.source, path)));
      const isThere = ({ path, kind, stamp }: SetEntry) =>
        kind === "folder" || (stamp && !lost.has(path));
      return { entries: listing.entries.filter(isThere), bytes: listing.bytes };
    });
  });
  for (const path of set.details.unreadable) {
    system.note(`${path} was not copied, as another program holds it, or it cannot be read`);
  }
  return set;
}

/** A file that is as in the last set becomes a hard link to it. Returns those that did not arrive. */
async function copyListed(
  system: System,
  { source, entries }: Listing,
  to: string,
  last?: SavedSet,
) {
  const stamps = new Map(last?.entries().map(({ path, stamp }) => [path, stamp]));
  const fresh = new Selection();
  const links: Link[] = [];
  for (const entry of entries) {
    const { path, kind, stamp } = entry;
    if (kind === "folder") Deno.mkdirSync(at(to, path));
    else if (kind === "link") {
      links.push(...unlessAbsent(() => [linkWithin(source, path, to)]) ?? []);
    } else if (
      stamp && (stamps.get(path) !== stamp || !linked(at(last!.files, path), at(to, path)))
    ) {
      fresh.entries.push(entry);
    }
  }
  await together([
    copyTree(system, { from: source, to, selection: fresh, needsExactTimes: true }),
    system.launcher.symlink(links),
  ]);
  const lost = new Set<string>();
  for (const { path } of fresh.entries) {
    const info = infoOf(at(to, path));
    if (!info) lost.add(path);
    else makeWritable(at(to, path), info);
  }
  return lost;
}

/** No tree ever holds one of these files itself, so none of them is ever written. */
function linked(from: string, to: string): boolean {
  try {
    Deno.linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}

/** An absolute link into the folder would lead the agent to the user's own files. */
function linkWithin(source: string, path: string, to: string): Link {
  const link = linkLike(at(source, path), at(to, path));
  if (!isAbsolute(link.target) || !isWithin(source, realPath(link.target))) return link;
  const target = relative(dirname(at(source, path)), realPath(link.target)) || ".";
  return { ...link, target, type: link.type === "file" ? "file" : "dir" };
}

/** Undefined for a copy that began as nothing. */
export function rememberedBy({ sets }: BackendContext, { state, path }: PlainTree) {
  const set = state.remembered === undefined ? undefined : sets.find(state.remembered, Details);
  if (set || state.remembered === undefined) return set;
  throw new Failure(`what ${path} began as is no longer known`, "copy your files out of it");
}

export function makeWritable(file: string, { mode }: Deno.FileInfo): void {
  if (!((mode ?? 0) & 0o200)) Deno.chmodSync(file, (mode ?? 0) & 0o777 | 0o200);
}

// What the folder held when a copy was made.
import { format } from "@std/fmt/bytes";
import { dirname, isAbsolute, relative } from "@std/path";
import * as v from "valibot";
import { Failure } from "../../errors.ts";
import { copyTree, linkLike, Selection } from "../../files/copy.ts";
import { at, inCone, isMisread } from "../../files/paths.ts";
import { exists, infoOf, isExecutable, realPath, unlessAbsent } from "../../files/read.ts";
import type { SetEntry } from "../../files/sets.ts";
import type { Entry } from "../../files/walk.ts";
import { type Environment, isWithin } from "../../platform.ts";
import { together } from "../../process.ts";
import type { Link } from "../../system.ts";
import { digest, randomId, SECOND } from "../../text.ts";
import type { BackendContext, Project, Tree } from "../backend.ts";
import { walkUnignored } from "../ignore_files.ts";
import type { TreeRequest } from "../trees.ts";
import { dialectsOf } from "./ignore.ts";
import { configNames } from "./workspace.ts";

export type PlainTree = Tree<{ remembered: string; copiedAt: number }>;

const Details = v.object({ project: v.string(), command: v.optional(v.never()) });

const MOST_FILES = 1_000_000;
const MOST_BYTES = 500e9;

/** Through these a program in the tree would act on the user's workspace, or commit to their server. */
export function staysBehind(root: string, env: Environment): (entry: Entry) => boolean {
  const names = new Set([...configNames(env), "$tf", ".tf", ".wthook-apply"]);
  return ({ name, path }) =>
    names.has(name) || path === ".claude/worktrees" ||
    (name === "CVS" && exists(at(root, `${path}/Root`)));
}

/** Claude Code writes here by itself, so this is an included file and never a remembered one. */
export const LOCAL_SETTINGS_PATH = ".claude/settings.local.json";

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
}

export async function listFolder(
  { system }: BackendContext,
  project: Project,
  source: string,
  request: TreeRequest,
): Promise<Listing> {
  const [entries, isLeft] = [[] as SetEntry[], staysBehind(source, system.env)];
  const tooLarge = (limit: string) =>
    new Failure(
      `${source} has more than ${limit}, which is too much to copy`,
      "list what agents do not need in .p4ignore or .gitignore",
    );
  walkUnignored(source, {
    dialects: dialectsOf(project.checkout, system.env),
    visit(entry) {
      const [{ path, kind }, isFolder] = [entry, entry.kind === "folder"];
      const isWanted = kind !== "special" && path !== LOCAL_SETTINGS_PATH && !isLeft(entry) &&
        inCone(request.sparsePaths, path, isFolder) && !request.comesLater?.(path, isFolder);
      if (isWanted && entries.push(entry) > MOST_FILES) {
        throw tooLarge(`${MOST_FILES.toLocaleString("en-US")} files`);
      }
      return isWanted;
    },
  });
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
  return { source, key, entries, bytes };
}

/** Saves the listed files, unless that was done. A file that is as in the last set is a hard link to it. */
export function remember(
  context: BackendContext,
  project: Project,
  { source, key, entries, bytes }: Listing,
) {
  const { system, sets } = context;
  return context.exclusive("remember", async () => {
    const known = sets.find(key, Details);
    known?.markUsed();
    const last = known ?? sets.all(Details).find(({ details }) => details.project === project.path);
    return known ?? await sets.save(key, { project: project.path }, async (to) => {
      const stamps = new Map(last?.entries().map(({ path, stamp }) => [path, stamp]));
      const [fresh, links] = [new Selection(), [] as Link[]];
      for (const entry of entries) {
        const { path, kind, stamp } = entry;
        if (kind === "folder") Deno.mkdirSync(at(to, path));
        else if (kind === "link") {
          links.push(...unlessAbsent(() => [linkWithin(source, path, to)]) ?? []);
        } else if (
          stamp && (stamps.get(path) !== stamp || !linked(at(last!.files, path), at(to, path)))
        ) fresh.entries.push(entry);
      }
      await together([
        copyTree(system, { from: source, to, selection: fresh }),
        system.launcher.symlink(links),
      ]);
      const lost = new Set<string>();
      for (const { path } of fresh.entries) {
        const info = infoOf(at(to, path));
        if (!info) lost.add(path);
        else makeWritable(at(to, path), info);
      }
      return {
        entries: entries.filter(({ path, kind, stamp }) =>
          kind === "folder" || (stamp && !lost.has(path))
        ),
        bytes,
      };
    });
  });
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

/** Undefined for the top of a folder of checkouts, which began as nothing. */
export function rememberedBy({ sets }: BackendContext, { state, path }: PlainTree) {
  const set = state.remembered === undefined ? undefined : sets.find(state.remembered, Details);
  if (set || state.remembered === undefined) return set;
  throw new Failure(`what ${path} began as is no longer known`, "copy your files out of it");
}

export function makeWritable(file: string, { mode }: Deno.FileInfo): void {
  if (!((mode ?? 0) & 0o200)) Deno.chmodSync(file, (mode ?? 0) & 0o777 | 0o200);
}

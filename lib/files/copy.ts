import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, isAbsolute } from "@std/path";
import pLimit from "p-limit";
import { platform } from "../platform.ts";
import { batches, required, run, together } from "../process.ts";
import type { Link, System } from "../system.ts";
import { deleteIfEmpty, deleteTree } from "./delete.ts";
import { ancestorsOf, at, parentOf } from "./paths.ts";
import { isHeld, PATIENCE_MS, patiently, rename } from "./patience.ts";
import { infoOf, isFolder, modifiedAt, unlessAbsent } from "./read.ts";
import { hasContent, type Version } from "./version.ts";
import type { Entry } from "./walk.ts";
import { draftOf, setMode } from "./write.ts";

/** A part of a tree. Folders that are not in `partial` were taken with all that they hold. */
export class Selection {
  readonly entries: Entry[] = [];
  readonly partial = new Set<string>();

  /** Entries whose folders hold nothing else. */
  static of(entries: Entry[]): Selection {
    return Object.assign(new Selection(), { entries });
  }

  /** Takes or leaves an entry, and returns `wanted`. Folders must come before their content. */
  offer(entry: Entry, wanted: boolean): boolean {
    if (wanted && entry.kind !== "special") this.entries.push(entry);
    else this.markPartial(parentOf(entry.path));
    return wanted;
  }

  markPartial(folder: string): void {
    for (; folder && !this.partial.has(folder); folder = parentOf(folder)) this.partial.add(folder);
  }
}

export interface CopyOptions {
  from: string;
  to: string;
  selection: Selection;
  /** Whether the times of the copies are going to be compared with recorded ones. */
  needsExactTimes?: boolean;
}

/** Copies with modes, times and links. A file that vanishes meanwhile is left out. */
export async function copyTree(system: System, options: CopyOptions): Promise<void> {
  const { copy } = system.programs;
  const isWorthIt = options.needsExactTimes || !isFewFiles(options);
  if (copy && isWorthIt) await copyWithTool(system, copy, options);
  else await copyInProcess(system, options);
}

const FEW_FILES = 8;

/** Starting a program takes longer than copying these. */
function isFewFiles({ selection: { entries } }: CopyOptions): boolean {
  return entries.length <= FEW_FILES && entries.every(({ kind }) => kind === "file");
}

/** Whether copies keep file times to the microsecond, as svn records them. */
export const keepsExactTimes = (system: System): boolean => system.programs.copy !== undefined;

const WORKERS = Math.min(navigator.hardwareConcurrency, 8);
const SMALLEST_SHARE = 200;

async function copyWithTool(system: System, tool: string, options: CopyOptions): Promise<void> {
  const { from, to } = options;
  const flags = ["-RP", "--preserve=mode,timestamps", "--reflink=auto", "--parents", "-t", to];
  const env = { ...system.env, LC_ALL: "C" };
  const shares = divide(options);
  // Two copies that both find a parent missing would race to make it.
  makeFolders(options, new Set(shares.flat().flatMap(ancestorsOf)));
  const limit = pLimit(WORKERS);
  await together(
    shares.flatMap((share) => [...batches(share)]).map((paths) =>
      limit(async () => {
        const outcome = await run(system, [tool, ...flags, "--", ...paths], { cwd: from, env });
        const isTolerable = /^(.*(: No such file or directory|for reading: Permission denied)\n)+$/;
        if (!isTolerable.test(outcome.stderr)) required("copying files", outcome);
        for (
          const [, path] of outcome.stderr.matchAll(/cannot open (.*) for reading: Permission/g)
        ) {
          system.note(`${path} was not copied, as it cannot be read`);
        }
      })
    ),
  );
}

/** Splits the selection into shares of like size, naming a whole folder wherever it can. */
function divide({ from, selection: { entries, partial } }: CopyOptions): string[][] {
  const shareSize = Math.max(SMALLEST_SHARE, entries.length / (WORKERS * 6));
  const sizes = new Map<string, number>();
  for (let index = entries.length - 1; index >= 0; index--) {
    const { path } = entries[index]!;
    const parent = parentOf(path);
    sizes.set(parent, (sizes.get(parent) ?? 0) + 1 + (sizes.get(path) ?? 0));
  }
  const shares: string[][] = [[]];
  const taken = new Set<string>();
  let filled = 0;
  for (const { path, kind } of entries) {
    const size = 1 + (sizes.get(path) ?? 0);
    if (!taken.has(parentOf(path))) {
      if (kind === "folder" && (partial.has(path) || worthSplitting(path, size))) continue;
      if (filled >= shareSize) {
        shares.push([]);
        filled = 0;
      }
      shares.at(-1)!.push(path);
      filled += size;
    }
    if (kind === "folder") taken.add(path);
  }
  return shares;

  function worthSplitting(folder: string, size: number): boolean {
    // cp gives a read-only folder its mode when it is done, which would shut the others out.
    return size > shareSize && ((infoOf(at(from, folder))?.mode ?? 0) & 0o200) !== 0;
  }
}

/** Makes the missing folders, outermost first, and returns them with their source's modes. */
function makeFolders({ from, to }: CopyOptions, folders: Set<string>): [string, number][] {
  const made: [string, number][] = [];
  for (const folder of folders) {
    if (infoOf(at(to, folder))) continue;
    const mode = (infoOf(at(from, folder))?.mode ?? 0o700) & 0o777;
    Deno.mkdirSync(at(to, folder), { mode: mode | 0o700 });
    made.push([at(to, folder), mode]);
  }
  return made;
}

async function copyInProcess(system: System, options: CopyOptions): Promise<void> {
  const { from, to, selection: { entries, partial } } = options;
  const folders = new Set<string>();
  for (const { path, kind } of entries) {
    if (kind === "folder" && partial.has(path)) continue;
    for (const folder of ancestorsOf(path)) folders.add(folder);
    if (kind === "folder") folders.add(path);
  }
  const made = makeFolders(options, folders);
  const held: string[] = [];
  const files = entries.filter(({ kind }) => kind === "file").values();
  await together(Array.from({ length: WORKERS * 2 }, async () => {
    for (const { path } of files) {
      system.signal?.throwIfAborted();
      await Deno.copyFile(at(from, path), at(to, path)).then(() => keepTime(path), (error) => {
        if (isHeld(error)) held.push(path);
        else if (isUnreadable(at(from, path))) {
          system.note(`${path} was not copied, as it cannot be read`);
        } else if (!(error instanceof Deno.errors.NotFound)) throw error;
      });
    }
  }));
  const deadline = Date.now() + PATIENCE_MS;
  for (const path of held) {
    try {
      unlessAbsent(() =>
        patiently(() => Deno.copyFileSync(at(from, path), at(to, path)), deadline)
      );
      keepTime(path);
    } catch (error) {
      if (!isHeld(error)) throw error;
      system.note(`${path} was not copied, as another program holds it, or it cannot be read`);
    }
  }
  const links = entries.filter(({ kind }) => kind === "link").map(({ path }) =>
    linkLike(at(from, path), at(to, path))
  );
  if (links.length > 0) await system.launcher.symlink(links);
  for (const [folder, mode] of made.reverse()) setMode(folder, mode);

  function keepTime(path: string): void {
    // Read after copying: an edit made meanwhile must not look unchanged.
    const mtime = infoOf(at(from, path))?.mtime;
    // Windows and macOS have kept the exact time already; setting it would round it.
    if (mtime && modifiedAt(at(to, path)) !== mtime.getTime()) {
      Deno.utimeSync(at(to, path), mtime, mtime);
    }
  }
}

/** A new link at `path` that says what the link `original` says. */
export function linkLike(original: string, path: string): Link {
  const target = Deno.readLinkSync(original);
  if (!unlessAbsent(() => Deno.statSync(original))?.isDirectory) {
    return { path, target, type: "file" };
  }
  return { path, target, type: isAbsolute(target) ? platform.folderLinkType : "dir" };
}

/** Makes a file, link or empty folder like `version` at a path where nothing is. */
export async function copyVersion(
  system: System,
  { kind, source }: Pick<Version, "kind" | "source">,
  to: string,
) {
  if (kind === "file") Deno.copyFileSync(source, to);
  else if (kind === "link") await system.launcher.symlink([linkLike(source, to)]);
  else if (kind === "folder") Deno.mkdirSync(to);
}

/** Like `copyVersion`, for a file that is about to go: a hard link does, where there can be one. */
export async function keepVersion(
  system: System,
  version: Pick<Version, "kind" | "source">,
  to: string,
): Promise<void> {
  try {
    if (version.kind === "file") return Deno.linkSync(version.source, to);
  } catch {
    // It is on another filesystem, or on one without hard links.
  }
  await copyVersion(system, version, to);
}

/** Makes a path be like `version`, in one step if a file or a link is there. A folder goes only if it is empty. */
export async function putVersion(system: System, version: Version, to: string): Promise<void> {
  if (isFolder(to)) {
    if (version.kind === "folder") return;
    deleteIfEmpty(to);
  } else if (!hasContent(version)) deleteTree(to);
  if (version.kind === "absent") return;
  ensureDirSync(dirname(to));
  deleteTree(draftOf(to));
  await copyVersion(system, version, draftOf(to));
  rename(draftOf(to), to);
}

function isUnreadable(file: string): boolean {
  try {
    Deno.openSync(file).close();
    return false;
  } catch (error) {
    return error instanceof Deno.errors.PermissionDenied;
  }
}

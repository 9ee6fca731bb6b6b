import { equals } from "@std/bytes/equals";
import { basename, dirname, join, resolve } from "@std/path";
import { platform, troubleOf } from "../platform.ts";
import { isDeviceName } from "../platform_paths.ts";
import { decode, digest, digestOfChunks } from "../text.ts";

/** The result of `read`, or undefined where its path leads nowhere. */
export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const absent = error instanceof Deno.errors.NotFound ||
      (error instanceof Error && troubleOf(error.message).includes("no folder"));
    if (absent) return undefined;
    throw error;
  }
}

/** Never follows a link at the end of the path. A device's name counts as absent. */
export function infoOf(path: string): Deno.FileInfo | undefined {
  if (platform.os === "windows" && isDeviceName(basename(path))) return undefined;
  const info = unlessAbsent(() => Deno.lstatSync(path));
  // Deno calls every reparse point a link, OneDrive's placeholders too. A real one is nothing else.
  if (info?.isFile || info?.isDirectory) info.isSymlink = false;
  return info;
}

export const exists = (path: string): boolean => infoOf(path) !== undefined;

export const isFolder = (path: string): boolean => infoOf(path)?.isDirectory ?? false;

export const modifiedAt = (path: string): number => infoOf(path)?.mtime?.getTime() ?? 0;

export const textOf = (path: string) => unlessAbsent(() => decode(Deno.readFileSync(path)));

export function entriesOf(folder: string): Deno.DirEntry[] {
  return unlessAbsent(() => [...Deno.readDirSync(folder)]) ?? [];
}

export const namesIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => name);

/** Resolves every link in the part of the path that exists. */
export function realPath(path: string): string {
  const real = unlessAbsent(() => Deno.realPathSync(path));
  if (real !== undefined) return real;
  const absolute = resolve(path);
  const parent = dirname(absolute);
  return parent === absolute ? absolute : join(realPath(parent), basename(absolute));
}

/** The folder itself, then each one above it. */
export function* upwards(folder: string): Generator<string> {
  yield folder;
  if (dirname(folder) !== folder) yield* upwards(dirname(folder));
}

/** Changes whenever the file is written or replaced. */
export function versionOf(path: string): string {
  const info = infoOf(path);
  return info ? `${info.ino}:${info.size}:${info.mtime?.getTime()}` : "absent";
}

const CHUNK_BYTES = 4 * 1024 * 1024;

/** A file's content, piece by piece. Each piece is valid only until the next. */
export function* chunksOf(path: string, bytes = CHUNK_BYTES): Generator<Uint8Array> {
  const file = Deno.openSync(path);
  try {
    const buffer = new Uint8Array(Math.min(bytes, file.statSync().size + 1));
    for (let size; (size = file.readSync(buffer)) !== null;) yield buffer.subarray(0, size);
  } finally {
    file.close();
  }
}

/** Equal for equal kind, content and executable bit. */
export async function fingerprint(path: string, info = infoOf(path)): Promise<string> {
  if (!info) return "absent";
  if (info.isSymlink) return `link:${Deno.readLinkSync(path)}`;
  if (info.isDirectory) return "folder";
  if (!info.isFile) return `version:${versionOf(path)}`;
  const content = info.size > CHUNK_BYTES
    ? digestOfChunks(chunksOf(path))
    : digest(Deno.readFileSync(path));
  return `${isExecutable(info) ? "program" : "file"}:${await content}`;
}

export const SMALL_FILE_BYTES = 16 * 1024 * 1024;

export const isExecutable = (info: Deno.FileInfo): boolean => ((info.mode ?? 0) & 0o100) !== 0;

/** The top of the path's filesystem: a current directory that is in nobody's way. */
export const topOf = (path: string): string => [...upwards(path)].at(-1)!;

/** Whether both are links that say the same, or files with the same content and executable bit. */
export function isSameFile(a: string, b: string): boolean {
  const one = infoOf(a);
  const other = infoOf(b);
  if (one?.isSymlink && other?.isSymlink) return Deno.readLinkSync(a) === Deno.readLinkSync(b);
  if (
    !one?.isFile || !other?.isFile || one.size !== other.size ||
    isExecutable(one) !== isExecutable(other)
  ) return false;
  const theirs = chunksOf(b);
  try {
    for (const chunk of chunksOf(a)) {
      if (!equals(chunk, theirs.next().value ?? new Uint8Array())) return false;
    }
    return true;
  } finally {
    theirs.return(undefined);
  }
}

/** Where the link would lead if it lay at `position`. */
export const linkTarget = (link: string, position: string): string =>
  resolve(dirname(position), Deno.readLinkSync(link));

export const leadsSomewhere = (link: string): boolean =>
  unlessAbsent(() => Deno.statSync(link)) !== undefined;

import { basename, dirname, join, resolve } from "@std/path";
import { decode, digest } from "../text.ts";

/** The result of `read`, or undefined where its path leads nowhere. */
export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const absent = error instanceof Deno.errors.NotFound ||
      (error instanceof Error && "code" in error && error.code === "ENOTDIR");
    if (absent) return undefined;
    throw error;
  }
}

/** Never follows a link at the end of the path. */
export const infoOf = (path: string) => unlessAbsent(() => Deno.lstatSync(path));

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

export const LARGEST_READ_BYTES = 256 * 1024 * 1024;

/** Equal for equal content, wherever it is; but a file too large to read equals only itself. */
export async function fingerprint(path: string): Promise<string> {
  const info = infoOf(path);
  if (!info) return "absent";
  if (info.isSymlink) return `link:${Deno.readLinkSync(path)}`;
  if (info.isDirectory) return "folder";
  if (!info.isFile || info.size > LARGEST_READ_BYTES) return `version:${versionOf(path)}`;
  return `${isExecutable(info) ? "program" : "file"}:${await digest(Deno.readFileSync(path))}`;
}

export const isExecutable = (info: Deno.FileInfo): boolean => ((info.mode ?? 0) & 0o100) !== 0;

/** The top of the path's filesystem: a current directory that is in nobody's way. */
export const topOf = (path: string): string => [...upwards(path)].at(-1)!;

// `cp -p` and `rsync -t` can change a file and keep its size and time. Only its change time tells.
import { isDenial, isWriteProtected } from "../errors.ts";
import { SECOND } from "../text.ts";
import { at } from "./paths.ts";
import { infoOf } from "./read.ts";

/** A program that writes a file may rename it or set its mode a moment later. */
const SLACK_MS = 2 * SECOND;

/** The files that have changed after `since`, and bear an earlier time than that change. */
export function backdatedAmong(root: string, files: string[], since?: number): string[] {
  if (!since) return [];
  return files.filter((path) => {
    const { isFile, mtime, ctime } = infoOf(at(root, path)) ?? {};
    if (!isFile || !ctime || Number(ctime) <= since + 1) return false;
    return Number(mtime) <= since || Number(ctime) - Number(mtime) > SLACK_MS;
  });
}

/** Gives the files the present time, so that version control looks into them. Says whether there were any. */
export function touch(root: string, files: string[]): boolean {
  const now = new Date();
  try {
    for (const path of files) Deno.utimeSync(at(root, path), now, now);
    return files.length > 0;
  } catch (error) {
    // Where the tree cannot be written, it cannot be removed either.
    if (isDenial(error) || isWriteProtected(error)) return false;
    throw error;
  }
}

// On Windows hg spells file names in the system's code page. Unless that is UTF-8, hg and wthook mean
// different files by a name outside ASCII, and hg does not see one with a letter that the page lacks.
import { at, isMisread } from "../../files/paths.ts";
import { platform } from "../../platform.ts";
import type { Status } from "../status.ts";
import { Hg } from "./client.ts";

const isAscii = (path: string) => !/\P{ASCII}/u.test(path);
const PROBE = "\u00e9\u65e5";
let spellsUtf8: Promise<boolean> | undefined;

async function probe(hg: Hg): Promise<boolean> {
  const scratch = await hg.newRepository();
  Deno.writeTextFileSync(at(scratch.folder, PROBE), "");
  return (await scratch.try(["status", "--no-status"])).stdout.trim() === PROBE;
}

/** Those of the paths that cannot be given to hg. */
export async function garbledAmong(hg: Hg, paths: string[]): Promise<Set<string>> {
  const suspects = platform.os === "windows" ? paths.filter((path) => !isAscii(path)) : [];
  return new Set(suspects.length > 0 && !await (spellsUtf8 ??= probe(hg)) ? suspects : []);
}

/**
 * Corrects a status for those names. What hg has reported is marked as misread, so that it is named and never
 * carried. `unknown` are the files on disk that hg does not list: each new one is work.
 */
export function withGarbledNames(
  status: Status,
  garbled: Set<string>,
  unknown: string[],
  isNew: (path: string) => boolean,
): Status {
  const marked = (paths: string[]) =>
    paths.map((path) => garbled.has(path) && !isMisread(path) ? `${path}\ufffd` : path);
  return {
    ...status,
    edited: marked(status.edited),
    scheduled: marked(status.scheduled),
    untracked: [
      ...status.untracked.filter((path) => !garbled.has(path)),
      ...unknown.filter((path) => garbled.has(path) && isNew(path)),
    ],
  };
}

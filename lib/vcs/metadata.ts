// The names that version control keeps for itself.
import { at } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";
import { platform } from "../platform.ts";
import { MARKER } from "./ownership.ts";
import { PROGRAMS } from "./programs.ts";

export const METADATA_FOLDERS = [...Object.keys(PROGRAMS).map((name) => `.${name}`), MARKER];

export const hasMetadata = (folder: string): boolean =>
  METADATA_FOLDERS.some((name) => exists(at(folder, name)));

/** The names at the top of a checkout, apart from its metadata. */
export const workingNamesIn = (folder: string): string[] =>
  namesIn(folder).filter((name) => !METADATA_FOLDERS.includes(name));

/** Whether a path stays inside its checkout and out of version-control metadata. */
export function isPlainPath(path: string): boolean {
  return path.split(platform.os === "windows" ? /[\\/:]/ : "/").every((name) =>
    !["", ".", ".."].includes(name) && !name.includes("\0") &&
    // Windows drops trailing dots and spaces, and knows `.name` as `name~1` too.
    !METADATA_FOLDERS.includes(
      name.toLowerCase().replace(/[. ]+$/, "").replace(/^(\w+)~\d$/, ".$1"),
    )
  );
}

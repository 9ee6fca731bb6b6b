import { format } from "@std/fmt/bytes";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { infoOf } from "../files/read.ts";
import { readProjectLayer } from "../project/read_layer.ts";
import type { Context } from "../state/context.ts";
import { GITIGNORE, walkUnignored } from "../vcs/ignore_files.ts";
import { hasMetadata } from "../vcs/metadata.ts";
import type { Project } from "../vcs/tree.ts";

const MOST_FILES = 10_000;
const MOST_BYTES = 500e6;

/** A folder that merely happens to hold a checkout, such as one for downloads, is no project. */
export function checkLooseFiles({ machine }: Context, { checkout, members }: Project): void {
  if (!members || readProjectLayer(checkout, machine.locations).values.members) return;
  let files = 0;
  let bytes = 0;
  walkUnignored(checkout, {
    dialects: [GITIGNORE],
    visit({ path, kind }) {
      if (kind === "folder") return !hasMetadata(at(checkout, path));
      files += 1;
      bytes += infoOf(at(checkout, path))?.size ?? 0;
      if (files <= MOST_FILES && bytes <= MOST_BYTES) return false;
      const limit = files > MOST_FILES
        ? `${MOST_FILES.toLocaleString("en-US")} files`
        : format(MOST_BYTES);
      throw new Failure(
        `${checkout} is no project: beside its checkouts it holds more than ${limit}`,
        'change to one of them; or list them under "members" in its .claude/wthook.json',
      );
    },
  });
}

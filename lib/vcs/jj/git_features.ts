// A colocated checkout has what git's filters and submodules gave it. jj knows neither.
import { at, nameOf, parentOf } from "../../files/paths.ts";
import { patternFrom, Patterns } from "../../files/patterns.ts";
import { exists, isSameFile, textOf } from "../../files/read.ts";
import { lines, someOf } from "../../text.ts";
import { isPlainPath } from "../metadata.ts";
import type { Project } from "../tree.ts";
import { Jj } from "./client.ts";
import { gitDirOf } from "./layout.ts";

/** Names the files that the tree has only as they are stored, or not at all. */
export async function noteGitFeatures(
  inTree: Jj,
  { checkout, repository }: Project,
): Promise<void> {
  const { folder, context: { system } } = inTree;
  const submodules = Array.from(
    (textOf(at(checkout, ".gitmodules")) ?? "").matchAll(/^\s*path *= *(.+?)\s*$/gm),
    ([, path]) => path!,
  )
    .filter((path) => isPlainPath(path) && exists(at(checkout, `${path}/.git`)));
  if (submodules.length > 0) {
    system.note(
      `jj checks out no submodules, so this worktree lacks ${someOf(submodules)}; ${ADVICE}`,
    );
  }

  const hasFilters = ["lfs", "git-crypt"].some((name) => exists(at(gitDirOf(repository!), name)));
  if (!hasFilters) return;
  const files = await inTree.files("@");
  const filtered = filteredAmong(folder, files);
  const raw = files.filter((path) =>
    filtered.matches(path) && exists(at(folder, path)) &&
    !isSameFile(at(checkout, path), at(folder, path))
  );
  if (raw.length > 0) {
    system.note(
      `jj runs no filters, so this worktree has LFS pointers or encrypted data in place of ${
        someOf(raw)
      }; ${ADVICE}`,
    );
  }
}

const ADVICE = 'with "vcs": "git" in .claude/wthook.json, worktrees have them';

function filteredAmong(root: string, files: string[]): Patterns {
  const patterns = files.filter((path) => nameOf(path) === ".gitattributes").flatMap((path) =>
    lines(textOf(at(root, path)) ?? "").filter((line) => /^[^#].*\sfilter=/.test(line))
      .map((line) => line.trim().split(/\s/)[0]!)
      .map((pattern) => parentOf(path) ? patternFrom(parentOf(path), pattern) : pattern)
  );
  return new Patterns(patterns);
}

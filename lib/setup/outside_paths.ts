// A path such as ../sibling leads somewhere from the checkout, and nowhere from a worktree.
import { resolve } from "@std/path";
import { deleteTree } from "../files/delete.ts";
import { at, parentOf } from "../files/paths.ts";
import {
  exists,
  infoOf,
  isFolder,
  leadsSomewhere,
  linkTarget,
  realPath,
  textOf,
} from "../files/read.ts";
import { platform } from "../platform.ts";
import { isWithin } from "../platform_paths.ts";
import { Worktree } from "../state/worktree.ts";

const MANIFESTS = [
  "package.json",
  "Cargo.toml",
  "go.mod",
  "go.work",
  "pyproject.toml",
  "composer.json",
  "Gemfile",
  "pubspec.yaml",
];
const OUTWARD_PATH =
  /(?:\b(?:file|link|portal):|\bpath *[=:] *["']?|=> *|\buse +|"url": *")(\.\.\/[^\s"',}]+)/g;

/** Names what the tree's manifests and versioned links refer to outside the project, and do not reach. */
export function noteOutsidePaths(
  { context, place, record: { project: { checkout } } }: Worktree,
  root: string,
  links: string[],
): void {
  const references = MANIFESTS.filter((file) => infoOf(at(root, file))?.isFile).flatMap((file) =>
    Array.from(
      textOf(at(root, file))!.matchAll(OUTWARD_PATH),
      ([, target]) => ({ file, target: target! }),
    )
  );
  for (const file of links.filter((path) => infoOf(at(root, path))?.isSymlink)) {
    references.push({ file, target: Deno.readLinkSync(at(root, file)) });
  }
  for (const { file, target } of references) {
    const from = (top: string) => resolve(at(top, parentOf(file)), target);
    if (isWithin(checkout, from(checkout)) || !exists(from(checkout)) || exists(from(place))) {
      continue;
    }
    context.system.note(
      `${file} refers to ${target}, which from this worktree leads nowhere; it is ${
        from(checkout)
      }`,
    );
  }
}

/** Has each of these dangling links lead where it would from the checkout. Returns those that still dangle. */
export async function mendLinks(
  { context, place, record: { project: { checkout } } }: Worktree,
  dangling: string[],
): Promise<string[]> {
  const left: string[] = [];
  for (const path of dangling) {
    const link = at(place, path);
    const target = linkTarget(link, at(checkout, path));
    if (!leadsSomewhere(target) || isWithin(checkout, target)) {
      left.push(path);
      continue;
    }
    deleteTree(link);
    const type = isFolder(realPath(target)) ? platform.folderLinkType : "file";
    await context.system.launcher.symlink([{ path: link, target, type }]);
  }
  return left;
}

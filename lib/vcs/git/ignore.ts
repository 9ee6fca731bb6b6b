import { ensureDirSync } from "@std/fs/ensure-dir";
import { join } from "@std/path";
import { ancestorsOf, byPart, topsOf } from "../../files/paths.ts";
import { literalPattern } from "../../files/patterns.ts";
import { textOf } from "../../files/read.ts";
import { replaceFile } from "../../files/write.ts";
import { withSlashes } from "../../platform_paths.ts";
import { batches, required, together } from "../../process.ts";
import { nulSeparated } from "../../text.ts";
import { addUnversioned, type Unversioned } from "../status.ts";
import type { Tree } from "../tree.ts";
import { Git, type GitProject, nulTerminated } from "./client.ts";
import { gitDirOf, isBareRepository } from "./layout.ts";
import { setOwnConfig } from "./own_config.ts";
import { filledSubmodules } from "./submodules.ts";

export async function unversioned(
  git: GitProject,
  names: string[],
  tree?: Tree,
): Promise<Unversioned> {
  // The folder that holds a bare repository has no working tree, so all in it is unversioned.
  if (!tree && isBareHolder(git)) return { untracked: names, ignored: [] };
  return await unversionedIn(tree ? git.in(tree) : git.checkout, names);
}

async function unversionedIn(git: Git, names: string[]): Promise<Unversioned> {
  const list = async (...flags: string[]) => {
    const args = ["--literal-pathspecs", "ls-files", "-z", "-o", "--exclude-standard", ...flags];
    const found: string[] = [];
    for (const batch of batches(names)) found.push(await git.run([...args, "--", ...batch]));
    return nulSeparated(found.join("")).map((path) => path.replace(/\/$/, ""));
  };
  const [untracked, ignored, submodules] = await together([
    list(),
    list("-i", "--directory"),
    filledSubmodules(git),
  ]);
  // A folder that is listed along with its content is not ignored itself; only its content is.
  const holders = new Set(ignored.flatMap(ancestorsOf));
  const found = { untracked, ignored: ignored.filter((path) => !holders.has(path)) };
  for (const [path, part] of submodules) {
    if (names.includes(topsOf([path])[0]!)) {
      addUnversioned(found, path, await unversionedIn(part, ["."]));
    }
  }
  return found;
}

function isBareHolder({ project, common }: GitProject): boolean {
  return project.checkout === project.path && isBareRepository(common);
}

/** `info/exclude` is shared with the user's checkout, so the tree gets an excludes file of its own. */
export async function ignorePaths(git: GitProject, tree: Tree, paths: string[]): Promise<string[]> {
  const inTree = git.in(tree);
  const exposed = await notIgnored(inTree, await ignoreInSubmodules(inTree, paths));
  if (exposed.length === 0) return [];
  // git reads one such file, so this one repeats the user's.
  const file = join(tree.extras, "excludes");
  const earlier = textOf(file);
  const own = textOf(git.userFile(await git.config(), "core.excludesfile", "ignore")) ?? "";
  ensureDirSync(tree.extras);
  replaceFile(file, [earlier ?? own, ...exposed.map(literalPattern), ""].join("\n"));
  if (earlier === undefined) {
    await setOwnConfig(git, tree, [["core.excludesFile", withSlashes(file)]]);
  }
  // A "!" pattern of the project's beats it.
  return await notIgnored(inTree, exposed);
}

/** Their repositories are the tree's own. Returns the paths that lie in none of them. */
async function ignoreInSubmodules(git: Git, paths: string[]): Promise<string[]> {
  const submodules = await filledSubmodules(git);
  const groups = byPart(paths, [...submodules.keys()]);
  for (const [path, part] of submodules) {
    const own = await ignoreInSubmodules(part, groups.get(path) ?? []);
    const folder = join(gitDirOf(part.folder)!, "info");
    ensureDirSync(folder);
    Deno.writeTextFileSync(
      join(folder, "exclude"),
      own.map((path) => `${literalPattern(path)}\n`).join(""),
      { append: true },
    );
  }
  return groups.get("") ?? [];
}

async function notIgnored(git: Git, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // The "./" keeps a leading colon from being read as pathspec magic.
  const input = nulTerminated(paths.map((path) => `./${path}`));
  const outcome = await git.try(["check-ignore", "--no-index", "-z", "--stdin"], {
    input,
  });
  const ignored = new Set(
    nulSeparated(outcome.code === 1 ? "" : required("git check-ignore", outcome)),
  );
  return paths.filter((path) => !ignored.has(`./${path}`));
}

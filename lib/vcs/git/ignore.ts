import { ensureDirSync } from "@std/fs/ensure-dir";
import { join } from "@std/path";
import { ancestorsOf } from "../../files/paths.ts";
import { textOf } from "../../files/read.ts";
import { replaceFile } from "../../files/write.ts";
import { withSlashes } from "../../platform.ts";
import { batches, required, together } from "../../process.ts";
import { nulSeparated } from "../../text.ts";
import type { Tree, Unversioned } from "../backend.ts";
import { type GitProject, nulTerminated } from "./client.ts";
import { isBareRepository } from "./layout.ts";
import { setOwnConfig } from "./own_config.ts";

export async function unversioned(
  git: GitProject,
  names: string[],
  tree?: Tree,
): Promise<Unversioned> {
  // The folder that holds a bare repository has no working tree, so all in it is unversioned.
  if (!tree && isBareHolder(git)) return { untracked: names, ignored: [] };
  const list = async (...flags: string[]) => {
    const args = ["--literal-pathspecs", "ls-files", "-z", "-o", "--exclude-standard", ...flags];
    const found: string[] = [];
    for (const batch of batches(names)) {
      found.push(await (tree ? git.in(tree) : git.checkout).run([...args, "--", ...batch]));
    }
    return nulSeparated(found.join("")).map((path) => path.replace(/\/$/, ""));
  };
  const [untracked, ignored] = await together([list(), list("-i", "--directory")]);
  // A folder that is listed along with its content is not ignored itself; only its content is.
  const holders = new Set(ignored.flatMap(ancestorsOf));
  return { untracked, ignored: ignored.filter((path) => !holders.has(path)) };
}

function isBareHolder({ project, common }: GitProject): boolean {
  return project.checkout === project.path && isBareRepository(common);
}

const literal = (path: string) => `/${path.replace(/[\\*?[\] ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;

/** `info/exclude` is shared with the user's checkout, so the tree gets an excludes file of its own. */
export async function ignorePaths(git: GitProject, tree: Tree, paths: string[]): Promise<string[]> {
  const exposed = await notIgnored(git, tree, paths);
  if (exposed.length === 0) return [];
  // git reads one such file, so this one repeats the user's.
  const own = textOf(git.userFile(await git.config(), "core.excludesfile", "ignore")) ?? "";
  const file = join(tree.extras, "excludes");
  ensureDirSync(tree.extras);
  replaceFile(file, [own, ...exposed.map(literal), ""].join("\n"));
  await setOwnConfig(git, tree, [["core.excludesFile", withSlashes(file)]]);
  // A "!" pattern of the project's beats it.
  return await notIgnored(git, tree, exposed);
}

async function notIgnored(git: GitProject, tree: Tree, paths: string[]): Promise<string[]> {
  // The "./" keeps a leading colon from being read as pathspec magic.
  const input = nulTerminated(paths.map((path) => `./${path}`));
  const outcome = await git.in(tree).try(["check-ignore", "--no-index", "-z", "--stdin"], {
    input,
  });
  const ignored = new Set(
    nulSeparated(outcome.code === 1 ? "" : required("git check-ignore", outcome)),
  );
  return paths.filter((path) => !ignored.has(`./${path}`));
}

import { ancestorsOf, at, child, nameOf } from "../../files/paths.ts";
import { exists, textOf } from "../../files/read.ts";
import { batches, required, together } from "../../process.ts";
import { nulSeparated } from "../../text.ts";
import type { Tree, Unversioned } from "../backend.ts";
import { type GitProject, isTrue, nulTerminated } from "./client.ts";
import { isBareRepository } from "./layout.ts";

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

const HEADER = "# Written by wthook to keep the files that it copied out of commits.\n" +
  "# To commit this file, first delete the line that names it.";

/** `info/exclude` is shared with the user's checkout, so it is no place for these. */
export async function ignorePaths(git: GitProject, tree: Tree, paths: string[]) {
  const inTree = git.in(tree);
  // The "./" keeps a leading colon from being read as pathspec magic.
  const input = nulTerminated(paths.map((path) => `./${path}`));
  const outcome = await inTree.try(["check-ignore", "--no-index", "-z", "--stdin"], { input });
  const ignored = new Set(
    nulSeparated(outcome.code === 1 ? "" : required("git check-ignore", outcome)),
  );

  const rules = new Map<string, string[]>();
  const homeless: string[] = [];
  for (const path of paths.filter((path) => !ignored.has(`./${path}`))) {
    const folder = [...ancestorsOf(path), ""].find((folder) =>
      !exists(at(tree.path, child(folder, ".gitignore")))
    );
    if (folder === undefined) homeless.push(path);
    else {rules.set(folder, [
        ...rules.get(folder) ?? [],
        literal(folder ? path.slice(folder.length + 1) : path),
      ]);}
  }
  const written = [...rules].map(([folder, lines]) =>
    write(tree, child(folder, ".gitignore"), lines)
  );
  if (homeless.length === 0) return { written, exposed: [] };

  const config = await inTree.config();
  if (!isTrue(config.get("extensions.worktreeconfig"))) return { written, exposed: homeless };
  const own = textOf(git.userFile(config, "core.excludesfile", "ignore")) ?? "";
  const file = write(tree, ".wthook-ignore", [own, ...homeless.map(literal)]);
  await inTree.run(["config", "--worktree", "core.excludesFile", file]);
  return { written: [...written, file], exposed: [] };
}

function write(tree: Tree, file: string, rules: string[]): string {
  const content = [HEADER, ...rules, `/${nameOf(file)}`, ""].join("\n");
  Deno.writeTextFileSync(at(tree.path, file), content, { createNew: true });
  return file;
}

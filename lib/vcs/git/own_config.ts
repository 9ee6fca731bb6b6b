// Settings that hold in one worktree alone.
import { join } from "@std/path";
import { textOf } from "../../files/read.ts";
import type { Tree } from "../backend.ts";
import { GitProject, isTrue } from "./client.ts";
import { isStale } from "./debris.ts";

const FILE = "wthook-config";

const sectionOf = ({ id }: Pick<Tree, "id">) => `includeIf.gitdir:**/worktrees/${id}`;

const isIncluded = (git: GitProject, tree: Pick<Tree, "id">) =>
  textOf(join(git.common, "config"))?.includes(`worktrees/${tree.id}/${FILE}`);

/** False if the repository's own settings stay locked, as they must name the tree's. */
export async function setOwnConfig(
  git: GitProject,
  tree: Tree,
  settings: [string, string][],
): Promise<boolean> {
  const { repository } = git;
  const hasOwnFile = isTrue((await git.config()).get("extensions.worktreeconfig"));
  const file = join(git.entryOf(tree), hasOwnFile ? "config.worktree" : FILE);
  for (const [key, value] of settings) {
    await repository.run(["config", "--file", file, "--replace-all", "--", key, value]);
  }
  if (hasOwnFile || isIncluded(git, tree)) return true;
  return await git.withEntries(async () =>
    !await isStale(join(git.common, "config.lock")) &&
    await repository.succeeds(["config", `${sectionOf(tree)}.path`, `worktrees/${tree.id}/${FILE}`])
  );
}

export async function dropOwnConfig(git: GitProject, tree: Tree): Promise<void> {
  if (isIncluded(git, tree)) {
    await git.repository.try(["config", "--remove-section", sectionOf(tree)]);
  }
}

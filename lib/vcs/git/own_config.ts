// Settings that hold in one worktree alone.
import { isAbsolute, join, resolve } from "@std/path";
import { Failure } from "../../errors.ts";
import { textOf } from "../../files/read.ts";
import { together } from "../../process.ts";
import { isPlainPath } from "../metadata.ts";
import type { Tree } from "../tree.ts";
import { isStale } from "./branch.ts";
import { Git, GitProject } from "./client.ts";
import { entryOf } from "./layout.ts";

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
  const file = join(entryOf(tree), FILE);
  for (const [key, value] of settings) {
    await repository.run(["config", "--file", file, "--add", "--", key, value]);
  }
  if (settings.length === 0 || isIncluded(git, tree)) return true;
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

const PERSONAL =
  /^(user|author|committer|gpg|hook|credential|url)\.|^(core\.(hookspath|sshcommand)|(commit|tag)\.gpgsign)$/;

/** The identity and the hooks that `user` has and `other` lacks, as when they depend on the folder. */
export async function missingSettings(user: Git, other: Git): Promise<[string, string][]> {
  const [wanted, present] = (await together([user.settings(), other.settings()]))
    .map((all) => Map.groupBy(all.filter(([key]) => PERSONAL.test(key)), ([key]) => key));
  return [...wanted!].flatMap(([key, values]) =>
    values.join() === present!.get(key)?.join() ? [] : values
  );
}

/** Makes the tree commit as the user's checkout does. */
export async function shareIdentity(git: GitProject, tree: Tree): Promise<void> {
  const config = await git.config();
  // Otherwise both read just the same files.
  const mayDiffer = [...config.keys()].some((key) =>
    /^includeif\.(?!.*\/worktrees\/wt)|^extensions\.worktreeconfig$/.test(key)
  );
  const settings = mayDiffer ? await missingSettings(git.checkout, git.in(tree)) : [];
  const hooks = config.get("core.hookspath");
  // Such as .git/hooks or ../hooks, which lead nowhere from the tree.
  if (
    hooks && !isAbsolute(hooks) && !/^[~%]/.test(hooks) && (await hooksInside(git)).length === 0
  ) {
    settings.push(["core.hookspath", resolve(git.project.checkout, hooks)]);
  }
  if (await setOwnConfig(git, tree, settings)) return;
  throw new Failure(
    "the worktree cannot be given your identity and hooks, as git's settings are locked",
    `wait for the other git, or delete ${join(git.common, "config.lock")}`,
  );
}

/** The folder of the hooks, if git would look for it inside each worktree. */
export async function hooksInside(git: GitProject): Promise<string[]> {
  const folder = (await git.config()).get("core.hookspath")?.replace(/^\.\/|\/+$/g, "");
  return folder && !folder.startsWith("~") && isPlainPath(folder) ? [folder] : [];
}

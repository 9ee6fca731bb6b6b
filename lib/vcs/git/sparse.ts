import { join } from "@std/path";
import { exists, namesIn, textOf } from "../../files/read.ts";
import type { Tree } from "../tree.ts";
import { type GitProject, isTrue } from "./client.ts";
import { entryOf } from "./layout.ts";

// git needs `extensions.worktreeConfig` for a sparse tree. This key says that wthook turned it on.
const OWNER_KEY = "wthook.worktreeConfig";

const FORMAT_KEY = "core.repositoryformatversion";

async function makeSparse(git: GitProject, tree: Tree, isCone: boolean) {
  const config = await git.config();
  const isFirst = !isTrue(config.get("extensions.worktreeconfig"));
  const set = (...words: string[]) => git.repository.run(["config", ...words]);
  if (isFirst) await set(OWNER_KEY, "true");
  // Before git 2.35, `set` takes no `--cone`.
  await git.in(tree).run(["sparse-checkout", "init", isCone ? "--cone" : "--no-cone"]);
  // Before 2.36, git raises the format for this, and lets "bare" hold for every worktree.
  if (config.get(FORMAT_KEY) === "0") await set(FORMAT_KEY, "0");
  if (
    isFirst && await git.repository.answer(["config", "--local", "--bool", "core.bare"]) === "true"
  ) {
    await set("--file", join(git.common, "config.worktree"), "core.bare", "true");
    await set("--unset", "core.bare");
  }
}

export async function narrow(git: GitProject, tree: Tree, folders: string[]) {
  await makeSparse(git, tree, true);
  const input = folders.map((folder) =>
    `"${folder.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`
  ).join("");
  await git.in(tree).run(["sparse-checkout", "set", "--stdin"], { input });
}

/** From 2.36, git has done this by itself. */
export async function narrowLike(git: GitProject, tree: Tree, callerDir: string) {
  const patternsIn = (gitDir: string) => join(gitDir, "info", "sparse-checkout");
  if (!exists(patternsIn(callerDir)) || exists(patternsIn(entryOf(tree)))) return;
  const config = await git.repository.withGitDir(callerDir).config();
  if (!isTrue(config.get("core.sparsecheckout"))) return;
  await makeSparse(git, tree, isTrue(config.get("core.sparsecheckoutcone")));
  Deno.copyFileSync(patternsIn(callerDir), patternsIn(entryOf(tree)));
}

/** Turns the extension off again once no worktree has settings of its own. */
export async function endWorktreeConfig(git: GitProject): Promise<void> {
  if (!textOf(join(git.common, "config"))?.includes("[wthook]")) return;
  const entries = join(git.common, "worktrees");
  const holders = [git.common, ...namesIn(entries).map((name) => join(entries, name))];
  if (holders.some((folder) => exists(join(folder, "config.worktree")))) return;
  await git.repository.try(["config", "--unset", "extensions.worktreeConfig"]);
  await git.repository.try(["config", "--unset", OWNER_KEY]);
}

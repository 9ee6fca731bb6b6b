import { join } from "@std/path";
import { exists, namesIn, textOf } from "../../files/read.ts";
import type { Tree } from "../backend.ts";
import { type GitProject, isTrue } from "./client.ts";

// git needs `extensions.worktreeConfig` for a sparse tree. This key says that wthook turned it on.
const OWNER_KEY = "wthook.worktreeConfig";

export async function narrow(git: GitProject, tree: Tree, folders: string[]) {
  if (!isTrue((await git.config()).get("extensions.worktreeconfig"))) {
    await git.repository.run(["config", OWNER_KEY, "true"]);
  }
  // Before git 2.35, `set` takes no `--cone`.
  await git.in(tree).run(["sparse-checkout", "init", "--cone"]);
  const input = folders.map((folder) =>
    `"${folder.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`
  ).join("");
  await git.in(tree).run(["sparse-checkout", "set", "--stdin"], { input });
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

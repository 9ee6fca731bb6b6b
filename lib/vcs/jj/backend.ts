import { dirname, resolve } from "@std/path";
import { at } from "../../files/paths.ts";
import { infoOf, realPath, textOf } from "../../files/read.ts";
import { isWithin } from "../../platform_paths.ts";
import type { Backend } from "../backend.ts";
import { plainCheckouts } from "../ownership.ts";
import { gitDirOf, settingsFolderOf } from "./layout.ts";

export const jj: Backend = {
  ...plainCheckouts("jj", ".jj", "repo"),
  title: "Jujutsu",
  program: {
    minimumVersion: [0, 40],
    installHint:
      'install jj, set "vcs": "git" in the project\'s .claude/wthook.json if it is colocated',
  },
  knownToClient: false,
  // jj tracks every new file at once, so what counts is whether it has been committed.
  includesUntracked: true,
  publishing: () =>
    "Use `jj`, as git does not work here. Your commits go into the repository that you share with " +
    "the user, so rewrite only your own, and never run `jj undo` or `jj op restore`. Only " +
    "`jj git push` publishes. If jj calls the working copy stale, run `jj workspace update-stale`, " +
    "and squash any divergent copy of your change back into @: it holds your latest edits.",
  projectAt(checkout) {
    const link = at(checkout, ".jj/repo");
    const info = infoOf(link);
    if (!info) return undefined;
    const repository = realPath(info.isFile ? resolve(dirname(link), textOf(link)!) : link);
    return { vcs: "jj", path: dirname(dirname(repository)), checkout, repository };
  },
  sharedFolders({ repository }) {
    const own = dirname(repository!);
    const history = gitDirOf(repository!);
    return isWithin(own, history) ? [own] : [own, history];
  },
  settingsFoldersOf: (tree, env) => [settingsFolderOf(tree, env)],
  trees: () => import("./trees.ts"),
  status: () => import("./status.ts"),
  delivery: () => import("./delivery.ts"),
};

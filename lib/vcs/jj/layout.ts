import { isAbsolute, join, resolve } from "@std/path";
import { exists, realPath, textOf } from "../../files/read.ts";
import { type Environment, platform } from "../../platform.ts";
import type { Project, Tree } from "../tree.ts";

/** The git repository in which jj keeps the history. */
export function gitDirOf(repository: string): string {
  const store = join(repository, "store");
  return resolve(store, textOf(join(store, "git_target")) ?? "git");
}

export const isColocated = ({ checkout }: Project): boolean => exists(join(checkout, ".git"));

/** jj wants twenty hex digits. */
export const settingsIdOf = ({ id }: Pick<Tree, "id">): string =>
  id.slice("wt".length).replace("-", "f").padEnd(20, "f");

/** jj keeps a workspace's own settings among the user's, and never deletes them. */
export function settingsFolderOf(tree: Pick<Tree, "id">, env: Environment): string {
  const given = platform.os === "windows" ? env.APPDATA : env.XDG_CONFIG_HOME;
  const config = given && isAbsolute(given) ? given : join(env[platform.homeVariable]!, ".config");
  return realPath(join(config, "jj", "workspaces", settingsIdOf(tree)));
}

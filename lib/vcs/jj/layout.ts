import { join, resolve } from "@std/path";
import { textOf } from "../../files/read.ts";

/** The git repository in which jj keeps the history. */
export function gitDirOf(repository: string): string {
  const store = join(repository, "store");
  return resolve(store, textOf(join(store, "git_target")) ?? "git");
}

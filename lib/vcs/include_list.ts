// What the user wants in each worktree, and in no commit.
import { readEditedFile } from "../files/edited.ts";
import { at } from "../files/paths.ts";
import { patternFrom, Patterns } from "../files/patterns.ts";
import type { Project } from "./tree.ts";

/** Claude Code writes here by itself. */
export const LOCAL_SETTINGS = ".claude/settings.local.json";

export function listedPatterns({ checkout, members = [] }: Project): string[] {
  const listIn = (folder: string) =>
    new Patterns(readEditedFile(at(folder, ".worktreeinclude"))?.split(/\r\n?|\n/) ?? []).lines;
  const inner = members.filter(({ path }) => path).flatMap(({ path }) =>
    listIn(at(checkout, path)).map((line) => patternFrom(path, line))
  );
  return [...inner, ...listIn(checkout)];
}

/** Where Claude Code's own worktrees lie in a checkout, and by default wthook's for git too. */
export const TREES_FOLDER = ".claude/worktrees";

export const treesFolderOf = ({ checkout }: Project): string => at(checkout, TREES_FOLDER);

/** Whether the path is that folder or in it, in the checkout or in any that is nested in it. */
export const isAmongTrees = (path: string): boolean => `/${path}/`.includes(`/${TREES_FOLDER}/`);

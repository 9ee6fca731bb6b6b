// What the user wants in each worktree, and in no commit.
import { readEditedFile } from "../files/edited.ts";
import { at } from "../files/paths.ts";
import { patternFrom, Patterns } from "../files/patterns.ts";
import type { Project } from "./backend.ts";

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

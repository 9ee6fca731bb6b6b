// Which instructions Claude Code loads in a checkout, and would not find from a tree elsewhere.
import { basename, dirname, isAbsolute, join, resolve } from "@std/path";
import * as z from "zod/mini";
import { asFailure } from "../../errors.ts";
import { readEditedFile } from "../../files/edited.ts";
import { matchesGlob } from "../../files/globs.ts";
import { parseStored } from "../../files/json.ts";
import { importedPath, importsIn } from "../../files/markdown.ts";
import { at } from "../../files/paths.ts";
import { infoOf, isFolder, realPath, textOf, upwards } from "../../files/read.ts";
import { readableChildrenOf } from "../../files/walk.ts";
import type { Environment } from "../../platform.ts";
import { isWithin, withSlashes } from "../../platform_paths.ts";
import { expandHome, type Locations } from "../../project/locations.ts";
import { Worktree } from "../../state/worktree.ts";

export interface Instruction {
  /** The folder whose instructions it is among, and its path from there. An import has neither. */
  holder?: string;
  path: string;
  text: string;
}

const CLAUDE_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/** These count only where none of those is at or above the folder. */
const AGENTS_FILES = ["AGENTS.md", ".claude/AGENTS.md"];
const DEEPEST_IMPORT = 4;

/** The paths of all files in a folder that may be instructions. */
export function instructionFilesIn(holder: string): string[] {
  const rules: string[] = [];
  const entered = new Set<string>();
  function collect(folder: string): void {
    const real = realPath(at(holder, folder));
    if (entered.has(real) || !isFolder(real)) return;
    entered.add(real);
    for (const { path, kind } of readableChildrenOf(holder, folder) ?? []) {
      if (path.endsWith(".md")) rules.push(path);
      else if (kind !== "file") collect(path);
    }
  }
  collect(".claude/rules");
  return [...CLAUDE_FILES, ...AGENTS_FILES, ...rules.sort()]
    .filter((path) => infoOf(realPath(at(holder, path)))?.isFile);
}

/** The folder itself and those above it, apart from the user's own settings, which hold everywhere. */
export function instructionsFrom(folder: string, { config }: Locations) {
  return [...upwards(folder)]
    .flatMap((holder) => instructionFilesIn(holder).map((path) => ({ holder, path })))
    .filter(({ holder, path }) => !isWithin(realPath(config), at(holder, path)));
}

/** The nearest come first. Each import is an instruction of its own, and its "@" is gone from the text. */
export async function instructionsAbove(
  worktree: Worktree,
  excludes: string[],
): Promise<Instruction[]> {
  const { context: { machine: { locations }, system }, place, vcs } = worktree;
  const { checkout } = worktree.record.project;
  const isExcluded = (file: string) =>
    excludes.some((glob) =>
      [file, realPath(file)].some((one) => matchesGlob(glob, withSlashes(one)))
    );

  function read(file: string): string | undefined {
    try {
      return isExcluded(file) ? undefined : readEditedFile(file)?.trim();
    } catch (error) {
      system.note(`the instructions in ${file} were left out: ${asFailure(error).message}`);
      return undefined;
    }
  }

  const present = instructionsFrom(checkout, locations).flatMap(({ holder, path }) => {
    const text = read(at(holder, path));
    return text ? { holder, path, text } : [];
  });
  const hasClaudeFile = present.some(({ path }) => CLAUDE_FILES.includes(path));
  const loaded = present.filter(({ path }) => !hasClaudeFile || !AGENTS_FILES.includes(path));
  const seen = new Set(loaded.map(({ holder, path }) => realPath(at(holder, path))));
  const imported: Instruction[] = [];

  /** With `isInReach`, Claude Code reads this very text from the tree, and follows what it can. */
  async function followImports(
    file: string,
    text: string,
    isInReach: boolean,
    depth: number,
  ): Promise<string> {
    for (const name of depth < DEEPEST_IMPORT ? await importsIn(text) : []) {
      const spelt = expandHome(importedPath(name), locations.home);
      const target = realPath(resolve(dirname(realPath(file)), spelt));
      const isInProject = isWithin(checkout, target);
      if (
        !infoOf(target)?.isFile ||
        !(isInProject || mayImportFromAnywhere(checkout, system.env, locations))
      ) continue;
      // An approval holds for all worktrees of a git repository, and else for one folder.
      const staysInReach = isInReach && (isInProject || (isAbsolute(spelt) && vcs.knownToClient));
      text = text.replaceAll(`@${name}`, () => target);
      const inner = seen.has(target) ? undefined : read(target);
      seen.add(target);
      if (!inner) continue;
      const followed = await followImports(target, inner, staysInReach, depth + 1);
      if (!staysInReach) imported.push({ path: basename(target), text: followed });
    }
    return text;
  }

  const above: Instruction[] = [];
  for (
    const { holder, path, text } of loaded.filter(({ holder }) => !isWithin(holder, dirname(place)))
  ) {
    const isOwn = holder === checkout;
    const followed = await followImports(at(holder, path), text, isOwn, 0);
    if (!isOwn) above.push({ holder, path, text: followed });
  }
  return [...above, ...imported];
}

const ClientState = z.object({
  projects: z.record(
    z.string(),
    z.object({ hasClaudeMdExternalIncludesApproved: z.optional(z.boolean()) }),
  ),
});

/** Claude Code asks before it imports from outside the project, and keeps the answer. */
function mayImportFromAnywhere(
  checkout: string,
  env: Environment,
  { home, config }: Locations,
): boolean {
  const state = parseStored(
    textOf(join(env.CLAUDE_CONFIG_DIR ? config : home, ".claude.json")),
    ClientState,
  );
  return state?.projects[withSlashes(checkout)]?.hasClaudeMdExternalIncludesApproved === true;
}

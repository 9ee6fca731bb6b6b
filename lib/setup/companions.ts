// What a tree's files are incomplete without: the agent's other instructions, the files that those
// import, the targets of links, and a database's journal.
import { dirname, resolve } from "@std/path";
import { findNamesAndLinks } from "../files/find.ts";
import { LARGEST_INPUT_BYTES } from "../files/json.ts";
import { importedPath, importsIn, mentionsIn } from "../files/markdown.ts";
import { at, child, nameOf, outermost, pathInside, type PathTest } from "../files/paths.ts";
import { exists, infoOf, isFolder, linkTarget, namesIn, textOf } from "../files/read.ts";
import type { System } from "../system.ts";
import { isPlainPath, METADATA_FOLDERS } from "../vcs/metadata.ts";

const INSTRUCTION_NAMES = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
/** Claude Code also reads these from a `.claude` in a subfolder. */
const INSTRUCTION_FOLDERS = ["CLAUDE.md", "AGENTS.md", "rules", "skills", "agents", "commands"];
/** SQLite keeps its latest writes in these. */
const JOURNALS = ["-wal", "-journal"];

export const isInstruction = (path: string): boolean =>
  INSTRUCTION_NAMES.includes(nameOf(path)) || /(^|\/)\.claude\//.test(path);

export interface Surveyed {
  instructions: string[];
  links: string[];
}

/** The instructions and the links of the checkout, in those of its folders that the tree has. */
export async function surveyFolders(
  system: System,
  checkout: string,
  root: string,
  skips: PathTest,
): Promise<Surveyed> {
  const isInTree = (folder: string) => isFolder(at(root, folder)) && !skips(folder, true);
  const found: Surveyed = { instructions: [], links: [] };
  const wanted = {
    names: [...INSTRUCTION_NAMES, ".claude"],
    skipped: [...METADATA_FOLDERS, "node_modules"],
    enters: isInTree,
  };
  for (const path of await findNamesAndLinks(system, checkout, wanted)) {
    if (nameOf(path) === ".claude") {
      const inside = INSTRUCTION_FOLDERS.map((name) => child(path, name));
      found.instructions.push(...inside.filter((inner) => exists(at(checkout, inner))));
    } else found[INSTRUCTION_NAMES.includes(nameOf(path)) ? "instructions" : "links"].push(path);
  }
  return found;
}

/** Those paths of the checkout that the tree lacks, and that its instructions or its `included` paths need. */
export async function missingCompanions(
  checkout: string,
  root: string,
  instructions: string[],
  included: string[],
): Promise<string[]> {
  const needed = new Set([...instructions, ...included]);
  const readByAgent = new Set(instructions);
  const isMissing = (path: string) => exists(at(checkout, path)) && !exists(at(root, path));

  function need(absolute: string, isRead: boolean): void {
    const path = pathInside(checkout, absolute);
    if (!path || !isPlainPath(path) || !exists(absolute)) return;
    needed.add(path);
    if (isRead) readByAgent.add(path);
  }

  // The set grows as it is read.
  for (const path of needed) {
    const file = at(checkout, path);
    const info = infoOf(file);
    const isRead = readByAgent.has(path);
    if (info?.isSymlink) need(linkTarget(file, file), isRead);
    else if (info?.isDirectory) {
      for (const name of isRead ? namesIn(file) : []) need(at(file, name), true);
    } else if (!isRead) {
      for (const suffix of JOURNALS) need(file + suffix, false);
    } else if (info?.isFile && path.endsWith(".md") && info.size <= LARGEST_INPUT_BYTES) {
      for (const target of await importedBy(file)) need(target, true);
    }
  }
  return outermost([...needed].filter(isMissing));
}

async function importedBy(file: string): Promise<string[]> {
  const text = textOf(file) ?? "";
  const filesAmong = (names: string[]) =>
    names.filter((name) => name.length < 256 && !name.includes("\0"))
      .map((name) => resolve(dirname(file), importedPath(name))).filter((target) =>
        infoOf(target)?.isDirectory === false
      );
  // The parser is slow to load, and most files import nothing.
  return filesAmong(mentionsIn(text)).length > 0 ? filesAmong(await importsIn(text)) : [];
}

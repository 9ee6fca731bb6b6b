import { at, byPart, foldersOf, topsOf } from "../../files/paths.ts";
import { namesIn, textOf } from "../../files/read.ts";
import { childrenOf, type Entry, readableChildrenOf } from "../../files/walk.ts";
import { platform } from "../../platform.ts";
import { lines } from "../../text.ts";
import { isPlainPath, METADATA_FOLDERS } from "../metadata.ts";
import { addUnversioned, type Unversioned } from "../status.ts";
import { exactly, Hg } from "./client.ts";
import { IGNORE_FILE } from "./clone.ts";
import { isRepository } from "./commits.ts";

/** `hg status -i` would list every file of an ignored folder, so this asks level by level. */
export async function unversioned(
  hg: Hg,
  names: string[],
  config: string[] = [],
  outputs: string[] = [],
): Promise<Unversioned> {
  const files = await hg.files();
  const versioned = new Set(files);
  const folders = foldersOf(files);
  function unversionedAmong(entries: Entry[]): Entry[] {
    return entries.flatMap((entry) => {
      const { path, name, kind } = entry;
      if (kind === "folder" && folders.has(path)) {
        return unversionedAmong(childrenOf(hg.folder, path));
      }
      return versioned.has(path) || path === ".hglf" || /[\r\n]/.test(name) ? [] : entry;
    });
  }

  const result: Unversioned = { untracked: [], ignored: [] };
  let level = unversionedAmong(
    childrenOf(hg.folder, "").filter(({ name }) => names.includes(name)),
  );
  while (level.length > 0) {
    const isIgnored = await ignoredAmong(hg, level.map(probeFor), config);
    level = level.flatMap((entry) => {
      if (outputs.includes(entry.path) || isIgnored(probeFor(entry))) {
        result.ignored.push(entry.path);
      } else if (entry.kind !== "folder") result.untracked.push(entry.path);
      else {
        const children = readableChildrenOf(hg.folder, entry.path) ?? [];
        if (!children.some(({ name }) => METADATA_FOLDERS.includes(name))) return children;
      }
      return [];
    });
  }
  return result;
}

export async function unversionedWithParts(hg: Hg, names: string[]): Promise<Unversioned> {
  const found = await unversioned(hg, names);
  for (const path of partsOf(hg.folder).filter((path) => names.includes(topsOf([path])[0]!))) {
    const part = hg.at(at(hg.folder, path));
    addUnversioned(
      found,
      path,
      await unversionedWithParts(part, namesIn(part.folder).filter((name) => name !== ".hg")),
    );
  }
  return found;
}

/** The subrepositories that are checked out. */
function partsOf(folder: string): string[] {
  return lines(textOf(at(folder, ".hgsubstate")) ?? "").map((line) =>
    line.slice(line.indexOf(" ") + 1)
  )
    .filter((path) => isPlainPath(path) && isRepository(at(folder, path)));
}

/** A folder is wholly ignored if any name in it would be. Patterns such as `^out/` need that name. */
const probeFor = ({ path, kind }: Entry) => kind === "folder" ? `${path}/wthook` : path;

async function ignoredAmong(
  hg: Hg,
  paths: string[],
  config: string[],
): Promise<(path: string) => boolean> {
  const verdicts = new Set(lines(await hg.run(["debugignore", "--", ...exactly(paths)], config)));
  return (path) =>
    !verdicts.has(`${path} is not ignored`) &&
    !verdicts.has(`${path.replaceAll("/", platform.separator)} is not ignored`);
}

export function ignorePaths(folder: string, paths: string[]): void {
  const literal = (path: string) =>
    path.replace(
      /[^\w/\u0080-\uffff]/g,
      (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
    );
  const groups = byPart(paths, partsOf(folder));
  for (const [part, inside] of groups) if (part) ignorePaths(at(folder, part), inside);
  const rules = (groups.get("") ?? []).map((path) => `re:^${literal(path)}(/|$)\n`);
  Deno.writeTextFileSync(at(folder, IGNORE_FILE), rules.join(""), { append: true });
}

import { batches, run } from "../process.ts";
import type { System } from "../system.ts";
import { nulSeparated } from "../text.ts";
import { ancestorsOf } from "./paths.ts";
import { walk } from "./walk.ts";

export interface NameSearch {
  names: string[];
  /** The names of folders that are not worth a look. */
  skipped: string[];
  enters(folder: string): boolean;
}

/** Past this many entries, `find` is quicker than a walk. */
const MOST_WALKED = 500;

/** The links below a folder, and all that has one of the names. It looks into nothing that it has found. */
export async function findNamesAndLinks(
  system: System,
  root: string,
  { names, skipped, enters }: NameSearch,
): Promise<string[]> {
  const { search } = system.programs;
  const found: string[] = [];
  const left: string[] = [];
  let walked = 0;
  walk(root, "", ({ path, name, kind }) => {
    walked++;
    if (kind === "link" || names.includes(name)) found.push(path);
    else if (kind === "folder" && !skipped.includes(name) && enters(path)) {
      if (!search || walked < MOST_WALKED) return true;
      left.push(`./${path}`);
    }
    return false;
  }, () => {});

  const anyOf = (list: string[]) => list.flatMap((name) => ["-o", "-name", name]).slice(1);
  const tests = [
    "(",
    ...anyOf(skipped),
    ")",
    "-prune",
    "-o",
    "(",
    ...anyOf(names),
    "-o",
    "-type",
    "l",
    ")",
    "-prune",
    "-print0",
  ];
  for (const batch of batches(left)) {
    // Its exit code only tells of folders that cannot be read.
    const { stdout } = await run(system, [search!, ...batch, ...tests], { cwd: root });
    for (const path of nulSeparated(stdout).map((line) => line.slice("./".length))) {
      if (ancestorsOf(path).every(enters)) found.push(path);
    }
  }
  return found;
}

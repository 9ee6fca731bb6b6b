import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, join } from "@std/path";
import { at } from "../../lib/files/paths.ts";
import { walk } from "../../lib/files/walk.ts";
import { encode } from "../../lib/text.ts";
import { isAmongTrees } from "../../lib/vcs/include_list.ts";
import { METADATA_FOLDERS } from "../../lib/vcs/metadata.ts";

/** A linear congruential generator: the same trees on every machine. */
function seeded(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Writes text files of exponentially spread sizes, about twelve to a folder, three folders deep. */
export function writeSeededTree(root: string, count: number, meanBytes: number): void {
  const random = seeded(count);
  const word = () => Math.floor(random() * 36 ** 4).toString(36);
  const corpus = encode(
    Array.from({ length: 40_000 }, () => `const ${word()} = ${word()}(${word()});\n`).join(""),
  );
  for (let index = 0; index < count; index++) {
    const folder = Math.floor(index / 12);
    const path = join(
      root,
      `p${Math.floor(folder / 400)}`,
      `m${Math.floor(folder / 20) % 20}`,
      `d${folder % 20}`,
      `f${index}.txt`,
    );
    const size = Math.min(corpus.length / 2, Math.ceil(-meanBytes * Math.log(1 - random())));
    const start = Math.floor(random() * corpus.length / 2);
    if (index % 12 === 0) ensureDirSync(dirname(path));
    Deno.writeTextFileSync(path, `// ${index}\n`);
    Deno.writeFileSync(path, corpus.subarray(start, start + size), { append: true });
  }
}

/** The plain files of a tree, sorted, without any system's metadata. */
export function filesOf(root: string): string[] {
  const files: string[] = [];
  walk(root, "", ({ path, name, kind }) => {
    if ([...METADATA_FOLDERS, ".p4config"].includes(name) || isAmongTrees(path)) return false;
    if (kind === "file") files.push(path);
    return true;
  });
  return files.sort();
}

/** The names that the benchmark's projects ignore. */
export const IGNORED = ["node_modules", ".env", ".worktreeinclude"];

/** The files of a real tree, without those that the systems would ignore or treat differently. */
export function realFilesOf(root: string): string[] {
  return filesOf(root).filter((path) =>
    path.split("/").every((name) =>
      !IGNORED.includes(name) && !/^\.(git|hg|claude)|[\r\n]/.test(name)
    )
  );
}

export function copyRealTree(from: string, to: string): void {
  for (const path of realFilesOf(from)) {
    ensureDirSync(dirname(at(to, path)));
    Deno.copyFileSync(at(from, path), at(to, path));
  }
}

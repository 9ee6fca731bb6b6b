import * as z from "zod/mini";
import { FORMAT, readStored } from "../files/json.ts";
import { at } from "../files/paths.ts";
import { fingerprint, infoOf, modifiedAt } from "../files/read.ts";
import { scratchIn } from "./context.ts";
import type { Worktree } from "./worktree.ts";

const Stored = z.object({
  format: z.literal(FORMAT),
  sealedAt: z.number(),
  patterns: z.array(z.string()),
  included: z.array(z.string()),
  generated: z.array(z.string()),
  prints: z.array(z.tuple([z.string(), z.string()])),
});

export type Contents = Pick<z.infer<typeof Stored>, "patterns" | "included" | "generated">;

// A few small files are compared by content. The rest go by their times, which is far quicker.
const MOST_PRINTS = 500;
const LARGEST_PRINTED_BYTES = 1024 * 1024;

/** What wthook and `onCreate` put into a tree. While it stays as it was, it is not work. */
export class Manifest {
  readonly patterns: string[];
  readonly included: Set<string>;
  readonly generated: Set<string>;
  readonly #prints: Map<string, string>;
  readonly #sealedAt: number;

  /** A missing or damaged manifest is an empty one, which makes everything work. */
  constructor(worktree: Worktree, private readonly root: string) {
    const stored = readStored(
      worktree.store.path("manifests", `${worktree.record.id}.json`),
      Stored,
    );
    this.patterns = stored?.patterns ?? [];
    this.included = new Set(stored?.included);
    this.generated = new Set(stored?.generated);
    this.#prints = new Map(stored?.prints);
    this.#sealedAt = stored?.sealedAt ?? 0;
  }

  async isUntouched(path: string): Promise<boolean> {
    if (!this.included.has(path) && !this.generated.has(path)) return false;
    const print = this.#prints.get(path);
    return print === undefined
      ? this.isOld(path)
      : print === await fingerprint(at(this.root, path));
  }

  /** Whether the path has not been written since the manifest was. */
  isOld(path: string): boolean {
    const info = infoOf(at(this.root, path));
    return !!info &&
      Math.max(info.mtime?.getTime() ?? Infinity, info.ctime?.getTime() ?? 0) <= this.#sealedAt;
  }
}

/** `edited` are the versioned files among the generated, which may also have been deleted. */
export async function sealManifest(worktree: Worktree, contents: Contents, edited: string[] = []) {
  const { place, store, context, record } = worktree;
  const all = [...contents.included, ...contents.generated];
  if (all.length === 0 && contents.patterns.length === 0) return;
  const shallow = all.length <= MOST_PRINTS ? all : all.filter((path) => !/\/.*\//.test(path));
  const prints: [string, string][] = [];
  for (const path of new Set([...edited, ...shallow.slice(0, MOST_PRINTS)])) {
    const info = infoOf(at(place, path));
    if (!info?.isDirectory && (info?.size ?? 0) <= LARGEST_PRINTED_BYTES) {
      prints.push([path, await fingerprint(at(place, path))]);
    }
  }
  // The filesystem's clock, which need not be this machine's.
  const sealedAt = modifiedAt(scratchIn(context, store));
  store.write("manifests", `${record.id}.json`, { format: FORMAT, sealedAt, ...contents, prints });
}

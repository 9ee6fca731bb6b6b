import * as z from "zod/mini";
import { ancestorsOf, at, covers, foldersOf, nameOf } from "../files/paths.ts";
import { exists, fingerprint, infoOf, modifiedAt } from "../files/read.ts";
import type { Worktree } from "../state/worktree.ts";

const Stored = z.object({
  sealedAt: z.number(),
  outputsAt: z.optional(z.number()),
  patterns: z.array(z.string()),
  included: z.array(z.string()),
  generated: z.array(z.string()),
  leftOut: z.optional(z.array(z.string())),
  fingerprints: z.array(z.tuple([z.string(), z.string()])),
  /** The folders that hold included files or outputs, by `identityOf`. */
  folders: z.optional(z.array(z.tuple([z.string(), z.string()]))),
});

export type Contents = Pick<z.infer<typeof Stored>, "patterns" | "included" | "generated">;

// A few small files are compared by content. The rest go by their times, which is far quicker.
export const MOST_FINGERPRINTS = 500;
const LARGEST_COMPARED_BYTES = 1024 * 1024;

/** What wthook and the set-up commands put into a tree. While it stays as it was, it is not work. */
export class Manifest {
  readonly patterns: string[];
  readonly included: Set<string>;
  readonly generated: Set<string>;
  readonly outputs: Set<string>;
  /** The files that were taken out, as the agent may not read them. */
  readonly leftOut: Set<string>;
  readonly #fingerprints: Map<string, string>;
  readonly #writtenAt: number;
  /** When the tree last got new outputs, if that was later. */
  #outputsAt: number;
  readonly #folders: Map<string, string>;
  readonly #formerFolders = new Map<string, string | undefined>();
  #includedByName?: Map<string, string[]>;

  /** A missing or damaged manifest is an empty one, which makes everything work. */
  constructor(private readonly worktree: Worktree, private readonly root: string) {
    const stored = worktree.store.read("manifests", `${worktree.record.id}.json`, Stored);
    this.patterns = stored?.patterns ?? [];
    this.included = new Set(stored?.included);
    this.generated = new Set(stored?.generated);
    this.outputs = new Set(worktree.outputs);
    this.leftOut = new Set(stored?.leftOut);
    this.#fingerprints = new Map(stored?.fingerprints);
    this.#writtenAt = stored?.sealedAt ?? 0;
    this.#outputsAt = stored?.outputsAt ?? this.#writtenAt;
    this.#folders = new Map(stored?.folders);
  }

  isLeftOut(path: string): boolean {
    return this.leftOut.has(path) && !exists(at(this.root, path));
  }

  noteLeftOut(paths: string[]): void {
    for (const path of paths) this.leftOut.add(path);
    this.#save();
  }

  #save(): void {
    const { store, record } = this.worktree;
    store.write("manifests", `${record.id}.json`, {
      sealedAt: this.#writtenAt,
      outputsAt: this.#outputsAt,
      patterns: this.patterns,
      included: [...this.included],
      generated: [...this.generated],
      leftOut: [...this.leftOut],
      fingerprints: [...this.#fingerprints],
      folders: [...this.#folders],
    });
  }

  isGenerated(path: string): boolean {
    return this.generated.has(path) || covers(this.outputs, path);
  }

  async isUntouched(path: string): Promise<boolean> {
    if (this.isLeftOut(path)) return true;
    if (!this.included.has(path) && !this.isGenerated(path)) return false;
    const known = this.#fingerprints.get(path);
    return known === undefined
      ? this.isOld(path)
      : known === await fingerprint(at(this.root, path));
  }

  /** Notes what commands have made in a tree that is in use. `renewed` had an origin already. */
  async noteGenerated(made: string[], renewed: string[]): Promise<void> {
    for (const path of made) this.generated.add(path);
    this.#outputsAt = modifiedAt(this.worktree.scratch());
    await this.renew([...made, ...renewed]);
    this.#save();
  }

  async noteIncluded(paths: string[]): Promise<void> {
    for (const path of paths) this.included.add(path);
    await this.renew(paths);
  }

  /** Takes these as they are now, after an update has merged into them. */
  async renew(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    for (const path of paths) this.#fingerprints.set(path, await fingerprint(at(this.root, path)));
    this.#save();
  }

  /** How the tree got the path, if wthook or a command put it there. */
  async originOf(
    path: string,
    tracking: string,
  ): Promise<{ origin?: "included" | "set up" | "output"; isAsGiven: boolean }> {
    const isAsGiven = await this.isUntouched(path);
    if (this.included.has(path) && tracking !== "versioned") {
      return { origin: "included", isAsGiven };
    }
    if (isAsGiven) return { origin: "set up", isAsGiven };
    if (tracking === "versioned" || tracking === "ignored") return { isAsGiven };
    const former = this.#formerPathOf(path);
    const isOutput = former !== undefined &&
      (covers(this.outputs, former) || this.worktree.exposedOutputs.includes(former));
    if (isOutput) {
      return { origin: "output", isAsGiven };
    }
    const isIncluded = (former !== undefined && this.included.has(former)) ||
      await this.#isCopyOfIncluded(path);
    return { origin: isIncluded ? "included" : undefined, isAsGiven };
  }

  /** Where the path was, if a folder above it has been moved. */
  #formerPathOf(path: string): string | undefined {
    if (this.#folders.size === 0) return undefined;
    for (const folder of ancestorsOf(path).reverse()) {
      if (!this.#formerFolders.has(folder)) {
        this.#formerFolders.set(folder, this.#folders.get(identityOf(at(this.root, folder)) ?? ""));
      }
      const former = this.#formerFolders.get(folder);
      if (former !== undefined) {
        return former === folder ? undefined : former + path.slice(folder.length);
      }
    }
    return undefined;
  }

  async #isCopyOfIncluded(path: string): Promise<boolean> {
    this.#includedByName ??= Map.groupBy(
      [...this.#fingerprints.keys()].filter((one) => this.included.has(one)),
      nameOf,
    );
    const namesakes = this.#includedByName.get(nameOf(path));
    const file = at(this.root, path);
    if (!namesakes || !infoOf(file)?.size) return false;
    const content = await fingerprint(file);
    return namesakes.some((one) => this.#fingerprints.get(one) === content);
  }

  /** Whether the path has not been written since the manifest was. */
  isOld(path: string): boolean {
    const info = infoOf(at(this.root, path));
    const sealedAt = covers(this.outputs, path) ? this.#outputsAt : this.#writtenAt;
    return !!info &&
      Math.max(info.mtime?.getTime() ?? Infinity, info.ctime?.getTime() ?? 0) <= sealedAt;
  }
}

/** `edited` are the versioned files among the generated, which may also have been deleted. */
export async function writeManifest(worktree: Worktree, contents: Contents, edited: string[] = []) {
  const { place, store, record } = worktree;
  const all = [...contents.included, ...contents.generated];
  if (all.length + contents.patterns.length + worktree.outputs.length === 0) return;
  const shallow = all.length <= MOST_FINGERPRINTS
    ? all
    : all.filter((path) => !/\/.*\//.test(path));
  const fingerprints: [string, string][] = [];
  for (const path of new Set([...edited, ...shallow.slice(0, MOST_FINGERPRINTS)])) {
    const info = infoOf(at(place, path));
    if (!info?.isDirectory && (info?.size ?? 0) <= LARGEST_COMPARED_BYTES) {
      fingerprints.push([path, await fingerprint(at(place, path))]);
    }
  }
  // The filesystem's clock, which need not be this machine's.
  const sealedAt = modifiedAt(worktree.scratch());
  const folders = [
    ...foldersOf([...contents.included, ...worktree.outputs, ...worktree.exposedOutputs]),
    ...worktree.outputs,
  ]
    .slice(0, MOST_FINGERPRINTS).flatMap((folder) => {
      const identity = identityOf(at(place, folder));
      return identity ? [[identity, folder]] : [];
    });
  store.write("manifests", `${record.id}.json`, { sealedAt, ...contents, fingerprints, folders });
}

/** Stays with a folder as it moves. The number alone would be given to the next new one. */
function identityOf(folder: string): string | undefined {
  const { ino, birthtime } = infoOf(folder) ?? {};
  return ino && birthtime ? `${ino} ${birthtime.getTime()}` : undefined;
}

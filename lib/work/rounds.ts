import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { copyVersion, keepVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { FORMAT, readStored } from "../files/json.ts";
import { at } from "../files/paths.ts";
import { namesIn } from "../files/read.ts";
import { absent, type Version, versionAt } from "../files/version.ts";
import { replaceFile } from "../files/write.ts";
import type { Sides } from "../merge/again.ts";
import { type Properties, sameProperties } from "../merge/properties.ts";
import { together } from "../process.ts";
import { digest, randomId } from "../text.ts";
import { Worktree } from "../worktree/worktree.ts";
import type { Change } from "./changes.ts";

export const StoredProperties = z.record(z.string(), z.string());

const Entry = z.object({
  path: z.string(),
  /** The name that the base had, if it was renamed. */
  from: z.optional(z.string()),
  /** Names the copies of the base and the work. By default, the digest of `path`. */
  copy: z.optional(z.string()),
  base: z.string(),
  work: z.string(),
  properties: z.optional(z.object({ base: StoredProperties, work: StoredProperties })),
});
type Entry = z.infer<typeof Entry>;
const Index = z.object({ format: z.literal(FORMAT), entries: z.array(Entry) });

const MOST_ROUNDS = 10;

/** A change that was applied, and the name under which its earlier rounds are kept. */
export interface Round {
  change: Change;
  follows?: string;
}

/** What was applied from a tree so far, for each path and oldest first. */
export class Rounds {
  readonly #folder: string;
  readonly #entries: Map<string, Entry[]>;

  constructor(private readonly worktree: Worktree) {
    this.#folder = worktree.store.path("applied", worktree.record.id);
    const entries = readStored(at(this.#folder, "index.json"), Index)?.entries ?? [];
    this.#entries = Map.groupBy(entries, ({ path }) => path);
  }

  get paths(): string[] {
    return [...this.#entries.keys()];
  }

  last(path: string): Entry | undefined {
    return this.#entries.get(path)?.at(-1);
  }

  /** For each renamed file, the names that it was given. */
  get newNames(): Map<string | undefined, string[]> {
    return Map.groupBy(this.paths, (path) => this.last(path)!.from);
  }

  /** `origin` is the name that the file has on the base now. */
  async versions(path: string, origin: string): Promise<Sides<Version>[]> {
    const rounds: Sides<Version>[] = [];
    for (const entry of this.#entries.get(path) ?? []) {
      const name = await nameOf(entry);
      const [base, work] = await together(
        ["base", "work"].map((side) => versionAt(this.#folder, `${name}.${side}`)),
      );
      if (base!.print !== entry.base || work!.print !== entry.work) continue;
      rounds.push({ base: (entry.from ?? path) === origin ? base! : absent(base!), work: work! });
    }
    return rounds;
  }

  properties(path: string): Sides<Properties>[] {
    return (this.#entries.get(path) ?? []).flatMap(({ properties }) => properties ?? []);
  }

  async record(rounds: Round[]): Promise<void> {
    const earlier = new Map(this.#entries);
    ensureDirSync(this.#folder);
    for (const { change, follows = change.path } of rounds) {
      const { path, from, base, work } = change;
      const properties = { base: change.baseProperties, work: change.workProperties };
      const entries: Entry[] = [];
      for (const entry of earlier.get(follows) ?? []) {
        entries.push({
          ...entry,
          path,
          from: follows === path ? entry.from : from,
          copy: await nameOf(entry),
        });
      }
      const last = entries.at(-1);
      const isRepeat = last?.work === work.print && last.base === base.print &&
        last.from === from &&
        sameProperties(last.properties?.work ?? {}, properties.work);
      if (!isRepeat) {
        const copy = randomId();
        const { system } = this.worktree.context;
        // Only an exported base is about to go.
        const keep = base.source.startsWith(this.worktree.store.path("scratch"))
          ? keepVersion
          : copyVersion;
        await keep(system, base, at(this.#folder, `${copy}.base`));
        await copyVersion(system, work, at(this.#folder, `${copy}.work`));
        entries.push({ path, from, copy, base: base.print, work: work.print, properties });
      }
      this.#entries.set(path, entries.slice(-MOST_ROUNDS));
    }
    const entries = [...this.#entries.values()].flat();
    replaceFile(at(this.#folder, "index.json"), JSON.stringify({ format: FORMAT, entries }));
    const inUse = new Set(["index", ...await together(entries.map(nameOf))]);
    for (const name of namesIn(this.#folder)) {
      if (!inUse.has(name.split(".")[0]!)) deleteTree(at(this.#folder, name));
    }
  }
}

const nameOf = async ({ copy, path }: Entry) => copy ?? await digest(path);

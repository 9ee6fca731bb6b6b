import { ensureDirSync } from "@std/fs/ensure-dir";
import * as v from "valibot";
import { copyVersion, keepVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { at } from "../files/paths.ts";
import { namesIn } from "../files/read.ts";
import { absent, type Version, versionAt } from "../files/version.ts";
import type { Sides } from "../merge/again.ts";
import { type Properties, sameProperties } from "../merge/properties.ts";
import { together } from "../process.ts";
import type { Area } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import { digest, randomId } from "../text.ts";
import type { Change } from "./changes.ts";

export const StoredProperties = v.record(v.string(), v.string());

const Entry = v.object({
  path: v.string(),
  /** The name that the base had, if it was renamed. */
  from: v.optional(v.string()),
  /** Names the copies of the base and the work. By default, the digest of `path`. */
  copy: v.optional(v.string()),
  base: v.string(),
  work: v.string(),
  properties: v.optional(v.object({ base: StoredProperties, work: StoredProperties })),
});
type Entry = v.InferOutput<typeof Entry>;
export const StoredRounds = v.array(Entry);
const Index = v.object({ entries: StoredRounds });

const MOST_ROUNDS = 10;

/** A change that was applied, and the name under which its earlier rounds are kept. */
export interface Round {
  change: Change;
  follows?: string;
}

/** Changes that were carried between a tree and a checkout, for each path and oldest first. */
export class Rounds {
  readonly #folder: string;
  #entries: Map<string, Entry[]>;

  private constructor(
    private readonly worktree: Worktree,
    private readonly area: Area,
    private readonly name: string,
  ) {
    this.#folder = worktree.store.path(area, name);
    const entries = worktree.store.read(area, `${name}/index.json`, Index)?.entries ?? [];
    this.#entries = Map.groupBy(entries, ({ path }) => path);
  }

  /** What was applied from the tree so far. */
  static applied(worktree: Worktree): Rounds {
    return new Rounds(worktree, "applied", worktree.record.id);
  }

  /** The user's pending changes that the tree started with. */
  static atStart(worktree: Worktree): Rounds {
    return new Rounds(worktree, "extras", `${worktree.record.id}/start`);
  }

  /** For a merge that owes nothing to earlier ones. */
  static none(worktree: Worktree): Rounds {
    return new Rounds(worktree, "scratch", randomId());
  }

  get entries(): Entry[] {
    return [...this.#entries.values()].flat();
  }

  /** Goes back to what `entries` was before. */
  reset(entries: Entry[]): void {
    this.#entries = Map.groupBy(entries, ({ path }) => path);
    ensureDirSync(this.#folder);
    this.worktree.store.write(this.area, `${this.name}/index.json`, { entries });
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
      if (base!.fingerprint !== entry.base || work!.fingerprint !== entry.work) continue;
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
        const origin = follows === path ? entry.from : from;
        entries.push({ ...entry, path, from: origin, copy: await nameOf(entry) });
      }
      const last = entries.at(-1);
      const isRepeat = last?.work === work.fingerprint && last.base === base.fingerprint &&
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
        const fingerprints = { base: base.fingerprint, work: work.fingerprint };
        entries.push({ path, from, copy, ...fingerprints, properties });
      }
      this.#entries.set(path, entries.slice(-MOST_ROUNDS));
    }
    const { entries } = this;
    this.reset(entries);
    const inUse = new Set(["index", ...await together(entries.map(nameOf))]);
    for (const name of namesIn(this.#folder)) {
      if (!inUse.has(name.split(".")[0]!)) deleteTree(at(this.#folder, name));
    }
  }
}

const nameOf = async ({ copy, path }: Entry) => copy ?? await digest(path);

import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { copyVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { readStored } from "../files/json.ts";
import { at } from "../files/paths.ts";
import { type Version, versionAt } from "../files/version.ts";
import { replaceFile } from "../files/write.ts";
import { digest } from "../text.ts";
import { FORMAT } from "../worktree/record.ts";
import type { Worktree } from "../worktree/worktree.ts";

const properties = z.record(z.string(), z.string());

const Entry = z.object({
  path: z.string(),
  /** The prints of the worktree's version and its base, and of the user's file before and after. */
  applied: z.string(),
  base: z.string(),
  before: z.string(),
  after: z.string(),
  properties: z.optional(z.object({ base: properties, applied: properties, after: properties })),
});
const Index = z.object({ format: z.literal(FORMAT), entries: z.array(Entry) });

export type Application = Omit<z.infer<typeof Entry>, "applied"> & { applied: Version };

/** The versions that were last applied from a tree: the base for applying it again. */
export class ApplyHistory {
  readonly #folder: string;
  readonly #entries: Map<string, z.infer<typeof Entry>>;

  constructor(private readonly worktree: Worktree) {
    this.#folder = worktree.store.path("applied", worktree.record.id);
    const entries = readStored(at(this.#folder, "index.json"), Index)?.entries ?? [];
    this.#entries = new Map(entries.map((entry) => [entry.path, entry]));
  }

  get paths(): string[] {
    return [...this.#entries.keys()];
  }

  async lastApplied(path: string): Promise<Application | undefined> {
    const entry = this.#entries.get(path);
    const applied = entry && await versionAt(this.#folder, await digest(path));
    return applied && applied.print === entry.applied ? { ...entry, applied } : undefined;
  }

  async record(applications: Application[]): Promise<void> {
    ensureDirSync(this.#folder);
    for (const application of applications) {
      const { path, applied, before, after, properties } = application;
      const known = this.#entries.get(path);
      if (known?.applied === applied.print && before === after) {
        known.properties = properties;
        continue;
      }
      const copy = at(this.#folder, await digest(path));
      deleteTree(copy);
      await copyVersion(this.worktree.context.system, applied, copy);
      this.#entries.set(path, { ...application, applied: applied.print });
    }
    const index = { format: FORMAT, entries: [...this.#entries.values()] };
    replaceFile(at(this.#folder, "index.json"), JSON.stringify(index));
  }
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { copyVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { readStored } from "../files/json.ts";
import { at } from "../files/paths.ts";
import { type Version, versionAt } from "../files/version.ts";
import { replaceFile } from "../files/write.ts";
import { digest } from "../text.ts";
import { sameProperties } from "../worktree/changes.ts";
import { FORMAT } from "../worktree/record.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { Sides } from "./again.ts";

const properties = z.record(z.string(), z.string());

const Entry = z.object({
  path: z.string(),
  /** The name that `base` had, if it was renamed. */
  from: z.optional(z.string()),
  /** The prints of the worktree's version and its base, and of the user's file before and after. */
  work: z.string(),
  base: z.string(),
  before: z.string(),
  after: z.string(),
  properties: z.optional(
    z.object({ base: properties, work: properties, before: properties, after: properties }),
  ),
});
const Index = z.object({ format: z.literal(FORMAT), entries: z.array(Entry) });

export type Application = Omit<z.infer<typeof Entry>, "base" | "work"> & Sides<Version>;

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

  /** The names that the file was given by earlier applies. */
  renamedFrom(from: string): string[] {
    return this.paths.filter((path) => this.#entries.get(path)!.from === from);
  }

  async lastApplied(path: string): Promise<Application | undefined> {
    const entry = this.#entries.get(path);
    if (!entry) return undefined;
    const name = await digest(path);
    const [base, work] = [
      await versionAt(this.#folder, `${name}.base`),
      await versionAt(this.#folder, `${name}.work`),
    ];
    return base.print === entry.base && work.print === entry.work
      ? { ...entry, base, work }
      : undefined;
  }

  async record(applications: Application[]): Promise<void> {
    ensureDirSync(this.#folder);
    for (const application of applications) {
      const { path, base, work, before, after, properties } = application;
      const known = this.#entries.get(path);
      if (known?.work === work.print && before === after) {
        if (!sameProperties(known.properties?.work ?? {}, properties?.work ?? {})) {
          known.properties = properties;
        }
        continue;
      }
      for (const side of ["base", "work"] as const) {
        const copy = at(this.#folder, `${await digest(path)}.${side}`);
        deleteTree(copy);
        await copyVersion(this.worktree.context.system, application[side], copy);
      }
      this.#entries.set(path, { ...application, base: base.print, work: work.print });
    }
    const index = { format: FORMAT, entries: [...this.#entries.values()] };
    replaceFile(at(this.#folder, "index.json"), JSON.stringify(index));
  }
}

import { basename } from "@std/path";
import * as z from "zod/mini";
import type { System } from "../system.ts";
import { randomId } from "../text.ts";
import { copyTree, Selection } from "./copy.ts";
import { deleteLargeTree } from "./delete.ts";
import { parseStored } from "./json.ts";
import { at, nameOf } from "./paths.ts";
import { rename } from "./patience.ts";
import { exists, modifiedAt, namesIn, textOf, unlessAbsent } from "./read.ts";
import { isUnchangedSince } from "./unchanged.ts";
import type { Entry } from "./walk.ts";

const About = z.object({ id: z.string(), bytes: z.number(), details: z.unknown() });

/** `stamp` is whatever the set's owner wants to know of the entry later. */
export type SetEntry = Entry & { stamp?: string };

/** A set of files that never changes once it is saved. */
export class SavedSet<Details = unknown> {
  constructor(
    private readonly folder: string,
    /** Tells it from one that was saved under the same key at another time. */
    readonly id: string,
    readonly bytes: number,
    readonly details: Details,
  ) {}

  get key(): string {
    return basename(this.folder);
  }

  get files(): string {
    return at(this.folder, "files");
  }

  get usedAt(): number {
    return modifiedAt(aboutIn(this.folder));
  }

  markUsed(): void {
    unlessAbsent(() => Deno.utimeSync(aboutIn(this.folder), new Date(), new Date()));
  }

  entries(): SetEntry[] {
    // Too long a list to check item by item on the way to a tree.
    const members: [string, Entry["kind"], string][] = JSON.parse(
      Deno.readTextFileSync(at(this.folder, "entries.json")),
    );
    return members.map(([path, kind, stamp]) => ({ path, name: nameOf(path), kind, stamp }));
  }

  /** Whether it still holds just what was saved. A clean-up tool may have been through it. */
  isIntact(system: System): Promise<boolean> {
    return isUnchangedSince(system, this.files, at(this.folder, "entries.json"));
  }

  /** Gives the folder `to` copies of its own. False if the set is damaged, or went meanwhile. */
  async copyOut(system: System, to: string, entries?: Entry[]): Promise<boolean> {
    // A set is renamed before it is deleted, so one that is still there was whole throughout.
    const isThere = () => parseStored(textOf(aboutIn(this.folder)), About)?.id === this.id;
    const copy = async () =>
      await copyTree(system, {
        from: this.files,
        to,
        selection: Selection.of(entries ?? this.entries()),
        needsExactTimes: true,
      });
    const [copied, isIntact] = await Promise.allSettled([copy(), this.isIntact(system)]);
    if (isIntact.status === "rejected") throw isIntact.reason;
    if (!isIntact.value || !isThere()) return false;
    if (copied.status === "rejected") throw copied.reason;
    return true;
  }
}

const aboutIn = (folder: string) => at(folder, "about.json");

/** The outputs of `prepare` steps, and what plain copies began as. Each appears by one rename. */
export class SavedSets {
  constructor(private readonly folder: string, private readonly scratch: () => string) {}

  find<T>(key: string, schema: z.ZodMiniType<T>): SavedSet<T> | undefined {
    const folder = at(this.folder, key);
    const about = parseStored(
      textOf(aboutIn(folder)),
      z.object({ ...About.shape, details: schema }),
    );
    return about && new SavedSet(folder, about.id, about.bytes, about.details as T);
  }

  /** Those whose details fit the schema, the last used first. */
  all<T>(schema: z.ZodMiniType<T>): SavedSet<T>[] {
    return namesIn(this.folder).flatMap((key) => this.find(key, schema) ?? [])
      .sort((a, b) => b.usedAt - a.usedAt);
  }

  /** `fill` writes the files into the folder that it is given. The caller holds a lock on the key. */
  async save<T>(
    key: string,
    details: T,
    fill?: (folder: string) => Promise<{ entries: SetEntry[]; bytes: number }>,
  ): Promise<SavedSet<T>> {
    const draft = this.scratch();
    const folder = at(this.folder, key);
    const id = randomId();
    try {
      Deno.mkdirSync(at(draft, "files"));
      const { entries = [], bytes = 0 } = await fill?.(at(draft, "files")) ?? {};
      const members = entries.map(({ path, kind, stamp = "" }) => [path, kind, stamp]);
      Deno.writeTextFileSync(at(draft, "entries.json"), JSON.stringify(members));
      Deno.writeTextFileSync(aboutIn(draft), JSON.stringify({ id, bytes, details }));
      await this.delete(key);
      rename(draft, folder);
      return new SavedSet(folder, id, bytes, details);
    } catch (error) {
      // It may be what has filled the disk.
      await deleteLargeTree(draft);
      throw error;
    }
  }

  async delete(key: string): Promise<void> {
    if (!exists(at(this.folder, key))) return;
    const doomed = at(this.scratch(), "set");
    unlessAbsent(() => rename(at(this.folder, key), doomed));
    await deleteLargeTree(doomed);
  }
}

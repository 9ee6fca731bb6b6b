import { ensureDirSync } from "@std/fs/ensure-dir";
import { join } from "@std/path";
import * as z from "zod/mini";
import { asFailure, Failure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { FORMAT, parseStored } from "../files/json.ts";
import { entriesOf, exists, infoOf, namesIn, textOf } from "../files/read.ts";
import { replaceFile } from "../files/write.ts";
import { platform } from "../platform.ts";
import type { Roots } from "../settings/roots.ts";
import { folderNameOf } from "./names.ts";
import { TreeRecord } from "./record.ts";

const AREAS = [
  "records",
  "manifests",
  "trash",
  "spares",
  "archive",
  "locks",
  "jobs",
  "scratch",
  "approvals",
  "extras",
  "applied",
  "saved",
] as const;
export type Area = typeof AREAS[number];

/** Background processes share this lock, and `gc` takes it alone. */
export const BACKGROUND_LOCK = "background";

const RESERVE_BYTES = 64 * 1024;

/** One root, with wthook's own files in it. */
export class Store {
  readonly state: string;
  #prepared = false;

  constructor(readonly root: string) {
    this.state = join(root, ".wthook");
  }

  get exists(): boolean {
    return exists(this.state);
  }

  path(area: Area, name = ""): string {
    return join(this.state, area, name);
  }

  /** Where a tree is while it is active. */
  placeOf({ projectFolder, name }: Pick<TreeRecord, "projectFolder" | "name">): string {
    return join(this.root, projectFolder, folderNameOf(name));
  }

  /** Makes the store if need be, and refuses one that somebody else could have filled. */
  prepare(): this {
    if (this.#prepared) return this;
    if (!this.exists) Deno.mkdirSync(this.state, { recursive: true, mode: 0o700 });
    this.#checkPrivate();
    const present = new Map(entriesOf(this.state).map((entry) => [entry.name, entry]));
    for (const area of AREAS) {
      if (!present.has(area)) ensureDirSync(this.path(area));
      else if (!present.get(area)!.isDirectory) {
        throw new Failure(`${this.path(area)} is not a real folder`, "move it away");
      }
    }
    this.#prepared = true;
    return this;
  }

  #checkPrivate(): void {
    const info = infoOf(this.state)!;
    const isPrivate = !platform.hasModes || (info.uid === Deno.uid() && (info.mode! & 0o077) === 0);
    if (info.isDirectory && isPrivate) return;
    throw new Failure(
      `${this.state} is not a private folder of yours`,
      "if wthook made it, give it mode 700; if not, move it away",
    );
  }

  /** The records that this version can read, and the files of the others. */
  read(): { records: TreeRecord[]; damaged: string[]; newer: string[] } {
    const result = { records: [] as TreeRecord[], damaged: [] as string[], newer: [] as string[] };
    if (!this.exists) return result;
    this.#checkPrivate();
    for (const name of namesIn(this.path("records")).filter((name) => name.endsWith(".json"))) {
      const file = this.path("records", name);
      const text = textOf(file);
      const record = parseStored(text, TreeRecord);
      if (record && name === `${record.id}.json`) result.records.push(record);
      else if (text !== undefined) result[isNewerFormat(text) ? "newer" : "damaged"].push(file);
    }
    return result;
  }

  records(): TreeRecord[] {
    return this.read().records;
  }

  record(id: string): TreeRecord | undefined {
    return parseStored(textOf(this.path("records", `${id}.json`)), TreeRecord);
  }

  /** Writes JSON by rename. On a full disk it may spend the reserve, so that clean-up can go on. */
  write(area: Area, name: string, value: unknown, mayUseReserve = false): void {
    const write = () => replaceFile(this.prepare().path(area, name), JSON.stringify(value));
    try {
      write();
    } catch (error) {
      if (!mayUseReserve || !/no space|quota/i.test(asFailure(error).message)) throw error;
      deleteTree(join(this.state, "reserve"));
      write();
    }
  }

  refillReserve(): void {
    const reserve = join(this.state, "reserve");
    if (infoOf(reserve)?.size !== RESERVE_BYTES) {
      Deno.writeFileSync(reserve, new Uint8Array(RESERVE_BYTES));
    }
  }
}

export function isNewerFormat(text: string | undefined): boolean {
  return (parseStored(text, z.object({ format: z.number() }))?.format ?? 0) > FORMAT;
}

/** The current root's store comes first. */
export function storesOf({ current, known }: Roots): [Store, ...Store[]] {
  return [
    new Store(current),
    ...known.filter((root) => root !== current).map((root) => new Store(root)),
  ];
}

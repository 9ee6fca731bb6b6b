import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, join } from "@std/path";
import * as v from "valibot";
import { asFailure, Failure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { parseStored } from "../files/json.ts";
import { entriesOf, exists, infoOf, namesIn, realPath, textOf, upwards } from "../files/read.ts";
import { replaceFile } from "../files/write.ts";
import { isSamePath, platform } from "../platform.ts";
import type { Origin } from "../project/locate.ts";
import type { Roots } from "../project/roots.ts";
import { fromFormat1 } from "./migrate.ts";
import { folderNameOf } from "./names.ts";
import { FORMAT, PLACED, TreeRecord } from "./record.ts";

const TREES = ["spares", "trash", "archive"] as const;
const FOR_EACH_TREE = ["records", "manifests", "extras", "applied"] as const;
const AREAS = [
  ...TREES,
  ...FOR_EACH_TREE,
  "approvals",
  "cache",
  "demand",
  "saved",
  "jobs",
  "locks",
  "scratch",
] as const;
export type Area = typeof AREAS[number];

/** Background processes share this lock, and `gc` takes it alone. */
export const BACKGROUND_LOCK = "background";

/** In a folder of saved files, while the apply is under way. */
export const JOURNAL_FILE = "journal.json";

const Versioned = v.looseObject({ format: v.number() });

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

  /** A file of an older format is migrated. One that is missing, damaged or newer gives undefined. */
  read<T>(area: Area, name: string, schema: v.GenericSchema<unknown, T>): T | undefined {
    const file = parseStored(textOf(this.path(area, name)), Versioned);
    if (!file || file.format > FORMAT) return undefined;
    const result = v.safeParse(schema, file.format === FORMAT ? file : fromFormat1(file));
    return result.success ? result.output : undefined;
  }

  isNewer(area: Area, name: string): boolean {
    return (parseStored(textOf(this.path(area, name)), Versioned)?.format ?? 0) > FORMAT;
  }

  record(id: string): TreeRecord | undefined {
    const record = this.read("records", `${id}.json`, TreeRecord);
    return record?.id === id ? record : undefined;
  }

  records(): TreeRecord[] {
    return this.#ids().flatMap((id) => this.record(id) ?? []);
  }

  /** The records that this version cannot read. */
  unreadable(): { file: string; isNewer: boolean }[] {
    return this.#ids().filter((id) => !this.record(id)).map((id) => `${id}.json`)
      .map((name) => ({ file: this.path("records", name), isNewer: this.isNewer("records", name) }))
      .filter(({ file }) => exists(file));
  }

  #ids(): string[] {
    if (!this.exists) return [];
    this.#checkPrivate();
    return namesIn(this.path("records")).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []);
  }

  /** Writes JSON by rename. On a full disk it may spend the reserve, so that clean-up can go on. */
  write(area: Area, name: string, value: object, mayUseReserve = false): void {
    const write = () =>
      replaceFile(this.prepare().path(area, name), JSON.stringify({ format: FORMAT, ...value }));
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

/** The current root's store comes first. */
export function storesOf({ current, known }: Roots): [Store, ...Store[]] {
  return [
    new Store(current),
    ...known.filter((root) => root !== current).map((root) => new Store(root)),
  ];
}

/** Inside one of wthook's trees, the project is the one that the tree was made from. */
export function recordedOrigin(
  path: string,
  isAllowed: (root: string) => boolean,
): Origin | undefined {
  for (const folder of upwards(realPath(path))) {
    const store = new Store(dirname(dirname(folder)));
    if (!store.exists || !isAllowed(store.root)) continue;
    const record = store.records()
      .find((record) =>
        PLACED.some((state) => state === record.state) && isSamePath(store.placeOf(record), folder)
      );
    if (record && "slot" in record) {
      return { project: record.project, caller: folder, untrusted: record.untrusted };
    }
  }
  return undefined;
}

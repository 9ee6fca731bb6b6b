import { ensureDirSync } from "@std/fs/ensure-dir";
import { join } from "@std/path";
import * as z from "zod/mini";
import { asFailure, Failure, isWriteProtected } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { parseStored } from "../files/json.ts";
import { entriesOf, exists, infoOf, modifiedAt, namesIn, textOf } from "../files/read.ts";
import { ignoreAllIn, replaceFile } from "../files/write.ts";
import { platform, troubleOf } from "../platform.ts";
import type { Roots } from "../project/roots.ts";
import { MINUTE, randomId } from "../text.ts";
import { treesFolderOf } from "../vcs/include_list.ts";
import { migrated } from "./migrate.ts";
import { folderNameOf } from "./names.ts";
import { FORMAT, TreeRecord } from "./record.ts";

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

/** Beside it, once the apply can be taken back. */
export const UNDO_FILE = "undo.json";

const Versioned = z.looseObject({ format: z.number() });

const RESERVE_BYTES = 64 * 1024;
const SWEEP_INTERVAL_MS = 10 * MINUTE;

/** One root, with wthook's own files in it. */
export class Store {
  readonly state: string;
  #prepared = false;

  /** Where locks and scratch folders go while the store itself is read-only. */
  #standIn?: string;

  constructor(readonly root: string) {
    this.state = join(root, ".wthook");
  }

  get exists(): boolean {
    return exists(this.state);
  }

  path(area: Area, name = ""): string {
    const isPassing = area === "locks" || area === "scratch";
    return join((isPassing && this.#standIn) || this.state, area, name);
  }

  /** Where a tree is while it is active. */
  placeOf(record: Pick<TreeRecord, "project" | "projectFolder" | "name" | "inCheckout">): string {
    const folder = record.inCheckout
      ? treesFolderOf(record.project)
      : join(this.root, record.projectFolder);
    return join(folder, folderNameOf(record.name));
  }

  /** As it is inside Claude Code's sandbox. */
  get isReadOnly(): boolean {
    const probe = join(this.state, "scratch", randomId());
    try {
      Deno.mkdirSync(probe);
      deleteTree(probe);
      return false;
    } catch (error) {
      return isWriteProtected(error);
    }
  }

  /** Lets the commands that only read work on a read-only store. */
  useStandIn(folder: string): void {
    this.#standIn = folder;
    this.#prepared = true;
    for (const area of ["locks", "scratch"] as const) {
      Deno.mkdirSync(this.path(area), { recursive: true, mode: 0o700 });
    }
  }

  /** Makes the store if need be, and refuses one that somebody else could have filled. */
  prepare(): this {
    if (this.#prepared) return this;
    if (!this.exists) Deno.mkdirSync(this.state, { recursive: true, mode: 0o700 });
    this.#checkPrivate();
    // The root may lie in a checkout, such as a home folder that is kept in git.
    ignoreAllIn(this.root);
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
  read<T>(area: Area, name: string, schema: z.ZodMiniType<T>): T | undefined {
    const file = parseStored(textOf(this.path(area, name)), Versioned);
    if (!file || file.format > FORMAT) return undefined;
    const result = z.safeParse(schema, migrated(file));
    return result.success ? result.data : undefined;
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
      if (!mayUseReserve || !troubleOf(asFailure(error).message).includes("full")) throw error;
      deleteTree(join(this.state, "reserve"));
      write();
    }
  }

  /** Whether clean-up has jobs waiting, or has not run for a while. */
  isSweepDue(): boolean {
    const reserve = join(this.state, "reserve");
    if (!exists(reserve) && this.#ids().length <= 1) this.noteSweep();
    return namesIn(this.path("jobs")).length > 0 ||
      Date.now() - modifiedAt(reserve) > SWEEP_INTERVAL_MS;
  }

  /** Refills the reserve, whose time also says when clean-up last ran. */
  noteSweep(): void {
    try {
      Deno.writeFileSync(join(this.state, "reserve"), new Uint8Array(RESERVE_BYTES));
    } catch {
      // On a full disk, the next sweep tries again.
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

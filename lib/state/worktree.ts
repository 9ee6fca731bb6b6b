import { ensureDirSync } from "@std/fs/ensure-dir";
import { join } from "@std/path";
import * as z from "zod/mini";
import { holding, type Lock, lock } from "../files/lock.ts";
import { at } from "../files/paths.ts";
import { exists, isFolder, realPath } from "../files/read.ts";
import { mayWrite } from "../files/write.ts";
import { isSamePath } from "../platform_paths.ts";
import { randomId } from "../text.ts";
import { STORAGE_IN_ENTRY, type Vcs } from "../vcs/backend.ts";
import { hasMetadata } from "../vcs/metadata.ts";
import type { Project, Tree } from "../vcs/tree.ts";
import { type Context, scratchIn, vcsOf } from "./context.ts";
import { isSweptByClient, newTreeId, projectFolderOf } from "./names.ts";
import {
  PLACED,
  type Placement,
  type RecordIn,
  type State,
  TreeRecord,
  UNFINISHED,
} from "./record.ts";
import { type Area, Store } from "./store.ts";

/** A tree and its record. Change either only while holding the tree's lock. */
export class Worktree<out S extends State = State> {
  constructor(readonly context: Context, readonly store: Store, public record: RecordIn<S>) {}

  /** One that exists only in memory until it is saved. */
  static async blank(
    context: Context,
    project: Project,
    id = newTreeId(),
    placement: Placement = {},
  ): Promise<Worktree<"building">> {
    return new Worktree(context, context.stores[0], {
      id,
      project,
      projectFolder: await projectFolderOf(project.path),
      ...placement,
      name: "",
      createdAt: Date.now(),
      notes: [],
      backend: {},
      state: "building",
    });
  }

  static all(context: Context, project?: Project): Worktree[] {
    return context.stores
      .flatMap((store) => store.records().map((record) => new Worktree(context, store, record)))
      .filter(({ record }) => !project || isSamePath(record.project.path, project.path))
      .sort((a, b) => a.record.createdAt - b.record.createdAt);
  }

  is<T extends State>(...states: readonly T[]): this is Worktree<T> {
    return (states as readonly State[]).includes(this.record.state);
  }

  get vcs(): Vcs {
    return vcsOf(this.context, this.record.project, this.store);
  }

  /** Where it is while active. */
  get place(): string {
    return this.store.placeOf(this.record);
  }

  /** Where it is built. */
  get stage(): string {
    return this.#stored("spares");
  }

  get trash(): string {
    return at(this.trashHolder, this.record.trashFolder ?? "");
  }

  get trashHolder(): string {
    return this.#stored("trash");
  }

  /** Its folder in an area from which one rename leads to its place. */
  #stored(area: Area): string {
    const { id, storedInRepository } = this.record;
    if (!storedInRepository) return this.store.path(area, id);
    const [entry] = this.vcs.entriesOf!(this.record);
    return join(entry!, STORAGE_IN_ENTRY, area, id);
  }

  /** A new empty folder on the tree's own filesystem, deleted when the command ends. */
  scratch(): string {
    if (!this.record.storedInRepository) return scratchIn(this.context, this.store);
    const folder = join(this.#stored("scratch"), randomId());
    ensureDirSync(folder);
    this.context.scratches.push(folder);
    return folder;
  }

  get archive(): string {
    return this.store.path("archive", this.record.id);
  }

  /** Where a spare keeps its copies of outputs, until the keys of the new tree are known. */
  get readyOutputs(): string {
    return at(this.#stored("extras"), "outputs");
  }

  get outputs(): string[] {
    return "outputs" in this.record && this.record.outputs as string[] || [];
  }

  get exposedOutputs(): string[] {
    return "exposedOutputs" in this.record && this.record.exposedOutputs as string[] || [];
  }

  get hasVanished(): boolean {
    return "vanished" in this.record && this.record.vanished === true;
  }

  /** False if it was made after this run began, and so has an entry that the run may not write. */
  get isGranted(): boolean {
    const entries = this.vcs.entriesOf?.(this.record) ?? [];
    return entries.every(mayWrite) && (!this.is(...PLACED) || mayWrite(this.place));
  }

  /** Its project was moved with the tree in it, or lies on a disk that is not there just now. */
  get isAway(): boolean {
    const { inCheckout, project } = this.record;
    return inCheckout === true && !exists(project.repository!) && !this.location;
  }

  /** Whether the folder at its place is this tree: not a link, and not someone else's checkout. */
  get isInPlace(): boolean {
    const { record, place }: Worktree = this;
    if (
      !PLACED.some((state) => state === record.state) || exists(this.stage) || exists(this.trash)
    ) return false;
    if (!isFolder(place) || !isSamePath(realPath(place), place)) return false;
    const isBare = !hasMetadata(place);
    // An unfinished tree is deleted unchecked, so a bare folder must never pass for one.
    if (record.state === "creating" && (isBare || !record.movingIntoPlace)) return false;
    return isBare || this.vcs.idAt(place) === record.id;
  }

  /** Where its files are now, if anywhere. */
  get location(): string | undefined {
    return [this.trash, this.stage].find(isFolder) ?? (this.isInPlace ? this.place : undefined);
  }

  /** The tree as a backend sees it. */
  at(path: string): Tree {
    const { id, name, project, base, backend: state } = this.record;
    const remember = (changes: object) => Object.assign(state, changes) && this.update({});
    const keepSet = (key: string, former?: string) => {
      this.record.sets = [
        key,
        ...this.record.sets?.filter((other) => other !== former && other !== key) ?? [],
      ];
      this.update({});
    };
    const extras = this.store.path("extras", id);
    return {
      id,
      name,
      project,
      base,
      path,
      extras,
      outputs: this.outputs,
      needsLock: this.record.inCheckout && isSweptByClient(name),
      state,
      remember,
      keepSet,
    };
  }

  update(changes: Partial<RecordIn<S>>): void {
    const record = Object.assign({}, this.record, changes);
    // Parsing drops the fields of an earlier state.
    const stored = z.parse(TreeRecord, record);
    this.store.write("records", `${stored.id}.json`, stored, !this.is(...UNFINISHED));
    this.record = record;
  }

  /** Saves the tree in its next state. This object is out of date from then on. */
  become<R extends TreeRecord>(record: R): Worktree<R["state"]> {
    const next = new Worktree<State>(this.context, this.store, z.parse(TreeRecord, record));
    next.update({});
    return next as Worktree<R["state"]>;
  }

  /** As it is recorded now. */
  reread(context = this.context): Worktree | undefined {
    const record = this.store.record(this.record.id);
    return record && new Worktree(context, this.store, record);
  }

  get lockFile(): string {
    return this.store.prepare().path("locks", this.record.id);
  }

  /** Runs `action` under the tree's lock with its record read anew, unless the record is gone. */
  async locked<T>(
    action: (current: Worktree) => T,
    held?: Lock,
  ) {
    return await holding(held ?? await lock(this.lockFile, this.context.system), () => {
      const current = this.reread();
      return current && action(current);
    });
  }
}

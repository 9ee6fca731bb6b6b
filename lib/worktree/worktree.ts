import { FORMAT } from "../files/json.ts";
import { holding, lock, lockIfFree } from "../files/lock.ts";
import { exists, isFolder, realPath } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import { randomId } from "../text.ts";
import type { Project, Repository, Tree } from "../vcs/backend.ts";
import { hasMetadata } from "../vcs/marker.ts";
import { type Context, repositoryOf } from "./context.ts";
import { isUnfinished, PLACED, type State, type TreeRecord } from "./record.ts";
import type { Store } from "./store.ts";

/** A tree and its record. Change either only while holding the tree's lock. */
export class Worktree {
  #repository?: Repository;

  constructor(readonly context: Context, readonly store: Store, public record: TreeRecord) {}

  /** One that exists only in memory until it is saved. */
  static blank(context: Context, project: Project, projectFolder: string, state: State): Worktree {
    const now = Date.now();
    return new Worktree(context, context.stores[0], {
      format: FORMAT,
      id: `wt${randomId()}`,
      state,
      project,
      projectFolder,
      name: "",
      createdAt: now,
      usedAt: now,
      notes: [],
      sessions: [],
      clients: [],
    });
  }

  static all(context: Context, project?: Project): Worktree[] {
    return context.stores
      .flatMap((store) => store.records().map((record) => new Worktree(context, store, record)))
      .filter(({ record }) => !project || isSamePath(record.project.path, project.path))
      .sort((a, b) => a.record.createdAt - b.record.createdAt);
  }

  get repository(): Repository {
    return this.#repository ??= repositoryOf(this.context, this.store, this.record.project);
  }

  /** Where it is while active. */
  get place(): string {
    return this.store.placeOf(this.record);
  }

  /** Where it is built. */
  get stage(): string {
    return this.store.path("spares", this.record.id);
  }

  get trash(): string {
    return this.store.path("trash", this.record.id);
  }

  get archive(): string {
    return this.store.path("archive", this.record.id);
  }

  /** Whether the folder at its place is this tree: not a link, and not someone else's checkout. */
  get isInPlace(): boolean {
    const { state, landing } = this.record;
    if (!PLACED.includes(state)) return false;
    // An unfinished tree is deleted unchecked, so a bare folder must never pass for one.
    if (state === "creating" && !(landing && hasMetadata(this.at(this.place)))) return false;
    return !exists(this.stage) && !exists(this.trash) && isFolder(this.place) &&
      isSamePath(realPath(this.place), this.place) && this.repository.owns(this.at(this.place));
  }

  /** Where its files are now, if anywhere. */
  get location(): string | undefined {
    return [this.trash, this.stage].find(isFolder) ?? (this.isInPlace ? this.place : undefined);
  }

  /** The tree as a backend sees it. */
  at(path: string): Tree {
    const { id, name, base, branch, inherited } = this.record;
    return { id, name, base, branch, inherited, path, extras: this.store.path("extras", id) };
  }

  save(changes: Partial<TreeRecord>): void {
    const record = { ...this.record, ...changes };
    this.store.write("records", `${record.id}.json`, record, !isUnfinished(record));
    this.record = record;
  }

  get lockFile(): string {
    return this.store.prepare().path("locks", this.record.id);
  }

  /** Runs `action` under the tree's lock with its record read anew, unless the record is gone. */
  async locked<T>(action: () => T | Promise<T>): Promise<T | undefined> {
    return await holding(
      await lock(this.lockFile, this.context.system),
      () => this.#ifRecorded(action),
    );
  }

  /** Like `locked`, but gives "busy" rather than wait for another process. */
  async lockedIfFree<T>(action: () => T | Promise<T>): Promise<T | "busy" | undefined> {
    const held = await lockIfFree(this.lockFile);
    return held ? await holding(held, () => this.#ifRecorded(action)) : "busy";
  }

  #ifRecorded<T>(action: () => T): T | undefined {
    const record = this.store.record(this.record.id);
    if (!record) return undefined;
    this.record = record;
    return action();
  }
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { Failure } from "../errors.ts";
import { copyVersion } from "../files/copy.ts";
import { deleteTree } from "../files/delete.ts";
import { at } from "../files/paths.ts";
import { rename } from "../files/patience.ts";
import { exists, fingerprint, namesIn } from "../files/read.ts";
import { absent, hasContent, knownVersion, sameVersion, type Version } from "../files/version.ts";
import { draftOf } from "../files/write.ts";
import { Merger } from "../merge/versions.ts";
import {
  readSent,
  sentFileOf,
  type StoredEntry,
  StoredSent,
  StoredVersion,
  targetKey,
} from "../state/sent.ts";
import { Store } from "../state/store.ts";
import { Worktree } from "../state/worktree.ts";
import type { System } from "../system.ts";
import { digest } from "../text.ts";

/** What last went across for one path: the user's draft at the start, or the last apply. */
export interface SentFile {
  /** The name that the base has, if the file was renamed. */
  from?: string;
  /** The base at that time. */
  base: Version;
  sent: Version;
  /** How things stood before the target got it, which tells a plain revert from a later change. */
  since?: { position: string; target: string; sent: Version };
}

export type SentFiles = Map<string, SentFile>;

/** The one memory of what went between a tree and its checkouts. */
export class Sent {
  readonly draft: SentFiles;
  readonly #targets: Map<string, SentFiles>;

  private constructor(private readonly worktree: Worktree, readonly asStored: StoredSent) {
    this.draft = this.#loaded(asStored.draft);
    this.#targets = new Map(
      Object.entries(asStored.targets).map(([key, entries]) => [key, this.#loaded(entries)]),
    );
  }

  static async of(worktree: Worktree): Promise<Sent> {
    return new Sent(worktree, await readSent(worktree.store, worktree.record));
  }

  /** What was applied to each target, and last the draft. */
  get all(): SentFiles[] {
    return [...this.#targets.values(), this.draft];
  }

  /** All that this checkout is taken to have got. */
  to(checkout: string): SentFiles {
    return new Map([
      ...this.draft,
      ...this.#targets.get(targetKey(this.worktree.record, checkout)) ?? [],
    ]);
  }

  noteApplied(checkout: string, files: SentFiles): void {
    const key = targetKey(this.worktree.record, checkout);
    this.#targets.set(key, new Map([...this.#targets.get(key) ?? [], ...files]));
  }

  /** Copies the versions into the store. Nothing is remembered until the result goes to `rememberSent`. */
  async keep(): Promise<StoredSent> {
    ensureDirSync(this.worktree.store.path("applied", this.worktree.record.id));
    const targets: StoredSent["targets"] = {};
    for (const [key, files] of this.#targets) targets[key] = await this.#kept(files);
    return { draft: await this.#kept(this.draft), targets };
  }

  #loaded(entries: StoredEntry[]): SentFiles {
    const load = ({ fingerprint, file, properties }: StoredVersion) => ({
      ...knownVersion(fingerprint, at(this.worktree.store.state, file)),
      properties,
    });
    return new Map(entries.map(({ path, from, base, sent, since }) => [
      path,
      {
        from,
        base: load(base),
        sent: load(sent),
        since: since && { ...since, sent: load(since.sent) },
      },
    ]));
  }

  async #kept(files: SentFiles): Promise<StoredEntry[]> {
    const entries: StoredEntry[] = [];
    for (const [path, { from, base, sent, since }] of files) {
      entries.push({
        path,
        from,
        base: await this.#keptVersion(path, base),
        sent: await this.#keptVersion(path, sent),
        since: since && { ...since, sent: await this.#keptVersion(path, since.sent) },
      });
    }
    return entries;
  }

  async #keptVersion(path: string, version: Version): Promise<StoredVersion> {
    const { context, store, record } = this.worktree;
    const { fingerprint, properties } = version;
    if (!hasContent(version)) return { fingerprint, file: "", properties };
    const name = version.kind === "link"
      ? await digest(fingerprint)
      : fingerprint.replace(":", "-");
    const file = `applied/${record.id}/${name}`;
    const copy = at(store.state, file);
    if (!exists(copy)) {
      deleteTree(draftOf(copy));
      await copyUnchanged(context.system, path, version, draftOf(copy));
      rename(draftOf(copy), copy);
    }
    return { fingerprint, file, properties };
  }
}

/** Copies a version of a file that someone may be editing. */
export async function copyUnchanged(
  system: System,
  path: string,
  version: Version,
  to: string,
): Promise<void> {
  await copyVersion(system, version, to);
  if (await fingerprint(to) === version.fingerprint) return;
  throw new Failure(`${path} was edited just now, so nothing was changed`, "retry");
}

export function rememberSent(store: Store, id: string, sent: StoredSent): void {
  ensureDirSync(store.path("applied", id));
  store.write("applied", sentFileOf(id), sent);
}

/** Deletes the copies that none of these needs. */
export function pruneSent(store: Store, id: string, needed: StoredSent[]): void {
  const entries = needed.flatMap(({ draft, targets }) => [draft, ...Object.values(targets)].flat());
  const files = new Set(
    entries.flatMap(({ base, sent, since }) => [base.file, sent.file, since?.sent.file]),
  );
  for (const name of namesIn(store.path("applied", id))) {
    const isUnused = !name.endsWith(".json") && !files.has(`applied/${id}/${name}`);
    if (isUnused) deleteTree(store.path("applied", `${id}/${name}`));
  }
}

/** The file as it would have been sent from this base. `origin` is the name that the base has now. */
export async function onBase(
  merger: Merger,
  path: string,
  file: SentFile,
  base: Version,
  origin: string,
): Promise<SentFile> {
  const formerBase = (file.from ?? path) === origin ? file.base : absent(file.base);
  const moved = (version: Version) =>
    sameVersion(formerBase, base) ? version : merger.rebased(formerBase, base, version);
  return {
    from: origin === path ? undefined : origin,
    base,
    sent: await moved(file.sent),
    since: file.since && { ...file.since, sent: await moved(file.since.sent) },
  };
}

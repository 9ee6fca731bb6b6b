// An update saves the work that is in its way, has the backend move, and puts the work back.
// Its journal holds that work as it was and as it is to be, so it can be finished or undone.
import { ensureDirSync } from "@std/fs/ensure-dir";
import * as z from "zod/mini";
import { deleteTree } from "../../files/delete.ts";
import { at, foldersOf } from "../../files/paths.ts";
import { hasContent, knownVersion, type Version } from "../../files/version.ts";
import { StoredBase } from "../../state/record.ts";
import { StoredProperties, StoredSent } from "../../state/sent.ts";
import { Worktree } from "../../state/worktree.ts";
import type { Base } from "../../vcs/tree.ts";
import type { Move } from "../../vcs/trees.ts";
import type { Work } from "../../work/find.ts";
import { copyUnchanged } from "../../work/sent.ts";
import type { Target } from "../journal.ts";
import type { UpdatePlan } from "./plan.ts";

const paths = z.array(z.string());
const renames = z.array(z.object({ from: z.string(), to: z.string() }));
const Saved = z.object({ fingerprint: z.string(), properties: z.optional(StoredProperties) });
const Files = z.array(z.tuple([z.string(), Saved]));

const UpdateJournal = z.object({
  base: StoredBase,
  destination: z.unknown(),
  paths,
  /** Each is also a folder beside the journal. */
  before: Files,
  after: Files,
  bases: Files,
  renames: z.object({ before: renames, after: renames }),
  copies: z.array(
    z.object({ from: z.optional(z.string()), to: z.string(), origin: z.optional(z.string()) }),
  ),
  /** Of the saved paths: those that were versioned, that the agent had stopped versioning, and that hold nothing pending. */
  versioned: paths,
  released: paths,
  merged: paths,
  conflicts: paths,
  /** The edits of the set-up commands that nobody has touched. */
  setUp: paths,
  /** How the tree stood, to tell whether the backend has changed anything. */
  position: z.string(),
  pending: paths,
  sent: StoredSent,
});
export type UpdateJournal = z.infer<typeof UpdateJournal>;

type Side = "before" | "after" | "bases";

const journalName = ({ record }: Worktree) => `${record.id}/update/journal.json`;

export const updateFolderOf = ({ store, record }: Worktree): string =>
  store.path("extras", `${record.id}/update`);

export function readUpdateJournal(worktree: Worktree): UpdateJournal | undefined {
  return worktree.store.read("extras", journalName(worktree), UpdateJournal);
}

export function savedVersions(
  worktree: Worktree,
  journal: UpdateJournal,
  side: Side,
): Map<string, Version> {
  const folder = at(updateFolderOf(worktree), side);
  return new Map(
    journal[side].map((
      [path, { fingerprint, properties }],
    ) => [path, { ...knownVersion(fingerprint, at(folder, path)), properties }]),
  );
}

export async function positionOf({ record }: Worktree, { delivery }: Target): Promise<string> {
  return JSON.stringify([await delivery.position(), record.backend]);
}

/** Saves all that the update needs. The tree itself is not touched. */
export async function writeUpdateJournal(
  work: Work,
  target: Target,
  base: Base,
  move: Move,
  plan: UpdatePlan,
): Promise<UpdateJournal> {
  const { worktree, status, manifest, origins } = work;
  const folder = updateFolderOf(worktree);

  async function save(side: Side, versions: [string, Version][]) {
    ensureDirSync(at(folder, side));
    const present = versions.filter(([, { kind }]) => kind !== "absent");
    for (const holder of foldersOf(present.map(([path]) => path))) {
      ensureDirSync(at(folder, `${side}/${holder}`));
    }
    for (const [path, version] of present) {
      const copy = at(at(folder, side), path);
      if (version.kind === "folder") ensureDirSync(copy);
      else await copyUnchanged(worktree.context.system, path, version, copy);
    }
    return versions.map((
      [path, { fingerprint, properties }],
    ): UpdateJournal[Side][number] => [path, { fingerprint, properties }]);
  }

  const files = [...plan.files.values()];
  const { versioned } = await target.delivery.status([...plan.files.keys()]);
  const scheduled = new Set(status.scheduled);
  const setUp: string[] = [];
  for (const path of status.edited) if (await manifest.isUntouched(path)) setUp.push(path);
  deleteTree(folder);
  try {
    const journal: UpdateJournal = {
      base,
      destination: move.destination,
      paths: [...new Set([...move.paths, ...plan.files.keys()])],
      before: await save("before", files.map(({ path, before }) => [path, before])),
      after: await save("after", files.map(({ path, after }) => [path, after])),
      bases: await save("bases", [...plan.bases]),
      renames: plan.renames,
      copies: plan.copies.filter(({ to }) => plan.files.has(to)),
      versioned: [...versioned],
      released: files.filter(({ path, before }) =>
        hasContent(before) && scheduled.has(path) && !versioned.has(path)
      ).map(({ path }) => path),
      merged: [...plan.merged.keys()],
      conflicts: plan.conflicts,
      setUp,
      position: await positionOf(worktree, target),
      pending: [...status.edited, ...status.scheduled],
      sent: await origins.sent.keep(),
    };
    worktree.store.write("extras", journalName(worktree), journal);
    return journal;
  } catch (error) {
    deleteTree(folder);
    throw error;
  }
}

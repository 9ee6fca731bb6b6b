import { ancestorsOf, topsOf } from "../files/paths.ts";
import { type Version, versionAt, versionReader } from "../files/version.ts";
import { Merger } from "../merge/versions.ts";
import { once } from "../process.ts";
import { vcsOf } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import type { CheckoutStatus, Snapshot } from "../vcs/delivery.ts";
import type { Project } from "../vcs/tree.ts";
import { mergersFor } from "./read_changes.ts";
import type { SentFiles } from "./sent.ts";

/** The target of a merge, as far as some paths concern it. Rare questions are asked late. */
export interface Checkout extends CheckoutStatus {
  folder: string;
  /** What it has got from the tree so far. */
  sent: SentFiles;
  read: typeof versionAt;
  /** Its own version of a path, with the properties. */
  versionOf(path: string): Promise<Version>;
  position(): Promise<string>;
  committed(): Promise<Snapshot>;
  ignoredBelow(folders: string[]): Promise<string[]>;
  mergerFor(path: string): Merger;
}

export async function openCheckout(
  worktree: Worktree,
  project: Project,
  changed: string[],
  sent: SentFiles = new Map(),
): Promise<Checkout> {
  const vcs = vcsOf(worktree.context, project, worktree.store);
  const delivery = await vcs.delivery();
  const folder = project.checkout;
  const files = [...changed, ...sent.keys()];
  const paths = [...new Set([...files, ...files.flatMap(ancestorsOf)])];
  const status = await delivery.status(paths);
  const properties = await delivery.properties?.([...status.versioned]);
  const read = versionReader(paths);
  return {
    ...status,
    folder,
    sent,
    read,
    async versionOf(path) {
      const version = await read(folder, path);
      const hasProperties = properties && version.kind !== "absent" && status.versioned.has(path);
      return hasProperties ? { ...version, properties: properties.get(path) ?? {} } : version;
    },
    position: once(() => delivery.position()),
    committed: once(() => delivery.committed([...status.pending])),
    ignoredBelow: async (folders) =>
      (await (await vcs.status()).unversioned(topsOf(folders))).ignored,
    mergerFor: mergersFor(worktree, delivery, paths),
  };
}

import { ancestorsOf, topsOf } from "../files/paths.ts";
import { type Version, versionAt, versionReader } from "../files/version.ts";
import { VERBATIM } from "../merge/lines.ts";
import type { Merger } from "../merge/merger.ts";
import type { Properties } from "../merge/properties.ts";
import { versionMerger } from "../merge/versions.ts";
import { once } from "../process.ts";
import { scratchIn, vcsOf } from "../state/context.ts";
import { NAMED } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/backend.ts";
import type { CheckoutStatus, History, Snapshot } from "../vcs/delivery.ts";
import { Rounds } from "./rounds.ts";

/** The user's checkout, as far as some paths of a tree concern it. Rare questions are asked late. */
export interface Checkout extends CheckoutStatus {
  folder: string;
  /** What the tree has applied so far. */
  rounds: Rounds;
  properties?: Map<string, Properties>;
  read: typeof versionAt;
  committed(): Promise<Snapshot>;
  history: History;
  ignoredBelow(folders: string[]): Promise<string[]>;
  mergerFor(path: string): Merger<Version>;
}

export async function openCheckout(
  worktree: Worktree,
  project: Project,
  own: string[],
  rounds = Rounds.applied(worktree),
) {
  const { context, store } = worktree;
  const files = [...own, ...rounds.paths];
  const vcs = vcsOf(context, project, store);
  const delivery = await vcs.delivery();
  const folder = project.checkout;
  const paths = [...new Set([...files, ...files.flatMap(ancestorsOf)])];
  const status = await delivery.status(paths);
  const versioned = paths.filter((path) => status.versioned.has(path));
  const conversions = once(() => delivery.conversions(paths.filter(Boolean)));
  const checkout: Checkout = {
    ...status,
    folder,
    rounds,
    properties: await delivery.properties?.(versioned),
    read: versionReader(paths),
    committed: once(() => delivery.committed([...status.pending])),
    // What was committed and removed again before an update must stay removed too.
    history: delivery.historySince({
      ...worktree.at(worktree.place),
      ...worktree.is(...NAMED) && worktree.record.appliedFrom,
    }, paths),
    ignoredBelow: async (folders) =>
      (await (await vcs.status()).unversioned(topsOf(folders))).ignored,
    mergerFor: (path) =>
      versionMerger(
        () => scratchIn(context, store),
        async () => (await conversions()).get(path) ?? VERBATIM,
      ),
  };
  return checkout;
}

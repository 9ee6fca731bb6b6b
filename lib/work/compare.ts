import { at } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import { absent, hasContent, linesOf, type Version } from "../files/version.ts";
import { mergeAgain, type MergedAgain, type Ours } from "../merge/again.ts";
import { markersIn } from "../merge/lines.ts";
import type { Merged } from "../merge/merger.ts";
import { type Properties, propertyMerger, sameProperties } from "../merge/properties.ts";
import { together } from "../process.ts";
import type { Snapshot } from "../vcs/delivery.ts";
import { type Change, type ChangeSet, pathsOf } from "./changes.ts";
import type { Checkout } from "./checkout.ts";

/** What merging one change into the checkout comes to. */
export interface Comparison {
  change: Change;
  /** Where the user has the file: at the change's path, or under an earlier name. */
  held: string;
  /** The name that its earlier rounds are kept under. */
  follows: string;
  ours: Version;
  ownProperties: Properties;
  merged: MergedAgain<Version>;
  mergedProperties: Merged<Properties> & { overrules?: boolean };
}

export interface Conflict {
  path: string;
  reason: string;
}

/** Changes that are to be merged into a checkout, and the folder that has their result. */
export type Incoming = Pick<
  ChangeSet,
  "worktree" | "root" | "changes" | "copies" | "leftBehind" | "isChosen"
>;

type Compared = Comparison | Conflict;

/** Merges each change, and each that was taken back, with what the checkout has. Writes nothing there. */
export async function compare(changeSet: Incoming, checkout: Checkout, except: string[] = []) {
  const [{ worktree, root, changes, leftBehind }, { folder, read, rounds }] = [changeSet, checkout];
  const [involved, newNames] = [new Set(pathsOf(changes)), rounds.newNames];

  const named = new Set([...involved, ...except, ...leftBehind.map(({ path }) => path)]);
  /** The paths that were applied earlier, and in which the worktree has no work any more. */
  const takenBack = new Set(
    rounds.paths.filter((path) => !named.has(path) && changeSet.isChosen?.(path) !== false),
  );

  /** Where the user has a renamed file: under its old name, or one that an earlier apply gave it. */
  async function formerOf(from: string): Promise<string | undefined> {
    for (const path of [from, ...newNames.get(from)?.filter((path) => !involved.has(path)) ?? []]) {
      if (hasContent(await read(folder, path))) return path;
    }
    return undefined;
  }

  /** The name under which a new file, or one that has its own name back, was applied before. */
  async function earlierName({ path, base, work }: Change): Promise<string | undefined> {
    if (takenBack.size === 0 || !hasContent(work) || (await read(folder, path)).kind !== "absent") {
      return undefined;
    }
    for (const name of takenBack) {
      const { from, work: applied } = rounds.last(name)!;
      const isSame = base.kind === "absent"
        ? applied === work.fingerprint
        : from === path && checkout.pending.has(name) && !checkout.pending.has(path);
      if (isSame && hasContent(await read(folder, name)) && !exists(at(root, name))) return name;
    }
  }

  async function compareOne(change: Change): Promise<Compared> {
    const { path, from } = change;
    if (from === undefined) {
      return await merge(checkout, change, await earlierName(change) ?? path);
    }
    const [former, isTaken] = [await formerOf(from), (await read(folder, path)).kind !== "absent"];
    if (former && isTaken) {
      return { path, reason: `renamed from ${former}, but your checkout has both` };
    }
    if (former || isTaken || rounds.last(path)?.from === from) {
      return await merge(checkout, change, former ?? path);
    }
    if (!rounds.last(from)) {
      return { path, reason: `renamed from ${from}, which is missing in your checkout` };
    }
    // An earlier apply took the old name away, so this is just a new file.
    const asNew = { ...change, base: absent(change.base), baseProperties: {} };
    return await merge(checkout, asNew, path);
  }

  const results: Compared[] = [];
  async function add(change: Change): Promise<void> {
    const result = await compareOne(change);
    results.push(result);
    for (const path of [change.path, "held" in result ? result.held : change.path]) {
      takenBack.delete(path);
    }
  }
  for (const change of changes) await add(change);
  const found = await (await worktree.vcs.delivery()).properties?.(
    [...takenBack],
    worktree.at(root),
  );
  // What is back comes first, as it may claim a name that is gone.
  for (const path of [...takenBack].sort((a, b) => +exists(at(root, b)) - +exists(at(root, a)))) {
    const [work, properties] = [await read(root, path), found?.get(path) ?? {}];
    if (takenBack.has(path)) {
      await add({ path, base: work, work, baseProperties: properties, workProperties: properties });
    }
  }
  return results;
}

async function merge(checkout: Checkout, change: Change, held: string): Promise<Compared> {
  const { path, from, base, work, baseProperties, workProperties } = change;
  const { read, rounds } = checkout;
  const follows = from !== undefined && rounds.last(path)?.from === from ? path : held;
  const ours = await read(checkout.folder, held);
  const markers = (version: Version) => markersIn(linesOf(version) ?? []);
  if (
    rounds.last(follows) && ours.fingerprint !== work.fingerprint && markers(ours) > markers(work)
  ) {
    return { path, reason: "it still has the conflict markers of an earlier apply" };
  }

  /** One side of the path, as the checkout has it and had it. */
  const userSide = <T>(
    now: T,
    valueIn: (snapshot: Snapshot, name: string) => T | Promise<T>,
  ): Ours<T> => ({
    now,
    async committed() {
      if (!checkout.pending.has(held)) return now;
      // A rename that is still pending has its committed version under the old name.
      const snapshot = await checkout.committed();
      const isThere = (await read(snapshot.folder, held)).kind !== "absent";
      return await valueIn(snapshot, isThere ? held : from ?? held);
    },
    async history() {
      const snapshots = await checkout.history(held);
      return snapshots && await together(snapshots.map((snapshot) => valueIn(snapshot, held)));
    },
  });

  const merged = await mergeAgain(
    checkout.mergerFor(held),
    change,
    userSide(ours, ({ folder }, name) => read(folder, name)),
    () => rounds.versions(follows, from ?? path),
  );
  // A deletion that is taken back brings the base's properties with it.
  const ownProperties = checkout.properties?.get(held) ??
    (ours.kind === "absent" && merged.value.kind !== "absent" ? baseProperties : {});
  const earlier = rounds.properties(follows);
  if (merged.value.kind === "absent") {
    const isKnown = [baseProperties, ...earlier.map(({ work }) => work)]
      .some((known) => sameProperties(ownProperties, known));
    if (
      !isKnown && checkout.versioned.has(held) && ours.kind !== "absent" && base.kind !== "absent"
    ) {
      return {
        path,
        reason: "deleted in the worktree, but its properties changed in your checkout",
      };
    }
    const isNews = !sameProperties(earlier.at(-1)?.work ?? baseProperties, workProperties);
    if (work.kind !== "absent" && isNews && !merged.conflict) {
      return { path, reason: "its properties changed, but it is missing in your checkout" };
    }
  }
  const mergedProperties = merged.value.kind === "absent" || work.kind === "absent"
    ? { value: ownProperties }
    : await mergeAgain(
      propertyMerger,
      { base: baseProperties, work: workProperties },
      userSide(ownProperties, ({ properties }, name) => properties?.get(name) ?? {}),
      () => Promise.resolve(ours.kind === "absent" ? [] : earlier),
    );
  return { change, held, follows, ours, ownProperties, merged, mergedProperties };
}

/** What has to be scheduled for a path whose content is right already. */
export function unscheduled({ versioned }: Checkout, { change, ours, merged }: Comparison) {
  const { path, base, work, from } = change;
  if (merged.conflict && merged.value === ours) return undefined;
  if (merged.value.kind === "absent") {
    return work.kind === "absent" && ours.kind === "absent" && versioned.has(path)
      ? "removed"
      : undefined;
  }
  const isNew = base.kind === "absent" || from !== undefined;
  return isNew && ours.kind === merged.value.kind && !versioned.has(path) ? "added" : undefined;
}

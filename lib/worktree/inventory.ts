import pLimit from "p-limit";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";
import { together } from "../process.ts";
import type { Project } from "../vcs/backend.ts";
import { asWorktree, type BuiltInTree, builtInTrees } from "./built_in.ts";
import type { Context } from "./context.ts";
import { Processes } from "./processes.ts";
import type { Work } from "./record.ts";
import { SPARE_LIFE_MS } from "./spares.ts";
import { CHECKS_AT_ONCE } from "./sweep.ts";
import { expiryOf } from "./trash.ts";
import { workIn } from "./work.ts";
import { Worktree } from "./worktree.ts";

/** A tree's state as the user sees it. */
export type Standing = "active" | "missing" | "trashed" | "spare" | "archived" | "built-in";

/** Undefined for a tree that is half made or half deleted. Asks no version-control program. */
export function standingOf(
  { record: { state, vanished }, place, trash }: Worktree,
): Standing | undefined {
  if (state === "spare" || state === "archived") return state;
  if (vanished || state === "building" || state === "creating" || state === "deleting") {
    return undefined;
  }
  if (exists(trash)) return "trashed";
  return state !== "trashed" && exists(place) ? "active" : "missing";
}

/** Where the user finds it. */
export function pathOf(worktree: Worktree): string {
  const { place, trash, stage, archive } = worktree;
  const paths: Partial<Record<Standing, string>> = {
    active: place,
    missing: place,
    trashed: trash,
    spare: stage,
    archived: archive,
  };
  return paths[standingOf(worktree)!] ?? place;
}

export interface Item {
  worktree: Worktree;
  standing: Standing;
  path: string;
  work?: Work;
  /** Undefined if that cannot be told. */
  inUse?: boolean;
  expiresAt?: number;
  /** The files that hold an expired tree's commits. */
  bundles: string[];
}

/** Lists the trees of `project`, or all, and the built-in ones of the project at hand. */
export async function inventory(
  context: Context,
  project?: Project,
  atHand = project,
): Promise<Item[]> {
  const [all, builtIn] = [Worktree.all(context, project), atHand ? builtInTrees(atHand) : []];
  // Looked at first, as the checks below start programs inside the trees.
  const processes = all.length + builtIn.length > 0
    ? await Processes.now(context).catch(() => undefined)
    : undefined;
  const limit = pLimit(CHECKS_AT_ONCE);
  const builtInItem = async (tree: BuiltInTree): Promise<Item[]> => {
    const [worktree, { path }] = [asWorktree(context, tree), tree];
    const inUse = processes && !!processes.useOf([], path);
    return [{
      worktree,
      standing: "built-in",
      path,
      bundles: [],
      inUse,
      work: await workIn(worktree, path),
    }];
  };
  return (await together([
    ...all.map((worktree) => limit(() => itemsFor(worktree, processes))),
    ...builtIn.map((tree) => limit(() => builtInItem(tree))),
  ])).flat();
}

async function itemsFor(worktree: Worktree, processes?: Processes): Promise<Item[]> {
  const { context, store, record, place, trash, archive } = worktree;
  const standing = standingOf(worktree);
  if (!standing) return [];
  const path = pathOf(worktree);
  const clients = standing === "active" ? record.clients : [];
  const bundles = namesIn(archive).map((name) => at(archive, name));
  const item: Item = {
    worktree,
    standing,
    path,
    bundles,
    inUse: processes && !!processes.useOf(clients, path),
  };
  if (standing === "active") item.work = await workIn(worktree, place);
  if (standing === "spare") item.expiresAt = record.createdAt + SPARE_LIFE_MS;
  if (standing === "trashed") {
    // Whether the checkout still has applied work can change at any time.
    item.work = record.work?.applied === false ? record.work : await workIn(worktree, trash);
    item.expiresAt = expiryOf(worktree, item.work);
  }
  // Listing takes no lock, so the tree may have moved on during the check.
  const now = store.record(record.id);
  if (now?.state === record.state) return [item];
  return now ? await itemsFor(new Worktree(context, store, now), processes) : [];
}

/** The newest tree of that name in the first of these standings that has one. */
export function findByName(
  context: Context,
  project: Project | undefined,
  name: string,
  standings: Standing[],
): Worktree | undefined {
  const named = Worktree.all(context, project).filter(({ record }) =>
    (record.formerName ?? record.name) === name || record.name === name
  );
  for (const standing of standings) {
    const found = named.filter((worktree) => standingOf(worktree) === standing)
      .sort((a, b) => (b.record.removedAt ?? 0) - (a.record.removedAt ?? 0));
    if (new Set(found.map(({ record }) => record.project.path)).size > 1) {
      throw new Failure(
        `several projects have a worktree named ${name}`,
        "run this inside the project",
      );
    }
    if (found[0]) return found[0];
  }
  return undefined;
}

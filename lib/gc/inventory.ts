import pLimit from "p-limit";
import { at } from "../files/paths.ts";
import { modifiedAt, namesIn } from "../files/read.ts";
import { SPARE_LIFE_MS, timeInTrash } from "../lifecycle/decide.ts";
import { together } from "../process.ts";
import { keepDays } from "../project/layers.ts";
import type { BuiltInTree } from "../state/built_in.ts";
import type { Context } from "../state/context.ts";
import { type ListedState, listedStateOf, pathOf } from "../state/lookup.ts";
import { Processes } from "../state/processes.ts";
import type { WorkSummary } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Base } from "../vcs/tree.ts";
import { summaryOf, trueBaseOf } from "../work/summary.ts";

export const CHECKS_AT_ONCE = Math.min(navigator.hardwareConcurrency * 2, 8);

export interface Item {
  worktree: Worktree;
  state: ListedState;
  path: string;
  base?: Base;
  work?: WorkSummary;
  /** Undefined if that cannot be told. */
  inUse?: boolean;
  expiresAt?: number;
  /** The files that hold an expired tree's commits. */
  bundles: string[];
}

export async function inventory(
  context: Context,
  worktrees: Worktree[],
  builtIn: BuiltInTree[],
): Promise<Item[]> {
  // Looked at first, as the checks below start programs inside the trees.
  const processes = await Processes.now(context).catch(() => undefined);
  const limit = pLimit(CHECKS_AT_ONCE);
  async function builtInItem({ name, path, project }: BuiltInTree): Promise<Item> {
    // It has no record, and is never saved.
    const worktree = await Worktree.blank(context, project, backendOf(project).idAt(path));
    Object.assign(worktree.record, {
      name,
      createdAt: modifiedAt(at(path, worktree.vcs.metadata)),
    });
    const inUse = processes && !!await processes.useOf(worktree.record, path);
    const work = await summaryOf(worktree, path);
    return { worktree, state: "built-in", path, bundles: [], inUse, work };
  }
  const items = await together([
    ...worktrees.map((worktree) => limit(() => itemsFor(worktree, processes))),
    ...builtIn.map((tree) => limit(() => builtInItem(tree))),
  ]);
  const order = ["active", "built-in", "missing", "trashed", "archived", "spare"];
  return items.flat().sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
}

async function itemsFor(worktree: Worktree, processes?: Processes): Promise<Item[]> {
  const { context, record, archive } = worktree;
  const state = listedStateOf(worktree);
  const path = pathOf(worktree);
  if (!state) return [];

  const bundles = namesIn(archive).map((name) => at(archive, name));
  const item: Item = {
    worktree,
    state,
    path,
    bundles,
    base: ["active", "trashed"].includes(state) ? await trueBaseOf(worktree, path) : record.base,
    inUse: processes && !!await processes.useOf(record, path),
  };
  if (state === "active") item.work = await summaryOf(worktree, path);
  if (state === "spare") item.expiresAt = record.createdAt + SPARE_LIFE_MS;
  if (state === "trashed" && "removedAt" in record) {
    // Whether the checkout still has applied work can change at any time.
    item.work = record.work?.applied === false ? record.work : await summaryOf(worktree, path);
    item.expiresAt = record.removedAt +
      timeInTrash(item.work, record.name, keepDays(context.machine));
  }
  // Listing takes no lock, so the tree may have moved on during the check.
  const now = worktree.reread();
  if (now?.record.state === record.state) return [item];
  return now ? await itemsFor(now, processes) : [];
}

import { exists, modifiedAt, namesIn } from "../files/read.ts";
import {
  type CostlyFacts,
  decide,
  type Facts,
  type Policy,
  type Verdict,
} from "../lifecycle/decide.ts";
import { sparesOf, sparesWanted } from "../lifecycle/pool.ts";
import { Processes } from "../state/processes.ts";
import { Worktree } from "../state/worktree.ts";
import { whyIndispensable } from "../work/indispensable.ts";
import { summaryOf } from "../work/summary.ts";

/** Gathers as many facts on a tree as its verdict takes. Returns both. */
export async function verdictOn(
  worktree: Worktree,
  policy: Policy,
  known: Partial<CostlyFacts> = {},
): Promise<[Verdict, Facts]> {
  const { context, record, location = "" } = worktree;
  const facts = { ...await plainFactsOf(worktree), ...known };
  while (true) {
    const decision = decide(facts, policy);
    if ("action" in decision) return [decision, facts];
    if (decision.needs === "work") {
      facts.work = await summaryOf(
        worktree,
        location,
        facts.state === "trashed" ? "before deletion" : undefined,
      );
    } else if (decision.needs === "indispensable") {
      facts.indispensable = await whyIndispensable(worktree) ?? false;
    } else {
      const processes = await Processes.now(context);
      const clients = record.state === "active" ? record.clients : [];
      const clientsHaveEnded = clients.every((client) => processes.isAlive(client) === false);
      facts.use = { reason: await processes.useOf(record, location), clientsHaveEnded };
    }
  }
}

async function plainFactsOf(worktree: Worktree): Promise<Facts> {
  const { context, store, record, vcs, place, stage, trash, archive } = worktree;
  const { name, project, createdAt } = record;
  const since = (...times: number[]) => Date.now() - Math.max(...times);
  if (record.state === "building" || record.state === "creating") return { state: "half made" };
  if (record.state === "deleting") return { state: "half deleted" };
  if (record.state === "archived") {
    return { state: "archived", bundlesIn: namesIn(archive).length > 0 ? archive : undefined };
  }
  if (record.state === "spare") {
    const isIntact = exists(project.path) && exists(stage);
    const newer = sparesOf(context, project).filter(({ record }) => record.createdAt > createdAt);
    const isWanted = isIntact && store === context.stores[0] &&
      newer.length < await sparesWanted(context, project);
    return { state: "spare", ageMs: since(createdAt), isIntact, isWanted };
  }
  if (worktree.isAway && !worktree.hasVanished) {
    return { state: "away", idleMs: since(record.usedAt) };
  }
  const { location } = worktree;
  if (!location || worktree.hasVanished) return { state: "vanished" };
  if (location === trash && "removedAt" in record) {
    const recordedWork = record.work ?? await summaryOf(worktree, trash, "before deletion");
    return { state: "trashed", name, ageMs: since(record.removedAt), recordedWork };
  }
  return {
    state: "active",
    name,
    hadClient: record.clients.length > 0,
    wasApplied: record.appliedTo !== undefined,
    awaitsTrash: record.state === "active" && record.awaitsTrash,
    isLocked: vcs.unlockTreeCommand?.(worktree.at(place)) !== undefined,
    idleMs: since(record.usedAt, modifiedAt(place), vcs.lastActivity?.(worktree.at(place)) ?? 0),
    sinceCheckMs: since(record.state === "active" && record.checkedAt || 0),
  };
}

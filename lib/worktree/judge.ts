import { isDenial } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { exists, modifiedAt, namesIn } from "../files/read.ts";
import { ownBytes } from "../files/walk.ts";
import { keepDays } from "../settings/layers.ts";
import { DAY, duration, HOUR, MINUTE } from "../text.ts";
import { whyIndispensable } from "../work/indispensable.ts";
import { dispose } from "./dispose.ts";
import { heal } from "./heal.ts";
import { isAutomaticName } from "./names.ts";
import { Processes } from "./processes.ts";
import { isUnfinished } from "./record.ts";
import { SPARE_LIFE_MS, sparesWanted } from "./spares.ts";
import { expiryOf, moveToTrash } from "./trash.ts";
import { describeWork, hasWork, needsTree, workIn } from "./work.ts";
import type { Worktree } from "./worktree.ts";

/** What clean-up did with one thing, or would do, and why. */
export interface Ruling {
  action: "freed" | "trashed" | "kept" | "failed";
  reason: string;
  bytes?: number;
}

export interface SweepOptions {
  dryRun?: boolean;
  /** Someone reads the verdicts: check every tree anew, and measure what is freed. */
  attended?: boolean;
}

/** In the background, a tree that was found to have work is left alone for this long. */
const RECHECK_MS = 10 * MINUTE;

/** After an apply, people try the result and go back to the tree for the next round. */
const APPLIED_GRACE_MS = DAY;

export const kept = (reason: string): Ruling => ({ action: "kept", reason });

/** Rules on one tree, whose lock is held. */
export class Judge {
  constructor(private readonly worktree: Worktree, private readonly options: SweepOptions) {}

  async rule(): Promise<Ruling> {
    const { worktree, options: { dryRun } } = this;
    const { state, work } = worktree.record;
    if (isUnfinished(worktree.record)) return await this.free("it was left half made");
    if (state === "deleting") return await this.free("it was left half deleted");
    if (state === "spare") return await this.spare();
    if (state === "archived") return this.archived();
    if (!dryRun) await heal(worktree);
    const location = worktree.location;
    if (!location) return await this.free("it was deleted by hand");
    return location === worktree.trash
      ? await this.trashed(work === undefined)
      : await this.active();
  }

  async active(): Promise<Ruling> {
    const { worktree, options: { dryRun, attended } } = this;
    const { context, record, place, repository } = worktree;
    const isAutomatic = isAutomaticName(record.name) && record.clients.length > 0;
    const idle = Date.now() -
      Math.max(record.usedAt, modifiedAt(place), repository.lastActivity(worktree.at(place)));
    // Even with no days to keep, the background must not take a tree that was just handed out.
    const isUnused = idle >= Math.max(keepDays(context.machine) * DAY, attended ? 0 : HOUR);
    const wasJustChecked = Date.now() - (record.checkedAt ?? 0) < RECHECK_MS;
    const isDue = record.applied ? idle >= APPLIED_GRACE_MS : isAutomatic;
    if (!attended && (wasJustChecked || !(isDue || isUnused))) return kept("it is not due");

    if (repository.registry?.lockedByUser(worktree.at(place))) return kept("it is locked");
    const processes = await Processes.now(context);
    const use = processes.useOf(record.clients, place);
    if (use) return kept(`it is in use: ${use}`);
    const work = await workIn(worktree, place);
    if (needsTree(work)) {
      if (!dryRun) worktree.save({ checkedAt: Date.now() });
      return kept(`it has work: ${work.doubt ?? describeWork(work)}`);
    }
    const hasEnded = isAutomatic &&
      record.clients.every((client) => processes.isAlive(client) === false);
    if (!work.applied && !hasEnded && !isUnused) {
      return kept(`it has no work, but was used ${duration(idle)} ago`);
    }

    const reason = work.applied
      ? "its work has been applied"
      : hasEnded
      ? "its Claude Code has ended"
      : `it was unused for ${duration(idle)}`;
    if (dryRun) {
      return expiryOf(worktree, work) > Date.now()
        ? { action: "trashed", reason }
        : await this.free(reason);
    }
    await moveToTrash(worktree);
    await heal(worktree);
    const ruling = await this.trashed(true);
    return {
      ...ruling,
      action: ruling.action === "kept" ? "trashed" : ruling.action,
      reason: `${reason}; ${ruling.reason}`,
    };
  }

  async trashed(isFresh: boolean): Promise<Ruling> {
    const { worktree, options: { dryRun } } = this;
    const { context, record, trash } = worktree;
    if (record.vanished) return await this.free("it was deleted by hand");
    let work = record.work ?? await workIn(worktree, trash);
    if (expiryOf(worktree, work) <= Date.now()) {
      const pid = (await Processes.now(context)).inside(trash);
      if (pid !== undefined) return kept(`it is in the trash, but process ${pid} is inside`);
      // A process may have written to it since it was checked. What onRemove just wrote is no work.
      if (!hasWork(work) && !(isFresh && record.farewellBegun)) {
        work = await workIn(worktree, trash);
      }
      if (hasWork(work) && !dryRun) worktree.save({ work });
    }
    const remaining = expiryOf(worktree, work) - Date.now();
    const holds = hasWork(work) ? `work: ${describeWork(work)}` : "new ignored files";
    if (remaining > 0) {
      return kept(`it is in the trash for ${duration(remaining)} more, with ${holds}`);
    }
    if (!hasWork(work)) return await this.free("it held no work");
    const reason = await whyIndispensable(worktree);
    if (reason) return kept(reason);
    return await this.free("its time in the trash was over");
  }

  async spare(): Promise<Ruling> {
    const { context, store, record: { project, createdAt }, stage } = this.worktree;
    if (Date.now() - createdAt > SPARE_LIFE_MS) return await this.free("it was unused for 7 days");
    if (!exists(project.path) || !exists(stage)) {
      return await this.free("it or its project is gone");
    }
    const wanted = store === context.stores[0] ? await sparesWanted(context, project) : 0;
    const newer = store.records().filter((other) =>
      other.state === "spare" && other.project.path === project.path && other.createdAt > createdAt
    );
    return newer.length < wanted
      ? kept("it is ready for the next create")
      : await this.free("fewer spares are wanted");
  }

  archived(): Ruling {
    const { store, archive, record } = this.worktree;
    if (namesIn(archive).length > 0) return kept(`its commits are in ${archive}`);
    if (!this.options.dryRun) {
      [archive, store.path("records", `${record.id}.json`)].forEach(deleteTree);
    }
    return { action: "freed", reason: "its bundles were deleted" };
  }

  async free(reason: string): Promise<Ruling> {
    const { worktree, options: { dryRun, attended } } = this;
    const { location, archive } = worktree;
    const bytes = attended && location ? await ownBytes(location) : undefined;
    const homes = dryRun ? [] : await dispose(worktree).catch((error) => {
      const isForeign = error instanceof Deno.errors.PermissionDenied && !isDenial(error);
      if (!isForeign || worktree.record.state !== "deleting") throw error;
    });
    // Such as a container's volume. Nothing that wthook could do later would help.
    if (!homes) return kept(`another user owns files in it: delete ${worktree.trash} as that user`);
    if (exists(archive)) homes.push(archive);
    return {
      action: "freed",
      bytes,
      reason: reason + (homes.length > 0 ? `; its commits are in ${homes.join(", ")}` : ""),
    };
  }
}

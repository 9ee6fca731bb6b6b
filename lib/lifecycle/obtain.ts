// The first third of a create: a clean checkout of the base, from a spare or built anew.
import { type Lock, lock } from "../files/lock.ts";
import { together } from "../process.ts";
import type { Settings } from "../project/effective.ts";
import { settingsFor } from "../setup/trust.ts";
import { type Context, vcsOf } from "../state/context.ts";
import { type Placement, TreeRecord } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { type Plan, requestNumberIn, type Trees } from "../vcs/trees.ts";
import { saveWithSlot } from "./place.ts";
import { runningCreates, SLOW_CREATE_MS } from "./pool.ts";
import { abandon } from "./removal/delete.ts";
import { type CreateRequest, withSettings } from "./request.ts";
import { claimSpare } from "./spares.ts";

export interface Obtained {
  worktree: Worktree<"creating">;
  plan: Plan;
  settings: Settings;
  foundSpare: boolean;
  /** If it was a spare: when its files were checked out. */
  spareBuiltAt?: number;
  wasSlow: boolean;
}

/** The one tree that a create holds at a time, with its lock. */
export class Making {
  #held?: { worktree?: Worktree<"creating">; lock: Lock };

  constructor(
    readonly context: Context,
    readonly request: CreateRequest,
    readonly placement: Placement,
  ) {}

  /** Takes a spare for the new tree, if there is one. */
  async claim() {
    const claim = await claimSpare(
      this.context,
      this.request.project,
      (spare) => this.#begin(spare),
    );
    if (claim) this.#held = { worktree: claim.worktree, lock: claim.held };
    return claim;
  }

  /** Lets go of the claimed spare, as a spare again or for clean-up. */
  giveBack(record: TreeRecord): void {
    this.#held?.worktree?.become(record);
    this.release();
  }

  async beginBlank(): Promise<Worktree<"creating">> {
    const { context, request, placement } = this;
    const blank = await Worktree.blank(context, request.project, context.newIds.shift(), placement);
    this.#held = { lock: await lock(blank.lockFile, context.system) };
    return this.#held.worktree = await this.#begin(blank);
  }

  async abandon(): Promise<void> {
    if (this.#held?.worktree) await abandon(this.#held.worktree);
  }

  release(): void {
    this.#held?.lock.release();
    this.#held = undefined;
  }

  #begin(worktree: Worktree): Promise<Worktree<"creating">> {
    const { name, session, client, transcript, startedIn, caller } = this.request;
    return saveWithSlot(worktree, {
      ...worktree.record,
      state: "creating",
      name,
      notes: [],
      transcript,
      startedIn,
      madeIn: caller,
      inCheckout: this.placement.inCheckout,
      slot: 0,
      createdAt: Date.now(),
      usedAt: Date.now(),
      sessions: session ? [session] : [],
      clients: client ? [client] : [],
    });
  }
}

export async function obtain(making: Making): Promise<Obtained> {
  const { context, context: { system }, request, placement } = making;
  system.progress("finding the base");
  const trees = await vcsOf(context, request.project).trees();
  const early = await settingsBeforeBase(context, request);
  const claim = early.spares === 0 ? undefined : await making.claim();
  // The spare is checked while the base is being found.
  const [isUntouched, { plan, settings, trust }] = await together([
    claim &&
    trees.isUntouched(claim.worktree.at(claim.worktree.stage), request.sparsePaths).catch(() =>
      false
    ),
    planFor(context, trees, request, early),
  ]).catch((error) => {
    // A mistyped base is no reason to lose the spare.
    if (claim) making.giveBack(claim.spare);
    throw error;
  });

  system.progress("checking out");
  const asPlanned = (worktree: Worktree<"creating">) => {
    Object.assign(worktree.record, trust, { base: plan.base });
    return worktree.at(worktree.stage);
  };
  const found = { plan, settings, foundSpare: claim !== undefined };
  if (claim) {
    const { worktree, spare } = claim;
    const mayFit = isUntouched && plan.allowsSpares &&
      spare.storedInRepository === placement.storedInRepository;
    if (mayFit && await plan.adopt(asPlanned(worktree), spare.stamp).catch(() => false)) {
      return { ...found, worktree, spareBuiltAt: spare.createdAt, wasSlow: false };
    }
    system.signal?.throwIfAborted();
    making.giveBack({ ...worktree.record, state: "deleting" });
  }
  const started = performance.now();
  const worktree = await making.beginBlank();
  await plan.build(asPlanned(worktree));
  return { ...found, worktree, wasSlow: performance.now() - started > SLOW_CREATE_MS };
}

/** The settings as they are before the base is known. */
async function settingsBeforeBase(
  context: Context,
  { name, project, trustProject, overrides }: CreateRequest,
): Promise<Settings> {
  const { settings } = await settingsFor(context, project, {
    name,
    vouchedFor: trustProject || undefined,
  });
  return {
    ...settings,
    ...overrides,
    ...requestNumberIn(name) && { withChanges: false, base: undefined },
  };
}

/** The settings choose the base, and the base decides whose commands may run. */
async function planFor(context: Context, trees: Trees, request: CreateRequest, early: Settings) {
  const { name, project, overrides } = request;
  const subject = { name, vouchedFor: request.trustProject || undefined };
  const isCrowded = () => runningCreates(context) >= navigator.hardwareConcurrency;
  const branch = early.branch.replaceAll("{name}", name.replaceAll("/", "+")) || undefined;
  const plan = await trees.plan({ ...withSettings(request, early), branch, isCrowded });
  const untrusted = plan.isUntrusted;
  const { settings, vouchedFor, unapproved, remarks } = await settingsFor(context, project, {
    ...subject,
    untrusted,
  });
  remarks.forEach(context.system.note);
  return {
    plan,
    settings: { ...settings, ...overrides, withChanges: early.withChanges },
    trust: { untrusted, vouchedFor, setupSkipped: unapproved },
  };
}

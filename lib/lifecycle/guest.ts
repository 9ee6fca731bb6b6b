// Worktrees that another tool made. wthook gives them files, keeps no record, and never removes one.
import { basename, join } from "@std/path";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { Patterns } from "../files/patterns.ts";
import { ignoreAllIn } from "../files/write.ts";
import { isWithin } from "../platform_paths.ts";
import type { Origin } from "../project/locate.ts";
import { fillTree } from "../setup/fill.ts";
import { findCandidates, selectIncluded } from "../setup/includes.ts";
import { laterTest } from "../setup/links.ts";
import { includedDigest } from "../setup/prepare/key.ts";
import { unversionedTops } from "../setup/prepare/outputs.ts";
import { runPrepare } from "../setup/prepare/steps.ts";
import { settingsFor } from "../setup/trust.ts";
import { guestIdOf } from "../state/built_in.ts";
import { type Context, withoutNotes } from "../state/context.ts";
import type { RecordIn } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { randomId } from "../text.ts";
import { STORAGE_IN_ENTRY } from "../vcs/backend.ts";
import type { Tree } from "../vcs/tree.ts";

class Guest extends Worktree<"active"> {
  constructor(blank: Worktree, private readonly folder: string) {
    const record = {
      name: basename(folder),
      usedAt: Date.now(),
      slot: 0,
      sessions: [],
      clients: [],
    };
    super(blank.context, blank.store, { ...blank.record, ...record, state: "active" });
  }

  override get place(): string {
    return this.folder;
  }

  /** A rename has to lead from there into the tree. */
  override scratch(): string {
    const folder = at(this.folder, `.wthook-${randomId()}`);
    Deno.mkdirSync(folder);
    ignoreAllIn(folder);
    this.context.scratches.push(folder);
    return folder;
  }

  /** What is kept for it lies in the repository's entry, and goes with that. */
  override at(path: string): Tree {
    return {
      ...super.at(path),
      extras: join(this.vcs.entriesOf!(this.record)[0]!, STORAGE_IN_ENTRY),
    };
  }

  override update(changes: Partial<RecordIn<"active">>): void {
    Object.assign(this.record, changes);
  }
}

/** Copies the included files that the worktree lacks, and gives it the outputs that it has none of. */
export async function prepareGuest(
  context: Context,
  { project, caller, untrusted }: Origin,
): Promise<void> {
  const id = guestIdOf(project, caller);
  if (!id) {
    throw new Failure(
      `${caller} is no worktree`,
      "run this in a worktree, or name one; `wthook warm` is for the checkout",
    );
  }
  const { settings, layer, unapproved } = await settingsFor(context, project, {
    name: basename(caller),
    untrusted,
  });
  const guest = new Guest(await Worktree.blank(context, project, id), caller);
  const candidates = await findCandidates(context, project, {
    inCheckout: isWithin(project.checkout, caller),
  });
  await fillTree(guest, caller, candidates, { symlinkDirectories: [], prepare: settings.prepare });
  if (unapproved && layer.values.prepare?.length) {
    throw new Failure(
      `the steps in ${layer.file} are not approved`,
      "read them, run `wthook trust`, then retry",
    );
  }

  const status = await (await guest.vcs.status()).statusOf(guest.at(caller));
  const missing = settings.prepare.filter(({ run, outputs }) => {
    const [present] = unversionedTops(caller, new Patterns(outputs), status);
    if (present) context.system.note(`${run} was skipped, as ${present.path} is there already`);
    return !present;
  });
  const { selection } = selectIncluded(withoutNotes(context), candidates);
  const isOutput = laterTest(settings.prepare);
  const included = selection.entries.map(({ path }) => path).filter((path) =>
    !isOutput(path, false)
  );
  guest.record.includedAs = await includedDigest(guest, included);
  await runPrepare(guest, missing, { isInUse: true });
}

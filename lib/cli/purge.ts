import { Failure } from "../errors.ts";
import { purge } from "../lifecycle/removal/purge.ts";
import type { Context } from "../state/context.ts";
import { findByName, listedStateOf } from "../state/lookup.ts";
import { describeWork } from "../state/summary.ts";
import { counted, decode, encode } from "../text.ts";
import { emptyStatus } from "../vcs/status.ts";
import { unlockAdvice } from "../work/indispensable.ts";
import { summaryOf } from "../work/summary.ts";
import { detailLines, detailsOf } from "./details.ts";
import type { Invocation } from "./invocation.ts";
import { tell, writeBytes } from "./output.ts";
import { namedWorktree } from "./subject.ts";

export async function confirmAndPurge(invocation: Invocation, context: Context): Promise<string> {
  const worktree = namedWorktree(invocation, context, ["active", "trashed", "missing", "archived"]);
  const { name, project } = worktree.record;
  const state = listedStateOf(worktree);
  const details = state === "active" || state === "trashed" ? await detailsOf(worktree) : undefined;
  if (details) {
    tell(...detailLines({ ...details, sessions: [], resume: "" }));
    const unseen = await summaryOf(worktree, details.path, "before deletion");
    if (unseen.newIgnored > 0) {
      tell(`it also holds ${counted(unseen.newIgnored, "new ignored file")}`);
    }
    if (describeWork(unseen) !== details.work) tell(`all that it holds: ${describeWork(unseen)}`);
    // Its tokens are about to go with it.
    const { locks } = await (await worktree.vcs.status()).statusOf(worktree.at(details.path)).catch(
      emptyStatus,
    );
    const advice = unlockAdvice(worktree, details.path, locks);
    if (advice) throw new Failure(`${name} was kept, as only it can free its locks`, advice);
  } else if (state === "archived") tell(`its commits are in ${worktree.archive}`);
  if (!invocation.flags.yes) ask(name);
  await purge(worktree);
  tell(`deleted ${name} for good`);
  if (project.repository && details?.commits.length) {
    tell(
      `note: its commits stay in your repository${details.branch ? `, on ${details.branch}` : ""}`,
    );
  }
  if (findByName(context, project, name, ["trashed"])) {
    tell(`note: an older ${name} is still in the trash; run this again for it`);
  }
  return "purged";
}

function ask(name: string): void {
  if (!Deno.stdin.isTerminal()) {
    throw new Failure(
      `${name} was kept, as there is no terminal to ask on`,
      "add --yes to delete it for good",
    );
  }
  writeBytes(Deno.stderr, encode(`delete ${name} for good? [y/N] `));
  const buffer = new Uint8Array(64);
  const answer = decode(buffer.subarray(0, Deno.stdin.readSync(buffer) ?? 0)).trim();
  if (!/^y(es)?$/i.test(answer)) throw new Failure(`${name} was kept`, "answer y to delete it");
}

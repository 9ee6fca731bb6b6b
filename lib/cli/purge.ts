import { Failure } from "../errors.ts";
import { purge } from "../lifecycle/removal/purge.ts";
import type { Context } from "../state/context.ts";
import { findByName, listedStateOf } from "../state/lookup.ts";
import { describeWork } from "../state/summary.ts";
import { counted } from "../text.ts";
import { emptyStatus } from "../vcs/status.ts";
import { unlockAdvice } from "../work/indispensable.ts";
import { summaryOf } from "../work/summary.ts";
import { askUser } from "./ask.ts";
import { detailLines, detailsOf } from "./details.ts";
import type { Invocation } from "./invocation.ts";
import { tell } from "./output.ts";
import { namedWorktree } from "./subject.ts";

export async function confirmAndPurge(invocation: Invocation, context: Context): Promise<string> {
  const worktree = namedWorktree(invocation, context, ["active", "trashed", "missing", "archived"]);
  const { name, project } = worktree.record;
  const state = listedStateOf(worktree);
  const details = state === "active" || state === "trashed" ? await detailsOf(worktree) : undefined;
  if (details) {
    tell(...detailLines({ ...details, sessions: [], resume: "", env: {} }));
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
  askUser(invocation, `delete ${name} for good?`, `${name} was kept`, "delete it for good");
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

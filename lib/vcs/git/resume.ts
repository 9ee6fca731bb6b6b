// Going on from where an earlier tree of the same name left its branch.
import { together } from "../../process.ts";
import type { Base } from "../tree.ts";
import type { Refs } from "./base.ts";
import { dropBranchIfUnused } from "./branch.ts";
import { GitProject } from "./client.ts";
import { defaultTips, isMerged } from "./merged.ts";

/** Here, and on each server. */
export const refsOf = (branch: string) => [`refs/heads/${branch}`, `refs/remotes/*/${branch}`];

/** Where the branch was pushed to. */
export function pushedRef(branch: string, refs: Refs): string | undefined {
  const pushed = [...refs.keys()].filter((ref) =>
    ref.replace(/^refs\/remotes\/[^/]+\//, "") === branch
  );
  return pushed.find((ref) => ref.startsWith("refs/remotes/origin/")) ?? pushed[0];
}

/** An existing branch is taken as it is, never reset. Undefined if the base is to be used. */
export async function tipToResume(git: GitProject, branch: string, refs: Refs, base: Base) {
  const [local, pushed] = [`refs/heads/${branch}`, pushedRef(branch, refs) ?? ""].map((ref) =>
    refs.get(ref)?.revision
  );
  const { repository } = git;
  // It may have been merged since that tree went.
  if (local) await git.withEntries(() => dropBranchIfUnused(git, branch));
  let tip = local && await repository.commit(`refs/heads/${branch}`);
  if (!tip && pushed && base.source !== "given") {
    const targets = [base.revision, ...await defaultTips(repository)];
    const merged = await together(
      [...new Set(targets)].map((into) => isMerged(repository, pushed, into)),
    );
    if (!merged.includes(true)) tip = pushed;
  }
  if (!tip || base.source !== "request") return tip;
  return await repository.succeeds(["merge-base", "--is-ancestor", base.revision, tip])
    ? tip
    : undefined;
}

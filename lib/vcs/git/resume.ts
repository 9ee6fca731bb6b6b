// Going on from where an earlier tree of the same name left its branch.
import { together } from "../../process.ts";
import { lines } from "../../text.ts";
import type { Base } from "../backend.ts";
import { dropBranchIfUnused } from "./branch.ts";
import { GitProject } from "./client.ts";
import { defaultTips, isMerged } from "./merged.ts";

/** Where an earlier tree of this name left its branch: here, and on the server. */
export async function earlierTips(git: GitProject, branch: string) {
  const refs = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  const found = lines(
    await git.repository.run(["for-each-ref", "--format=%(refname) %(objectname)", ...refs]),
  );
  const [local, pushed] = refs.map((ref) =>
    found.find((line) => line.startsWith(`${ref} `))?.slice(ref.length + 1)
  );
  return local || pushed ? { local, pushed } : undefined;
}

/** An existing branch is taken as it is, never reset. Undefined if the base is to be used. */
export async function tipToResume(
  git: GitProject,
  branch: string,
  { local, pushed }: { local?: string; pushed?: string },
  base: Base,
): Promise<string | undefined> {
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

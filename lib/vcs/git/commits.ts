import { join } from "@std/path";
import { textOf } from "../../files/read.ts";
import { together } from "../../process.ts";
import { lines } from "../../text.ts";
import type { Tree } from "../tree.ts";
import { heldElsewhere, validBranchName } from "./branch.ts";
import type { Git, GitProject } from "./client.ts";
import { entryOf, type GitTree, hasEntry } from "./layout.ts";
import { commitOf } from "./merged.ts";

export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git.answer(["symbolic-ref", "-q", "HEAD"]))?.replace("refs/heads/", "");
}

/** The branches that hold the tree's own work. */
export async function ownBranches(git: Git, { state }: GitTree): Promise<string[]> {
  return [state.branch, await currentBranch(git) ?? state.attachedTo].filter((name) =>
    name !== undefined
  );
}

function madeCommit(action: string): boolean {
  const [verb = ""] = action.split(":");
  return /^(commit|cherry-pick|revert|am|merge|rebase|pull)\b/.test(verb) &&
    !/\((start|finish|abort|reset)\)/.test(verb) && !/: fast-forward$/i.test(action);
}

const MOST_COMPARED = 200;

/** The refs below these prefixes that hold no commit which was made in this working tree. */
export async function refsWithoutOwnCommits(git: Git, prefixes: string[]): Promise<string[]> {
  const made = (await git.reflog("HEAD")).filter(({ action }) => madeCommit(action));
  const filters = made.slice(0, MOST_COMPARED).map(({ commit }) => `--no-contains=${commit}`);
  return lines(await git.run(["for-each-ref", "--format=%(refname)", ...filters, ...prefixes]));
}

/** Commits that only this working tree's own files may lead to, apart from HEAD. */
export async function sideTips(git: Git, gitDir: string): Promise<string[]> {
  const [log, refs] = await together([
    git.reflog("HEAD"),
    git.run(["for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/rewritten"]),
  ]);
  // An amend or a rebase replaces commits; a checkout or a reset merely walks away from them.
  const made = new Set(log.filter(({ action }) => madeCommit(action)).map(({ commit }) => commit));
  const leftBehind = log.filter(({ commit }, index) =>
    made.has(commit) && /^(checkout|reset):/.test(log[index - 1]?.action ?? "")
  );
  const noted = ["MERGE_HEAD", "MERGE_AUTOSTASH"]
    .concat(["rebase-merge", "rebase-apply"].flatMap((f) => [`${f}/autostash`, `${f}/orig-head`]))
    .flatMap((file) => lines(textOf(join(gitDir, file)) ?? ""));
  return [...leftBehind.map(({ commit }) => commit), ...lines(refs), ...noted];
}

/** The commits that `tips` reach and that the `rev-list` arguments in `except` do not. */
export async function commitsOnlyIn(git: Git, tips: string[], except: string[]): Promise<string[]> {
  // Tips go first: --not turns round whatever follows it.
  const args = ["rev-list", "--ignore-missing", "--stdin", ...except, "--"];
  return lines(await git.run(args, { input: tips.map((tip) => `${tip}\n`).join("") }));
}

/** Puts a ref on each line of commits that would go with the tree's entry. */
export async function preserveCommits(
  git: GitProject,
  tree: Pick<Tree, "id" | "project" | "name" | "base">,
  hasVanished: boolean,
): Promise<string[]> {
  if (!hasEntry(tree)) return [];
  const refs = git.refsOf(tree);
  const head = await refs.commit("HEAD");
  const kept: string[] = [];
  const staged = head && hasVanished ? await stagedAsCommit(refs, head) : undefined;
  for (const tip of [staged ?? head ?? [], await sideTips(refs, entryOf(tree))].flat()) {
    const base = tree.base ? [tree.base.revision] : [];
    if ((await commitsOnlyIn(refs, [tip], [...heldElsewhere([]), ...base])).length === 0) continue;
    const name = validBranchName(tree.name.replaceAll("/", "+"));
    const ref = `refs/wthook/${name}/${tip.slice(0, 12)}`;
    await git.repository.run(["update-ref", ref, tip]);
    kept.push(ref);
  }
  return kept;
}

/** A tree that has vanished may only have been moved, and its index is about to go. */
async function stagedAsCommit(refs: Git, head: string): Promise<string | undefined> {
  if (await refs.succeeds(["diff-index", "--cached", "--quiet", head, "--"])) return undefined;
  const staged = await refs.answer(["write-tree"]);
  return staged && await commitOf(refs, staged, head, "Staged in a worktree that vanished");
}

/** The newest commits in HEAD's history that are not the tree's own. */
export async function basesOf(git: GitProject, tree: Tree): Promise<string[]> {
  const inTree = git.in(tree);
  const own = (await ownBranches(inTree, tree)).flatMap((
    name,
  ) => [`refs/heads/${name}`, `refs/remotes/origin/${name}`]);
  // A ref that holds commits made here is where the work was pushed to, not where it came from.
  const others = (await refsWithoutOwnCommits(inTree, ["refs/heads", "refs/remotes"])).filter((
    ref,
  ) => !own.includes(ref));
  const upstream = [
    tree.base?.revision,
    await git.checkout.commit("HEAD"),
    "refs/remotes/origin/HEAD",
  ]
    .filter((revision) => revision !== undefined).concat(others);
  const found = await commitsOnlyIn(inTree, ["HEAD", ...upstream.map((ref) => `^${ref}`)], [
    "--boundary",
  ]);
  if (found.length === 0) return ["HEAD"];
  const boundary = found.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  if (boundary.length === 0) return [tree.base?.revision ?? "HEAD"];
  return lines(await inTree.run(["merge-base", "--independent", ...boundary]));
}

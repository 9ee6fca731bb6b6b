// Whether commits have reached another branch, even as other commits.
import { lines } from "../../text.ts";
import { Git } from "./client.ts";

/** Whether `into` has all that `tip` changed: merged, rebased or squashed. */
export async function isMerged(git: Git, tip: string, into: string): Promise<boolean> {
  const fork = await git.answer(["merge-base", tip, into]);
  if (fork === tip) return true;
  if (!fork || fork === into || await git.succeeds(["diff-tree", "--quiet", fork, tip])) {
    return false;
  }
  async function hasSamePatches(commit: string): Promise<boolean> {
    const list = ["rev-list", "--cherry-mark", "--left-right", `${into}...${commit}`];
    const marked = lines(await git.run(list));
    if (marked.some((line) => line.startsWith(">"))) return false;
    // git compares patches without regard to white space, which may be all that a fix changed.
    const theirs = lines(await git.run([...list, "--left-only"])).filter((line) => line[0] === "=");
    const patch = ["diff-tree", "-p", "-U0", "--no-commit-id"];
    const input = theirs.map((line) => `${line.slice(1)}\n`).join("");
    const taken = new Set((await git.run([...patch, "--stdin"], { input })).split("\n"));
    return (await git.run([...patch, fork!, commit])).split("\n")
      .every((line) => !line.startsWith("+") || taken.has(line));
  }
  if (
    await hasSamePatches(tip) ||
    await hasSamePatches(await commitOf(git, `${tip}^{tree}`, fork, "Squashed"))
  ) return true;
  // Lines nearby may have changed first. git has this command from 2.38.
  const merged = await git.answer(["merge-tree", "--write-tree", into, tip]);
  return merged !== undefined && merged === await git.answer(["rev-parse", `${into}^{tree}`]);
}

/** The tips of the default branch, on the server and here. */
export async function defaultTips(git: Git): Promise<string[]> {
  const head = await git.answer(["symbolic-ref", "-q", "refs/remotes/origin/HEAD"]);
  const names = head ? [head.replace("refs/remotes/origin/", "")] : ["main", "master"];
  const refs = names.flatMap((name) => [`refs/remotes/origin/${name}`, `refs/heads/${name}`]);
  return [...new Set(lines(await git.run(["for-each-ref", "--format=%(objectname)", ...refs])))];
}

/** A commit on no ref. The same arguments always give the same one. */
export async function commitOf(
  git: Git,
  tree: string,
  parent: string,
  message: string,
): Promise<string> {
  const env = Object.fromEntries(["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "wthook"],
    [`GIT_${who}_EMAIL`, "wthook@localhost"],
    [`GIT_${who}_DATE`, "946684800 +0000"],
  ]));
  return (await git.run(["commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree], {
    env,
  })).trim();
}

import { join } from "@std/path";
import { Failure, systemHint } from "../../errors.ts";
import { exists } from "../../files/read.ts";
import { delay } from "../../process.ts";
import { lines } from "../../text.ts";
import type { Tree } from "../tree.ts";
import type { GitProject } from "./client.ts";

// The first entry of a branch's own log tells wthook's branches from the user's.
const BIRTH_MESSAGE = "branch: Created by wthook";

export interface Branch {
  tip: string;
  checkedOut: boolean;
  hasUpstream: boolean;
}

/** Spells the parts of a worktree name that git forbids in a branch with characters it allows. */
export function validBranchName(name: string): string {
  return name.replace(/(?<=^|[./])\.|\.(?=lock($|\/)|$)/g, "%2e").replace(/^-/, "%2d")
    .replace(/^HEAD$/, "%48EAD");
}

/** The branch of this name and its numbered siblings, as far as they exist. */
export async function branchesLike(git: GitProject, name: string): Promise<Map<string, Branch>> {
  const flag = (field: string) => `%(if)%(${field})%(then)1%(else)0%(end)`;
  const format = `%(refname:lstrip=2) %(objectname) ${flag("worktreepath")} ${flag("upstream")}`;
  const patterns = [`refs/heads/${name}`, `refs/heads/${name}-[0-9]*`];
  const output = await git.repository.run(["for-each-ref", `--format=${format}`, ...patterns]);
  return new Map(
    lines(output).map((line) => {
      const [found = "", tip = "", checkedOut, upstream] = line.split(" ");
      return [found, { tip, checkedOut: checkedOut === "1", hasUpstream: upstream === "1" }];
    }),
  );
}

/**
 * Puts a detached tree on a branch at its present commit, touching neither files nor the index.
 * If the branch is in use or at another commit, it makes a numbered one. Returns the name.
 */
export async function enterBranch(git: GitProject, tree: Tree, wanted: string): Promise<string> {
  const refs = git.refsOf(tree);
  const update = ["update-ref", "--create-reflog", "-m", BIRTH_MESSAGE];
  const make = (name: string) => refs.try([...update, `refs/heads/${name}`, "HEAD", ""]);
  const enter = (name: string) =>
    refs.run(["symbolic-ref", "HEAD", `refs/heads/${name}`]).then(() => name);
  if ((await make(wanted)).code === 0) return await enter(wanted);
  return await git.withEntries(async () => {
    const branches = await branchesLike(git, wanted);
    const existing = branches.get(wanted);
    let name = wanted;
    const isJammed = (name: string) => isStale(join(git.common, "refs", "heads", `${name}.lock`));
    const isTaken = existing && (existing.checkedOut || existing.tip !== await refs.commit("HEAD"));
    if (isTaken || await isJammed(wanted)) {
      let number = 2;
      do name = `${wanted}-${number++}`; while (branches.has(name) || await isJammed(name));
      git.system.note(`the branch ${wanted} is in use, so this worktree is on ${name}`);
    }
    const made = branches.has(name) ? undefined : await make(name);
    if (!made || made.code === 0) return await enter(name);
    const hint = systemHint(made.stderr) ??
      'fix what git reports, or change "branch" in wthook.json';
    throw new Failure(`cannot create the branch ${name}`, hint, made.stderr);
  });
}

/** A live git holds the lock on a ref for milliseconds. */
export async function isStale(lockFile: string): Promise<boolean> {
  for (let tries = 0; tries < 10 && exists(lockFile); tries++) await delay(100);
  return exists(lockFile);
}

/** Arguments for `rev-list` that leave out all that a ref other than these branches holds. */
export function heldElsewhere(branches: string[]): string[] {
  const excluded = branches.map((name) => `--exclude=${name}`);
  return ["--not", ...excluded, "--branches", "--tags", "--remotes", "--glob=refs/wthook"];
}

/** Deletes a branch if wthook made it and other refs hold all of its commits. */
export async function dropBranchIfUnused(git: GitProject, name: string): Promise<void> {
  const ref = `refs/heads/${name}`;
  if ((await git.repository.reflog(ref)).at(-1)?.action !== BIRTH_MESSAGE) return;
  if (await git.repository.run(["rev-list", "-1", ref, ...heldElsewhere([name]), "--"])) return;
  // git refuses while any worktree is on the branch, or is rebasing it.
  await git.repository.try(["branch", "-q", "-D", "--", name]);
}

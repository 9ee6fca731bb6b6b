import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { at, isMisread, obstacleAbove } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import type { Tree } from "../tree.ts";
import { following, type Moving, type TreeRequest, type Update } from "../trees.ts";
import { DEFAULT_REFS, holdsRequest, readRefs, resolveBase } from "./base.ts";
import { isStale } from "./branch.ts";
import { exported, namedChanges } from "./changes.ts";
import { Git, GitProject, nulTerminated } from "./client.ts";
import { basesOf } from "./commits.ts";
import { commitOf } from "./merged.ts";
import { type Rebase, rebased, restaged } from "./rebase.ts";
import { copyOfIndex } from "./status.ts";
import { fillSubmodules } from "./submodules.ts";

export async function planUpdate(
  git: GitProject,
  tree: Tree,
  request: TreeRequest,
): Promise<Update> {
  const inTree = git.in(tree);
  const { base, isCallers } = await resolveBase(
    git,
    following(tree, request),
    await readRefs(git, DEFAULT_REFS),
  );
  const onto = base.revision;
  const head = (await inTree.commit("HEAD"))!;
  const from = (await inTree.commit((await basesOf(git, tree))[0]!))!;
  // A base that was asked for by name may well be an older one.
  const hasIt = request.revision === undefined &&
    await inTree.succeeds(["merge-base", "--is-ancestor", onto, head]);
  if (hasIt || from === onto) return { base };
  if (await isStale(join(inTree.gitDir, "index.lock"))) {
    throw new Failure(`another git is at work in ${tree.path}`, "wait for it, then retry");
  }
  const { paths, renames } = namedChanges(
    await inTree.run(["diff-tree", "-r", "-z", "--name-status", "-M", from, onto]),
  );
  return {
    base,
    isUntrusted: base.source === "request" || (isCallers && await holdsRequest(git, onto)),
    move: {
      paths,
      renames,
      snapshot: (paths) => exported(inTree, onto, paths),
      destination: {
        head,
        from,
        onto,
        label: base.label,
        staged: await commitOfIndex(inTree, head),
      } satisfies Rebase,
    },
  };
}

export async function moveBase(
  git: GitProject,
  tree: Tree,
  { destination, paths, merged }: Moving<Rebase>,
): Promise<void> {
  const inTree = git.in(tree);
  for (const lock of ["index.lock", "HEAD.lock"].map((name) => join(inTree.gitDir, name))) {
    if (await isStale(lock)) deleteTree(lock);
  }
  const head = (await inTree.commit("HEAD"))!;
  const isDone = head !== destination.head &&
    await inTree.succeeds(["merge-base", "--is-ancestor", destination.onto, head]);
  if (!isDone) {
    const newHead = await rebased(git, inTree, { ...destination, head }, merged);
    await resetForSwitch(inTree, head, newHead, new Set(paths));
    await inTree.run(["read-tree", "-u", "-m", head, newHead]);
    const action = newHead === destination.onto ? "wthook: base" : "rebase: wthook update";
    await inTree.run(["update-ref", "-m", action, "HEAD", newHead, head]);
  }
  if (destination.staged) {
    const staged = await restaged(git, inTree, destination.staged, (await inTree.commit("HEAD"))!);
    await setEntries(inTree, await indexEntries(inTree, staged, "HEAD", new Set(paths)));
  }
  await fillSubmodules(inTree, git.project.checkout, paths);
}

async function commitOfIndex(inTree: Git, head: string): Promise<string | undefined> {
  if (await inTree.succeeds(["diff-index", "--cached", "--quiet", head, "--"])) return undefined;
  const tree = await inTree.withIndex(copyOfIndex(inTree)).run(["write-tree"]);
  return await commitOf(inTree, tree.trim(), head, "Staged");
}

/** The index entries of `tree` for those of these paths in which it differs from `other`. */
async function indexEntries(
  inTree: Git,
  tree: string,
  other: string,
  paths: Set<string>,
): Promise<Map<string, string>> {
  const differences = await inTree.run(["diff-tree", "-r", "-z", tree, other]);
  const entries = new Map<string, string>();
  for (
    const [, mode, object, path = ""] of differences.matchAll(
      /:(\d+) \d+ (\w+) [^\0]*\0([^\0]*)\0/g,
    )
  ) {
    if (paths.has(path) && !isMisread(path)) entries.set(path, `${mode} ${object} 0\t${path}`);
  }
  return entries;
}

async function setEntries(inTree: Git, entries: Map<string, string>): Promise<void> {
  await inTree.run(["update-index", "-z", "--index-info"], {
    input: nulTerminated([...entries.values()]),
  });
}

/** git switches a file only if the index has it as in `head`, and the disk has it so or not at all. */
async function resetForSwitch(
  inTree: Git,
  head: string,
  newHead: string,
  saved: Set<string>,
): Promise<void> {
  const entries = await indexEntries(inTree, head, newHead, saved);
  for (const path of entries.keys()) {
    const file = at(inTree.folder, path);
    if (!obstacleAbove(inTree.folder, path) && !isFolder(file)) deleteTree(file);
  }
  await setEntries(inTree, entries);
}

import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { at, isMisread, obstacleAbove } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import type { Tree } from "../backend.ts";
import { following, type Moving, type TreeRequest, type Update } from "../trees.ts";
import { DEFAULT_REFS, holdsRequest, readRefs, resolveBase } from "./base.ts";
import { isStale } from "./branch.ts";
import { exported, namedChanges } from "./changes.ts";
import { Git, GitProject, nulTerminated } from "./client.ts";
import { basesOf } from "./commits.ts";
import { type Rebase, rebased } from "./rebase.ts";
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
      destination: { head, from, onto, label: base.label } satisfies Rebase,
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
  await fillSubmodules(inTree, git.project.checkout, paths);
}

/** git switches a file only if the index has it as in `head`, and the disk has it so or not at all. */
async function resetForSwitch(
  inTree: Git,
  head: string,
  newHead: string,
  saved: Set<string>,
): Promise<void> {
  const differences = await inTree.run(["diff-tree", "-r", "-z", head, newHead]);
  const entries: string[] = [];
  for (
    const [, mode, object, path = ""] of differences.matchAll(
      /:(\d+) \d+ (\w+) [^\0]*\0([^\0]*)\0/g,
    )
  ) {
    if (!saved.has(path) || isMisread(path)) continue;
    entries.push(`${mode} ${object} 0\t${path}`);
    const file = at(inTree.folder, path);
    if (!obstacleAbove(inTree.folder, path) && !isFolder(file)) deleteTree(file);
  }
  await inTree.run(["update-index", "-z", "--index-info"], { input: nulTerminated(entries) });
}

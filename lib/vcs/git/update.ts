import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { at, obstacleAbove } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { exists, infoOf } from "../../files/read.ts";
import { inTheWayOf } from "../../files/walk.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { Tree } from "../backend.ts";
import { following, type TreeRequest, type Update } from "../trees.ts";
import { DEFAULT_REFS, holdsRequest, readRefs, resolveBase } from "./base.ts";
import { GitProject, nulTerminated } from "./client.ts";
import { basesOf, commitsOnlyIn } from "./commits.ts";
import { commitOf } from "./merged.ts";
import { copyOfIndex } from "./status.ts";
import { filledSubmodules, fillSubmodules } from "./submodules.ts";
import { openTrial } from "./trial.ts";

/**
 * git rebases the commits, the index and the files in a scratch folder. The tree then moves from one
 * finished state to the other, and so never holds half a rebase.
 */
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
  const [head, bases] = [(await inTree.commit("HEAD"))!, await basesOf(git, tree)];
  const from = (await inTree.commit(bases[0]!))!;
  const isUntrusted = base.source === "request" ||
    (isCallers && await holdsRequest(git, base.revision));
  // A base that was asked for by name may well be an older one.
  const hasIt = from === base.revision || (request.revision === undefined &&
    await inTree.succeeds(["merge-base", "--is-ancestor", base.revision, head]));
  if (hasIt) return { base, conflicts: [] };

  const index = copyOfIndex(inTree);
  const view = inTree.withIndex(index);
  const staged = await commitOf(view, (await view.run(["write-tree"])).trim(), head, "Staged");
  await view.run(["add", "-u"]);
  // A new file that the base has gained too, as after an apply and a commit, is for git to merge.
  const gained = await inTree.run([
    "diff-tree",
    "-r",
    "-z",
    "--name-only",
    "--diff-filter=A",
    from,
    base.revision,
  ]);
  const twins = nulSeparated(gained).filter((path) =>
    !obstacleAbove(tree.path, path) && infoOf(at(tree.path, path))?.isDirectory === false
  );
  await view.run(["update-index", "--add", "--replace", "-z", "--stdin"], {
    input: nulTerminated(twins),
  });
  const files = await commitOf(view, (await view.run(["write-tree"])).trim(), staged, "On disk");

  const own = [head, `^${from}`];
  const all = await commitsOnlyIn(inTree, own, []);
  const unpushed = await commitsOnlyIn(inTree, own, ["--no-merges", "--not", "--remotes"]);
  const open = () => openTrial(git, inTree, request, head, base);
  let trial = await open();
  // What others may have is never rewritten.
  let clashes = unpushed.length < all.length ? await trial.merge() : await trial.rebase(from);
  const isOnLine = () => inTree.succeeds(["merge-base", "--is-ancestor", from, base.revision]);
  if (clashes && unpushed.length === all.length && await isOnLine()) {
    // Commits that the base has as one, as after an apply, clash only one by one.
    trial = await open();
    clashes = await trial.merge();
  }
  clashes ??= await trial.pick(staged) ?? await trial.pick(files);
  if (clashes) return { base, conflicts: clashes };

  const [newFiles, newStaged, newHead] = lines(
    await trial.git.run(["rev-parse", "HEAD", "HEAD~", "HEAD~2"]),
  );

  const changed = [
    ...(await inTree.run(["diff-tree", "-r", "-z", files, newFiles!])).matchAll(
      /:(\d+) [^\0]*\0([^\0]*)\0/g,
    ),
  ];
  const added = changed.filter(([, before]) => before === "000000").map(([, , path]) => path!);
  const leaving = new Set(changed.map(([, , path]) => path!));
  // git would write over an ignored file without a word.
  const conflicts = inTheWayOf(tree.path, added, leaving);
  for (const [path, part] of await filledSubmodules(inTree)) {
    if (leaving.has(path) && await part.run(["status", "--porcelain"])) conflicts.push(path);
  }
  return {
    base,
    isUntrusted,
    conflicts,
    async carryOut() {
      const [real, guard] = ["index", "index.lock"].map((name) => join(inTree.gitDir, name));
      if (exists(guard!) || await inTree.commit("HEAD") !== head) {
        throw new Failure(`another git is at work in ${tree.path}`, "wait for it, then retry");
      }
      // This refuses as a whole if one of those files has been edited since it was read.
      await view.run(["read-tree", "-u", "-m", files, newFiles!]);
      await view.run(["read-tree", "-i", "-m", newStaged!]);
      Deno.writeFileSync(guard!, Deno.readFileSync(index), { createNew: true });
      rename(guard!, real!);
      const action = all.length > 0 ? "rebase: wthook update" : "wthook: base";
      await inTree.run(["update-ref", "-m", action, "HEAD", newHead!, head]);
      await fillSubmodules(inTree, git.project.checkout, [...leaving]);
    },
  };
}

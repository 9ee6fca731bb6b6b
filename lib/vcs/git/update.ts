import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { at, obstacleAbove } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { exists, infoOf } from "../../files/read.ts";
import { inTheWayOf } from "../../files/walk.ts";
import { required } from "../../process.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { Tree } from "../backend.ts";
import { following, type TreeRequest, type Update } from "../trees.ts";
import { DEFAULT_REFS, holdsRequest, readRefs, resolveBase } from "./base.ts";
import { Git, GitProject, nulTerminated } from "./client.ts";
import { basesOf, commitsOnlyIn } from "./commits.ts";
import { commitOf } from "./merged.ts";
import { missingSettings } from "./own_config.ts";
import { copyOfIndex } from "./status.ts";
import { filledSubmodules, fillSubmodules } from "./submodules.ts";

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

  const trial = await openTrial(git, inTree, head);
  const own = [head, `^${from}`];
  const all = await commitsOnlyIn(inTree, own, []);
  const unpushed = await commitsOnlyIn(inTree, own, ["--no-merges", "--not", "--remotes"]);
  // What others may have is never rewritten.
  const move = unpushed.length < all.length
    ? ["merge", "-q", "--no-edit", "--ff", "-m", `Merge ${base.label}`, base.revision]
    : ["rebase", "-q", "--merge", "--onto", base.revision, from];
  const pick = [
    "cherry-pick",
    "--no-gpg-sign",
    "--allow-empty",
    "--keep-redundant-commits",
    staged,
    files,
  ];
  const clashes = await trial.conflictsOf(move) ?? await trial.conflictsOf(pick);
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

/** A working tree of the repository that git has no entry for, and that holds next to no files. */
async function openTrial(project: GitProject, inTree: Git, head: string) {
  const [gitDir, folder] = [project.context.scratch(), project.context.scratch()];
  Deno.mkdirSync(join(gitDir, "info"));
  const files = {
    "HEAD": head,
    "commondir": project.common,
    "info/sparse-checkout": ".gitattributes",
  };
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(at(gitDir, name), `${text}\n`);
  }
  const git = inTree.at(folder, gitDir);
  const config = [
    ...(await missingSettings(inTree, git)).filter(([key]) =>
      !/^(hook\.|core\.hookspath)/.test(key)
    )
      .map((setting) => setting.join("=")),
    ...["core.sparseCheckout=true", "core.sparseCheckoutCone=false", "index.sparse=false"],
    ...["rerere.enabled=false", "rebase.updateRefs=false", "rebase.autoSquash=false"],
  ];
  await git.run(["read-tree", "-u", "--reset", "HEAD"], { config });
  /** Undefined if the command went through. */
  async function conflictsOf(args: string[]): Promise<string[] | undefined> {
    const outcome = await git.try(args, { config });
    if (outcome.code === 0) return undefined;
    const unmerged = nulSeparated(await git.run(["ls-files", "-z", "-u"]));
    if (unmerged.length === 0) required(`git ${args[0]}`, outcome);
    return [...new Set(unmerged.map((line) => line.slice(line.indexOf("\t") + 1)))];
  }
  return { git, conflictsOf };
}

// git moves a tree's commits in a scratch folder, so the tree itself never holds half a rebase.
import { join } from "@std/path";
import { putVersion } from "../../files/copy.ts";
import { at } from "../../files/paths.ts";
import { required } from "../../process.ts";
import { nulSeparated, someOf } from "../../text.ts";
import { commitsClash, type Moving } from "../trees.ts";
import { Git, GitProject, nulTerminated } from "./client.ts";
import { commitsOnlyIn } from "./commits.ts";
import { missingSettings } from "./own_config.ts";

export interface Rebase {
  head: string;
  /** The base that the commits rest on, and the new one. */
  from: string;
  onto: string;
  label: string;
  /** A commit of the index on top of `head`, if something is staged. */
  staged?: string;
}

/** The commit that takes the place of `head`. No ref is changed. */
export async function rebased(
  project: GitProject,
  inTree: Git,
  { head, from, onto, label }: Rebase,
  merged: Moving["merged"],
): Promise<string> {
  const own = [head, `^${from}`];
  const all = await commitsOnlyIn(inTree, own, []);
  if (all.length === 0) return onto;
  const unpushed = await commitsOnlyIn(inTree, own, ["--no-merges", "--not", "--remotes"]);
  // What others may have is never rewritten.
  if (unpushed.length === all.length) {
    const scratch = await openScratch(project, inTree, head);
    const clashes = await scratch.clashesOf(["rebase", "-q", "--merge", "--onto", onto, from]);
    if (clashes.length === 0) return (await scratch.git.commit("HEAD"))!;
    if (!await inTree.succeeds(["merge-base", "--is-ancestor", from, onto])) {
      throw commitsClash(clashes);
    }
  }

  // Commits that the base has as one, as after an apply, clash only one by one.
  const { git, config, clashesOf, reset } = await openScratch(project, inTree, head);
  const message = `Merge ${label}`;
  const clashes = await clashesOf(["merge", "-q", "--no-edit", "--ff", "-m", message, onto]);
  if (clashes.length > 0) {
    const settled = clashes.filter((path) => merged.has(path));
    const unsettled = clashes.filter((path) => !merged.has(path));
    for (const path of settled) {
      await putVersion(project.system, merged.get(path)!, at(git.folder, path));
    }
    await git.run(["update-index", "--add", "--remove", "-z", "--stdin"], {
      config,
      input: nulTerminated(settled),
    });
    // The tree's own edits to these come back as pending ones.
    await reset(unsettled, onto);
    await git.run(["commit", "-q", "--allow-empty", "-m", message], { config });
  }
  return (await git.commit("HEAD"))!;
}

/** What was staged, on top of the new head. Returns the id of that tree. */
export async function restaged(
  project: GitProject,
  inTree: Git,
  staged: string,
  head: string,
): Promise<string> {
  const { git, config, clashesOf, reset } = await openScratch(project, inTree, head);
  const clashes = await clashesOf(["cherry-pick", "--no-commit", staged]);
  if (clashes.length > 0) {
    project.system.note(
      `${someOf(clashes)} could not stay staged; what was staged is in the commit ${staged}`,
    );
  }
  await reset(clashes, head);
  return (await git.run(["write-tree"], { config })).trim();
}

/** A working tree of the repository that git has no entry for, and that holds next to no files. */
async function openScratch(project: GitProject, inTree: Git, head: string) {
  const gitDir = project.context.scratch();
  Deno.mkdirSync(join(gitDir, "info"));
  const files = {
    "HEAD": head,
    "commondir": project.common,
    "info/sparse-checkout": ".gitattributes",
  };
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(at(gitDir, name), `${text}\n`);
  }
  const git = inTree.at(project.context.scratch(), gitDir);
  const identity = (await missingSettings(inTree, git)).filter(([key]) =>
    !/^(hook\.|core\.hookspath)/.test(key)
  );
  const config = [
    ...identity.map((setting) => setting.join("=")),
    ...["core.sparseCheckout=true", "core.sparseCheckoutCone=false", "index.sparse=false"],
    ...[
      "rerere.enabled=false",
      "rebase.updateRefs=false",
      "rebase.autoSquash=false",
      "merge.directoryRenames=false",
    ],
  ];
  await git.run(["read-tree", "-u", "--reset", "HEAD"], { config });

  async function clashesOf(args: string[]): Promise<string[]> {
    const outcome = await git.try(args, { config });
    if (outcome.code === 0) return [];
    const unmerged = nulSeparated(await git.run(["ls-files", "-z", "-u"]));
    if (unmerged.length === 0) required(`git ${args[0]}`, outcome);
    return [...new Set(unmerged.map((line) => line.slice(line.indexOf("\t") + 1)))];
  }

  async function reset(paths: string[], commit: string): Promise<void> {
    const args = [
      "--literal-pathspecs",
      "reset",
      "-q",
      commit,
      "--pathspec-from-file=-",
      "--pathspec-file-nul",
    ];
    // With no paths, git would reset all.
    if (paths.length > 0) await git.run(args, { config, input: nulTerminated(paths) });
  }

  return { git, config, clashesOf, reset };
}

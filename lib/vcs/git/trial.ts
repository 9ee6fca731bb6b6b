import { join } from "@std/path";
import { at } from "../../files/paths.ts";
import { required } from "../../process.ts";
import { nulSeparated } from "../../text.ts";
import type { Base } from "../backend.ts";
import { putInto, reconcile } from "../reconcile.ts";
import type { TreeRequest } from "../trees.ts";
import { exported } from "./changes.ts";
import { Git, GitProject, nulTerminated } from "./client.ts";
import { missingSettings } from "./own_config.ts";

/** A working tree of the repository that git has no entry for, and that holds next to no files. */
export async function openTrial(
  project: GitProject,
  inTree: Git,
  request: TreeRequest,
  head: string,
  base: Base,
) {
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

  /** The same for a command that takes in one commit, `ours`. */
  async function takeIn(ours: string, args: string[], message: string) {
    const unmerged = await conflictsOf(args);
    if (!unmerged) return undefined;
    const { files, conflicts } = await reconcile(project.context, request, unmerged, {
      ours: (await exported(inTree, ours, unmerged)).folder,
      theirs: (await exported(inTree, base.revision, unmerged)).folder,
    });
    if (conflicts.length > 0) return conflicts;
    putInto(folder, files);
    await git.run(["update-index", "-z", "--stdin"], { config, input: nulTerminated(unmerged) });
    const unsigned = ours === head ? [] : ["--no-gpg-sign"];
    await git.run(["commit", "-q", "--allow-empty", ...unsigned, "-m", message], { config });
  }

  const message = `Merge ${base.label}`;
  const pick = ["cherry-pick", "--no-gpg-sign", "--allow-empty", "--keep-redundant-commits"];
  return {
    git,
    rebase: (from: string) =>
      conflictsOf(["rebase", "-q", "--merge", "--onto", base.revision, from]),
    merge: () =>
      takeIn(head, ["merge", "-q", "--no-edit", "--ff", "-m", message, base.revision], message),
    pick: (commit: string) => takeIn(commit, [...pick, commit], "Pending"),
  };
}

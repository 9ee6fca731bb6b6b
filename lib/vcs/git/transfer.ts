import { join, SEPARATOR } from "@std/path";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { Changes, Scheduler, Tree } from "../backend.ts";
import { scheduledPaths, unresolvedFailure } from "../schedule.ts";
import { type Git, type GitProject, nulTerminated } from "./client.ts";
import { commitsOnlyIn, currentBranch, refsWithoutOwnCommits } from "./commits.ts";
import { gitDirOf } from "./layout.ts";
import { FULL_SIGHT, unmasked, UNMERGED } from "./survey.ts";

export async function changesIn(git: GitProject, tree: Tree): Promise<Changes> {
  const { view } = await unmasked(git, git.in(tree), git.entryOf(tree));
  const bases = await basesOf(git, tree);
  const changes: Changes = { paths: [], deleted: [], renames: [], bases: [] };
  for (const base of bases) {
    const diff = [
      "diff-index",
      "-z",
      "--name-status",
      "-M",
      "--ignore-submodules=dirty",
      base,
      "--",
    ];
    const fields = nulSeparated(await view.run(diff, FULL_SIGHT)).values();
    for (const [status] of fields) {
      const path = fields.next().value!;
      changes.paths.push(path);
      if (status === "D" || status === "R") changes.deleted.push(path);
      if (status !== "R") continue;
      const to = fields.next().value!;
      changes.paths.push(to);
      changes.renames.push({ from: path, to });
    }
  }
  for (const base of bases) changes.bases.push(await exported(git, view, base, changes.paths));
  const ancestor = bases.length > 1 && await view.answer(["merge-base", "--octopus", ...bases]);
  if (ancestor) changes.ancestor = await exported(git, view, ancestor, changes.paths);
  return changes;
}

/** The newest commits in HEAD's history that are not the tree's own. */
async function basesOf(git: GitProject, tree: Tree): Promise<string[]> {
  const inTree = git.in(tree);
  const own = [tree.branch, await currentBranch(inTree)].map((name) => `refs/heads/${name}`);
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

/** A folder with the commit's versions of these paths, as a checkout would write them. */
async function exported(project: GitProject, git: Git, commit: string, paths: string[]) {
  const folder = project.workshop.scratch();
  const view = git.withIndex(join(project.workshop.scratch(), "index"));
  await view.run(["read-tree", commit], FULL_SIGHT);
  const wanted = new Set(paths);
  const present = nulSeparated(await view.run(["ls-files", "-z"])).filter((path) =>
    wanted.has(path)
  );
  await view.run(["checkout-index", "-z", "--stdin", `--prefix=${folder}${SEPARATOR}`], {
    input: nulTerminated(present),
  });
  return folder;
}

export function schedulerOf(git: GitProject): Scheduler {
  const { checkout } = git;
  return {
    reachesParts: false,
    committed: (paths) => exported(git, checkout, "HEAD", paths),
    position: async () => await checkout.commit("HEAD") ?? "",
    async pending(paths, leaving) {
      const busy = join(gitDirOf(checkout.folder) ?? checkout.folder, "index.lock");
      if (exists(busy)) {
        throw new Failure(
          `another git is at work in ${checkout.folder}`,
          `wait for it, or delete ${busy}`,
        );
      }
      if (await checkout.answer(["rev-parse", "--is-inside-work-tree"]) !== "true") {
        throw new Failure(`${checkout.folder} has no working files`, "run this inside a checkout");
      }
      const status = ["--no-optional-locks", "status", "--porcelain", "-z", "-uno", "--no-renames"];
      return nulSeparated(await checkout.run(status)).map((line) => {
        const path = line.slice(3);
        if (UNMERGED.test(line) && paths.includes(path)) throw unresolvedFailure(path);
        if (/^[A-Z]M/.test(line) && leaving.includes(path)) {
          throw new Failure(
            `${path} is to go, but you have staged another version of it than is on disk`,
            "commit or unstage that, then retry",
          );
        }
        return path;
      });
    },
    async afterWriting({ added, removed, renames }) {
      const update = (flags: string[], paths: string[]) =>
        checkout.run(["update-index", ...flags, "-z", "--stdin"], { input: nulTerminated(paths) });
      await update(["--force-remove"], [...removed, ...renames.map(({ from }) => from)]);
      const files = added.filter((path) => !isFolder(at(checkout.folder, path)));
      await update(["--add", "--replace"], [...files, ...renames.map(({ to }) => to)]);
    },
    async undo(schedule) {
      const paths = scheduledPaths(schedule);
      // With no paths, git would reset the whole index.
      if (paths.length === 0) return;
      const reset = ["reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"];
      await checkout.run(["--literal-pathspecs", ...reset], { input: nulTerminated(paths) });
    },
  };
}

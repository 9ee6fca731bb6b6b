import { join, SEPARATOR } from "@std/path";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { literalPattern } from "../../files/patterns.ts";
import {
  exists,
  infoOf,
  isFolder,
  isSameFile,
  modifiedAt,
  namesIn,
  SMALL_FILE_BYTES,
} from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { together } from "../../process.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { addPart, emptyStatus, type Status, type StatusReader, unfinished } from "../status.ts";
import type { Base, Project, Tree } from "../tree.ts";
import { heldElsewhere } from "./branch.ts";
import { Git, GitProject, nulTerminated, OFFLINE } from "./client.ts";
import { basesOf, commitsOnlyIn, ownBranches, refsWithoutOwnCommits, sideTips } from "./commits.ts";
import { unversioned } from "./ignore.ts";
import { entryOf, gitDirOf, hasEntry, isStillAtBase } from "./layout.ts";
import { defaultTips, isMerged } from "./merged.ts";
import { unusualEntries } from "./submodules.ts";

/** Overrides each setting that could make a change invisible. */
export const FULL_SIGHT = {
  config: [
    // Git for Windows refuses NUL here.
    "core.excludesFile=",
    ...["core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default"],
    ...["core.untrackedCache=false", "core.splitIndex=false"],
    ...platform.hasModes ? ["core.fileMode=true"] : [],
  ],
};

export const UNMERGED = /^(U.|.U|AA|DD)/;

const OPERATIONS = {
  "MERGE_HEAD": "a merge",
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase",
  "CHERRY_PICK_HEAD": "a cherry-pick",
  "REVERT_HEAD": "a revert",
  "sequencer": "a series of picks",
  "BISECT_LOG": "a bisection",
};

export function open(project: Project, context: BackendContext): StatusReader {
  const git = new GitProject(project, context);
  const unpushed = ["rev-list", "-1", "--all", "--not", "--remotes", "--glob=refs/wthook"];
  return {
    statusOf: (tree) => statusOf(git, tree),
    baseOf: (tree) => baseOf(git, tree),
    async commitsOf(tree) {
      const { commits } = await historyOf(git, tree);
      const log = ["log", "--no-walk=unsorted", "--stdin", "--no-show-signature", "--format=%h %s"];
      return commits.length > 0
        ? lines(await git.repository.run(log, { input: commits.join("\n") }))
        : [];
    },
    unversioned: (names, tree) => unversioned(git, names, tree),
    async statusAsPart() {
      const gitDir = gitDirOf(project.checkout)!;
      return await statusOfSubmodule(git.checkout.at(project.checkout, gitDir), gitDir);
    },
    hasUnpushedCommits: async () => await git.repository.run(unpushed) !== "",
  };
}

async function statusOf(git: GitProject, tree: Tree): Promise<Status> {
  const entry = entryOf(tree);
  if (!hasEntry(tree) || !exists(join(tree.path, ".git"))) {
    throw new Failure(
      `${tree.path} is no longer a worktree of ${git.project.path}`,
      "if the project was moved, move it back or copy your files out of the worktree",
    );
  }
  const [status, { commits, allOnDisk }] = await together([
    statusOfFiles(git.in(tree), entry, tree.outputs),
    historyOf(git, tree),
  ]);
  status.commits += commits.length;
  status.allOnDisk &&= allOnDisk;
  return status;
}

/** The commits that only the tree holds, and whether all of them are checked out. */
async function historyOf(git: GitProject, tree: Tree) {
  if (isStillAtBase(tree)) return { commits: [], allOnDisk: true };
  const inTree = git.in(tree);
  const [aside, own] = await together([sideTips(inTree, entryOf(tree)), ownBranches(inTree, tree)]);
  const elsewhere = [...heldElsewhere(own), ...tree.base ? [tree.base.revision] : []];
  const tips = ["HEAD", ...aside, ...own.map((name) => `refs/heads/${name}`)];
  const commits = await commitsOnlyIn(inTree, tips, elsewhere);
  if (commits.length === 0) return { commits, allOnDisk: true };
  const notOnDisk = await commitsOnlyIn(inTree, tips, [...elsewhere, "HEAD"]);
  // Merged commits stay on their ref all the same.
  return {
    commits: await isOnDefaultBranch(inTree) ? notOnDisk : commits,
    allOnDisk: notOnDisk.length === 0,
  };
}

async function baseOf(git: GitProject, tree: Tree & { base: Base }): Promise<Base> {
  if (isStillAtBase(tree)) return tree.base;
  const revision = await git.in(tree).commit((await basesOf(git, tree))[0]!) ?? tree.base.revision;
  const isOnLine = revision === tree.base.revision ||
    await git.checkout.succeeds(["merge-base", "--is-ancestor", "--", revision, tree.base.label]);
  return { ...tree.base, revision, label: isOnLine ? tree.base.label : "commit" };
}

async function isOnDefaultBranch(git: Git): Promise<boolean> {
  const [head, tips] = await together([git.commit("HEAD"), defaultTips(git)]);
  // The tree may be on the default branch itself.
  for (const tip of tips) if (head && tip !== head && await isMerged(git, head, tip)) return true;
  return false;
}

const CARRIAGE_RETURN = 13;

/** git calls a file modified for ever if it was committed without its conversion, as with CRLF. */
async function withoutUntouched(git: Git, gitDir: string, edited: string[]): Promise<string[]> {
  const written = modifiedAt(join(gitDir, "index"));
  const suspects = edited.filter((path) => {
    const info = infoOf(at(git.folder, path));
    if (!info?.isFile || info.size > SMALL_FILE_BYTES) return false;
    return info.mtime!.getTime() <= written ||
      Deno.readFileSync(at(git.folder, path)).includes(CARRIAGE_RETURN);
  });
  if (suspects.length === 0) return edited;
  const folder = git.context.scratch();
  await git.try(["checkout-index", "-z", "--stdin", `--prefix=${folder}${SEPARATOR}`], {
    ...OFFLINE,
    input: nulTerminated(suspects),
  });
  return edited.filter((path) => !isSameFile(at(folder, path), at(git.folder, path)));
}

/** A view of the working tree in which no file is marked to be overlooked. */
export async function unmasked(git: Git) {
  const entries = await unusualEntries(git);
  const masked = entries.filter(({ tag, path }) =>
    tag.toUpperCase() === "S" ? exists(at(git.folder, path)) : tag === tag.toLowerCase()
  );
  if (masked.length === 0) return { view: git, entries };
  const view = git.withIndex(copyOfIndex(git));
  const input = nulTerminated(masked.map(({ path }) => path));
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
    await view.run(["update-index", flag, "-z", "--stdin"], { ...FULL_SIGHT, input });
  }
  return { view, entries };
}

async function statusOfFiles(git: Git, gitDir: string, outputs: string[] = []): Promise<Status> {
  const { view, entries } = await unmasked(git);
  const submodules = entries.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path);
  const status = emptyStatus();
  const flags = ["status", "--porcelain", "-z", "-uall", "--ignored=matching", "--renames"];
  const args = ["--no-optional-locks", ...flags, "--ignore-submodules=dirty"];
  const skipped = outputs.length > 0 ? join(git.context.scratch(), "outputs") : "";
  if (skipped) Deno.writeTextFileSync(skipped, outputs.map(literalPattern).join("\n"));
  const sight = { config: [...FULL_SIGHT.config, `core.excludesFile=${skipped}`] };
  const fields = nulSeparated(await view.run(args, sight)).values();
  for (const line of fields) {
    const [staged, onDisk] = line;
    // The old name follows as a field of its own.
    if (staged === "R" || onDisk === "R") status.renamedAway.push(fields.next().value!);
    const path = line.slice(3).replace(/\/$/, "");
    if (staged === "?") status.untracked.push(path);
    else if (staged === "!") status.ignored.push(path);
    else if (staged === " " && onDisk !== "A" && onDisk !== "R" && !submodules.includes(path)) {
      status.edited.push(path);
    } else status.scheduled.push(path);
    if (/[A-Z]/.test(staged!) && onDisk !== " ") status.restaged.push(path);
    if (UNMERGED.test(line)) status.unresolved.push(path);
  }
  status.scheduled = status.scheduled.concat(status.renamedAway);
  status.edited = await withoutUntouched(view, gitDir, status.edited);
  if (status.ignored.some((path) => !outputs.includes(path))) {
    // `status` also obeys info/exclude, which is the user's and not the project's.
    const others = await view.run(
      [
        "ls-files",
        "-z",
        "-o",
        "--exclude-per-directory=.gitignore",
        ...skipped ? [`--exclude-from=${skipped}`] : [],
      ],
      FULL_SIGHT,
    );
    status.untracked = nulSeparated(others).map((path) => path.replace(/\/$/, ""));
  }
  const operation = Object.entries(OPERATIONS).find(([file]) => exists(join(gitDir, file)));
  if (operation) status.other.push(unfinished(`${operation[1]} in progress`));

  for (const path of submodules) {
    const folder = at(git.folder, path);
    const partDir = gitDirOf(folder);
    if (partDir) addPart(status, path, await statusOfSubmodule(git.at(folder, partDir), partDir));
    else if (isFolder(folder)) status.untracked.push(path);
  }
  // git keeps the repository of a submodule that it set up even after `deinit` or `rm`.
  for (const repository of repositoriesBelow(join(gitDir, "modules"))) {
    const used = status.parts.some((path) => gitDirOf(at(git.folder, path)) === repository);
    if (used) continue;
    const commits = await submoduleCommits(git.at(repository, repository), repository);
    status.commits += commits;
    status.commitsNeedTree ||= commits > 0;
  }
  return status;
}

async function statusOfSubmodule(git: Git, gitDir: string) {
  const status = await statusOfFiles(git, gitDir);
  status.commits += await submoduleCommits(git, gitDir);
  return status;
}

async function submoduleCommits(git: Git, gitDir: string): Promise<number> {
  // A tag that was made here goes with the tree; the others came from elsewhere.
  const foreignTags = (await refsWithoutOwnCommits(git, ["refs/tags"])).map((ref) => `^${ref}`);
  const tips = ["HEAD", "refs/stash", ...await sideTips(git, gitDir), ...foreignTags];
  const elsewhere = ["--branches", "--tags", "--not", "--remotes", "--glob=refs/wthook"];
  return (await commitsOnlyIn(git, tips, elsewhere)).length;
}

function repositoriesBelow(folder: string): string[] {
  if (exists(join(folder, "HEAD"))) return [folder];
  return namesIn(folder).flatMap((name) => repositoriesBelow(join(folder, name)));
}

export function copyOfIndex(git: Git): string {
  const index = join(git.gitDir, "index");
  const copy = join(git.context.scratch(), "index");
  // The index's own time tells git which entries it cannot trust.
  const time = Deno.statSync(index).mtime!;
  Deno.copyFileSync(index, copy);
  Deno.utimeSync(copy, time, time);
  return copy;
}

import { join } from "@std/path";
import { at } from "../../files/paths.ts";
import { exists, infoOf } from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { isWithin } from "../../platform_paths.ts";
import { lines, nulSeparated } from "../../text.ts";
import { probeOrigin, remoteOptions } from "./base.ts";
import { Git } from "./client.ts";
import { gitDirOf, writeGitLink } from "./layout.ts";
import { missingSettings } from "./own_config.ts";

export interface IndexEntry {
  /** Lower case for assume-unchanged, "S" or "s" for skip-worktree. */
  tag: string;
  isSubmodule: boolean;
  object: string;
  path: string;
}

/** The index entries that are anything but plain files in plain view. */
export async function unusualEntries(git: Git): Promise<IndexEntry[]> {
  return nulSeparated(await git.run(["ls-files", "-z", "-s", "-v"]))
    .filter((line) => !/^[HM] 1[02]/.test(line))
    .map((line) => {
      const tab = line.indexOf("\t");
      const [tag = "", mode, object = ""] = line.slice(0, tab).split(" ");
      return { tag, isSubmodule: mode === "160000", object, path: line.slice(tab + 1) };
    });
}

async function submodulesOf(git: Git): Promise<IndexEntry[]> {
  if (!exists(join(git.folder, ".gitmodules"))) return [];
  return (await unusualEntries(git))
    .filter(({ isSubmodule, path }) => isSubmodule && infoOf(at(git.folder, path))?.isDirectory);
}

/** The submodules that are checked out, by their paths. */
export async function filledSubmodules(parent: Git): Promise<Map<string, Git>> {
  return new Map((await submodulesOf(parent)).flatMap(({ path }): [string, Git][] => {
    const folder = at(parent.folder, path);
    const gitDir = gitDirOf(folder);
    return gitDir ? [[path, parent.at(folder, gitDir)]] : [];
  }));
}

/**
 * Checks out each submodule that the user has initialised, from the user's objects. Its
 * repository lies inside the tree, so that it moves with it and goes with it.
 */
export async function fillSubmodules(
  parent: Git,
  userCheckout: string,
  only?: string[],
): Promise<void> {
  const { system } = parent;
  for (const { path, object } of await submodulesOf(parent)) {
    const folder = at(parent.folder, path);
    const userFolder = at(userCheckout, path);
    const source = gitDirOf(userFolder);
    if (!source || only?.includes(path) === false) continue;
    if (!gitDirOf(folder)) await cloneSubmodule(parent.at(userFolder, source), source, folder);
    const git = parent.at(folder, gitDirOf(folder)!);
    if (!await git.commit(object) && !await fetchCommit(git, object)) {
      system.note(`the submodule ${path} is empty: its commit is neither here nor within reach`);
      await git.run(["symbolic-ref", "HEAD", "refs/heads/unborn"]);
      continue;
    }
    await git.run(["update-ref", "refs/wthook/base", object]);
    await git.run(["checkout", "-q", "--detach", object, "--"]);
    await fillSubmodules(git, userFolder);
  }
}

async function cloneSubmodule(user: Git, source: string, folder: string): Promise<void> {
  const { system } = user;
  const local = { config: ["protocol.file.allow=always"] };
  const clone = ["clone", "-q", "--no-checkout", "--origin=origin", "--", source, folder];
  await user.at(folder).run(clone, local);
  const git = user.at(folder, join(folder, ".git"));
  // The user's own branches are not the worktree's work; the user's view of the server is useful.
  const branches = lines(
    await git.run(["for-each-ref", "--format=delete %(refname)", "refs/heads"]),
  );
  await git.run(["symbolic-ref", "HEAD", "refs/heads/unborn"]);
  await git.run(["update-ref", "--stdin"], { input: branches.map((line) => `${line}\n`).join("") });
  const remoteRefs = "+refs/remotes/origin/*:refs/remotes/origin/*";
  await git.run(
    ["fetch", "-q", "--prune", "--no-recurse-submodules", "--", source, remoteRefs],
    local,
  );

  await git.run(["config", "--remove-section", "remote.origin"]);
  // Its remotes, filters and identity: without them a commit could go out unencrypted.
  const settings = await git.settings("--includes", "--file", join(source, "config"));
  const carried = settings.filter(([key]) => !OWN_TO_A_CLONE.test(key));
  const add = async (settings: [string, string][]) => {
    for (const setting of settings) await git.run(["config", "--add", "--", ...setting]);
  };
  await add([["lfs.storage", join(source, "lfs")], ...carried]);
  await add(await missingSettings(user, git));
  const hooks = await user.run(["rev-parse", "--path-format=absolute", "--git-path", "hooks"], {
    hooks: true,
  });
  await git.run(["config", "--replace-all", "core.hooksPath", hooks.trim()]);
  const keys = { path: join(folder, ".git", "git-crypt"), target: join(source, "git-crypt") };
  if (exists(keys.target)) {
    await system.launcher.symlink([{ ...keys, type: platform.folderLinkType }]);
  }
}

const OWN_TO_A_CLONE =
  /^(core\.(worktree|bare|repositoryformatversion|filemode|sparse)|extensions\.|branch\.|include)/;

async function fetchCommit(git: Git, commit: string): Promise<boolean> {
  const config = await git.config();
  return (await probeOrigin(git, config, ["HEAD"])).code === 0 &&
    await git.succeeds(["fetch", "-q", "origin", commit], remoteOptions(git, config));
}

/** A submodule that git itself set up is tied to the worktree's entry by relative paths. */
export async function reconnectSubmodules(parent: Git, formerPath: string, entry: string) {
  if (!exists(join(entry, "modules"))) return;
  for (const { path } of await submodulesOf(parent)) {
    const folder = at(parent.folder, path);
    const former = at(formerPath, path);
    const gitDir = gitDirOf(folder, former);
    if (!gitDir) continue;
    if (isWithin(entry, gitDir)) {
      await parent.run(["config", "--file", join(gitDir, "config"), "core.worktree", folder]);
      writeGitLink(folder, gitDir);
    }
    await reconnectSubmodules(parent.at(folder, gitDir), former, entry);
  }
}

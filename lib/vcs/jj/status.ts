import { join, resolve } from "@std/path";
import { at } from "../../files/paths.ts";
import { infoOf, textOf, topOf } from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { run, together } from "../../process.ts";
import type { BackendContext } from "../backend.ts";
import { GITIGNORE, unversionedBy } from "../ignore_files.ts";
import { emptyStatus, type StatusReader } from "../status.ts";
import type { Project, Tree } from "../tree.ts";
import { committedIn, type FileChange, Jj } from "./client.ts";
import { basesRevset, commitsRevset, divergentCopies, leftCommits, ownRevset } from "./commits.ts";
import { gitDirOf } from "./layout.ts";
import { unseenEdits } from "./stale.ts";

export function open(project: Project, context: BackendContext): StatusReader {
  const user = new Jj(context, project.checkout);
  const ownLog = async (tree: Tree, revset: (own: string) => string, template?: string) =>
    await user.in(tree).log(revset(await ownRevset(user, tree)), template);
  return {
    async statusOf(tree) {
      const inTree = user.in(tree);
      const unseen = await unseenEdits(inTree);
      const read = () => inTree.pending();
      // A file that was once seen to be gone, and is back, is to jj a new one.
      async function withReturned(changes: FileChange[]): Promise<FileChange[]> {
        const back = changes.filter(({ status, from }) =>
          ["removed", "renamed"].includes(status) && infoOf(at(tree.path, from))?.isFile
        );
        if (unseen || back.length === 0) return changes;
        await inTree.track(back.map(({ from }) => from));
        return await read();
      }
      const [changes, versioned, unresolved, commits, aside] = await together([
        read().then(withReturned),
        committedIn(inTree),
        inTree.conflicted("@"),
        ownLog(tree, commitsRevset),
        together([divergentCopies(inTree), leftCommits(user, tree)]).then((
          found,
        ) => [...new Set(found.flat())]),
      ]);
      // jj tracks a new file as soon as it sees it, so that says nothing of what the agent meant.
      const status = {
        ...emptyStatus(),
        ...unversionedBy(tree.path, { dialects: [GITIGNORE], versioned }, undefined, tree.outputs),
      };
      const listed = new Set(status.untracked);
      for (const { status: word, from, path } of changes) {
        if (word !== "added" && word !== "copied") status.edited.push(from);
        if (word === "renamed") status.renamedAway.push(from);
        if (!versioned.has(path) && !listed.has(path)) status.scheduled.push(path);
      }
      const edited = [
        ...new Set([...status.edited, ...unseen?.filter((path) => versioned.has(path)) ?? []]),
      ];
      return {
        ...status,
        edited,
        unresolved,
        commits: commits.length + aside.length,
        allOnDisk: aside.length === 0,
      };
    },
    async baseOf(tree) {
      const { base } = tree;
      const bases = await ownLog(tree, basesRevset);
      const [revision] = bases;
      if (!revision || bases.includes(base.revision)) return base;
      const isTrunk = (await user.log(`${revision} & ::trunk()`)).length > 0;
      return { ...base, revision, label: isTrunk ? "trunk()" : "commit" };
    },
    commitsOf: (tree) =>
      ownLog(tree, commitsRevset, 'change_id.short(8) ++ " " ++ description.first_line()'),
    async unversioned(names, tree) {
      const jj = tree ? user.in(tree) : user;
      const [versioned, personal] = await together([
        committedIn(jj),
        personalIgnores(project, context),
      ]);
      return unversionedBy(
        jj.folder,
        { dialects: [{ ...GITIGNORE, personal }], versioned },
        names,
        tree?.outputs,
      );
    },
    hasUnpushedCommits: async () =>
      (await user.log("latest(mutable() ~ empty() ~ ::remote_bookmarks(remote=~exact:git))"))
        .length > 0,
  };
}

/** jj reads the same ones as git. */
async function personalIgnores(
  { repository, checkout }: Project,
  { system }: BackendContext,
): Promise<string> {
  const gitDir = gitDirOf(repository!);
  const { XDG_CONFIG_HOME, [platform.homeVariable]: home = "" } = system.env;
  const { git } = system.programs;
  const asked = git &&
    await run(system, [git, `--git-dir=${gitDir}`, "config", "--path", "core.excludesFile"], {
      cwd: topOf(checkout),
    });
  const own = (asked && asked.stdout.trim()) ||
    join(XDG_CONFIG_HOME || join(home, ".config"), "git", "ignore");
  return [resolve(checkout, own), join(gitDir, "info", "exclude")].map((file) => textOf(file) ?? "")
    .join("\n");
}

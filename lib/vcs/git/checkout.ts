import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { exists, infoOf, isFolder, modifiedAt, textOf } from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { delay, required, together } from "../../process.ts";
import { digest, lines, SECOND } from "../../text.ts";
import type { Base, Plan, Request, Tree } from "../backend.ts";
import { resolveBase } from "./base.ts";
import { dropBranchIfUnused, enterBranch, validBranchName } from "./branch.ts";
import { type CallOptions, type Config, type GitProject, OFFLINE } from "./client.ts";
import { gitDirOf } from "./layout.ts";
import { defaultTips, isMerged } from "./merged.ts";
import { shareIdentity } from "./own_config.ts";
import { PIN_REASON } from "./registry.ts";
import { narrow } from "./sparse.ts";
import { fillSubmodules } from "./submodules.ts";

export async function planCheckout(git: GitProject, request: Request): Promise<Plan> {
  await ensureOwned(git, request.caller);
  const config = await git.config();
  const branch = request.branch && validBranchName(request.branch);
  const [{ base, isCallers }, earlier] = await together([
    resolveBase(git, request, config),
    branch ? earlierTips(git, branch) : undefined,
  ]);
  const resumed = earlier && await tipToResume(git, branch!, earlier, base);
  const commit = resumed ?? base.revision;
  if (commit !== base.revision) {
    git.system.note(`the branch ${branch} already exists, so the worktree starts from it`);
  }
  const isUntrusted = base.source === "request" || (isCallers && request.untrusted) ||
    ((isCallers || resumed !== undefined) && await holdsRequest(git, commit));
  // git gives a new worktree the sparse patterns of the one that it is asked from.
  const callerDir = gitDirOf(request.caller) ?? git.common;
  const finish = async (tree: Tree) => {
    if (!request.forSpare) await fillSubmodules(git.in(tree), git.project.checkout);
  };
  const encrypted = isFolder(join(git.common, "git-crypt"));
  const conditions = () => checkoutConditions(git, request, config, callerDir);
  const writing: CallOptions = {
    config: [
      ...config.has("checkout.workers") ? [] : ["checkout.workers=0"],
      ...request.forSpare ? OFFLINE.config : [],
    ],
  };
  return {
    base,
    branch,
    isUntrusted,
    // Decrypted files are secrets.
    allowsSpares: !encrypted,
    async build(tree) {
      const flags = ["-q", "--no-checkout", "--detach", "--lock", `--reason=${PIN_REASON}`];
      await git.withEntries(async () => {
        await git.repository.withGitDir(callerDir).run([
          "worktree",
          "add",
          ...flags,
          "--",
          tree.path,
          commit,
        ]);
        if (request.sparsePaths.length > 0) await narrow(git, tree, request.sparsePaths, config);
      });
      if (encrypted) await shareKeys(git, tree);
      await git.in(tree).run(["read-tree", "-u", "--reset", "HEAD"], writing);
      await finish(tree);
    },
    async stamp(tree) {
      await settle(git, tree);
      return `${commit} ${await conditions()}`;
    },
    async adopt(tree, stamp) {
      const [built = "", builtUnder] = stamp.split(" ");
      if (builtUnder !== await conditions()) return false;
      const inTree = git.in(tree);
      const status = ["--no-optional-locks", "status", "--porcelain", "-unormal", "--ignored"];
      if (await inTree.answer(status) !== "") return false;
      if (built === commit) return await finish(tree).then(() => true);
      // New attributes can change how an otherwise unchanged file is checked out.
      const attributes = [":(glob)**/.gitattributes", ".lfsconfig"];
      if (
        !await inTree.succeeds(["diff-tree", "-r", "--quiet", built, commit, "--", ...attributes])
      ) {
        return false;
      }
      await inTree.run(["read-tree", "-u", "-m", built, commit], writing);
      await inTree.run(["update-ref", "--no-deref", "-m", "wthook: base", "HEAD", commit]);
      await finish(tree);
      return true;
    },
    async open(tree) {
      const entered = branch && await enterBranch(git, tree, branch);
      await shareIdentity(git, tree);
      // Hook managers run scripts from the tree, which in a pull request are a stranger's.
      if (!isUntrusted) await postCheckout(git, tree, commit);
      return { base, branch: entered };
    },
  };
}

/** git checks who owns a repository only when it has to find it, so it is asked to. */
async function ensureOwned(git: GitProject, caller: string): Promise<void> {
  for (const folder of new Set([git.project.checkout, caller])) {
    const paths = [folder, join(folder, ".git"), git.common];
    if (
      platform.hasModes && paths.every((path) => (infoOf(path)?.uid ?? Deno.uid()) === Deno.uid())
    ) continue;
    const { code, stderr } = await git.checkout.at(folder).try(["rev-parse", "--git-dir"]);
    if (code !== 0) {
      throw new Failure(
        `git refuses to work in ${folder}`,
        "if you trust its owner, follow git's advice",
        stderr,
      );
    }
  }
}

/** Where an earlier tree of this name left its branch: here, and on the server. */
async function earlierTips(git: GitProject, branch: string) {
  const refs = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  const found = lines(
    await git.repository.run(["for-each-ref", "--format=%(refname) %(objectname)", ...refs]),
  );
  const [local, pushed] = refs.map((ref) =>
    found.find((line) => line.startsWith(`${ref} `))?.slice(ref.length + 1)
  );
  return local || pushed ? { local, pushed } : undefined;
}

/** An existing branch is taken as it is, never reset. Undefined if the base is to be used. */
async function tipToResume(
  git: GitProject,
  branch: string,
  { local, pushed }: { local?: string; pushed?: string },
  base: Base,
): Promise<string | undefined> {
  const { repository } = git;
  // It may have been merged since that tree went.
  if (local) await git.withEntries(() => dropBranchIfUnused(git, branch));
  let tip = local && await repository.commit(`refs/heads/${branch}`);
  if (!tip && pushed && base.source !== "given") {
    const targets = [base.revision, ...await defaultTips(repository)];
    const merged = await together(
      [...new Set(targets)].map((into) => isMerged(repository, pushed, into)),
    );
    if (!merged.includes(true)) tip = pushed;
  }
  if (!tip || base.source !== "request") return tip;
  return await repository.succeeds(["merge-base", "--is-ancestor", base.revision, tip])
    ? tip
    : undefined;
}

/** Whether the commit holds a pull request that neither the user nor the default branch has taken. */
async function holdsRequest(git: GitProject, commit: string): Promise<boolean> {
  const list = ["for-each-ref", "--count=1", `--merged=${commit}`];
  const requests = "refs/remotes/origin/pull/";
  if (await git.repository.run([...list, requests]) === "") return false;
  const trusted = [await git.checkout.commit("HEAD") ?? [], await defaultTips(git.repository)]
    .flat();
  return await git.repository.run([
    ...list,
    ...trusted.map((tip) => `--no-merged=${tip}`),
    requests,
  ]) !== "";
}

/** A digest of all but the commit that decides which bytes a checkout has. */
function checkoutConditions(
  git: GitProject,
  request: Request,
  config: Config,
  callerDir: string,
): Promise<string> {
  const userAttributes = git.userFile(config, "core.attributesfile", "attributes");
  const files = [join(git.common, "info/attributes"), join(callerDir, "info/sparse-checkout")];
  return digest(JSON.stringify([
    [...config].filter(([key]) =>
      /^(core|filter|index|feature|lfs)\./.test(key) &&
      !/\.(repositoryformatversion|logallrefupdates)$/.test(key)
    ),
    [...files, userAttributes].map(textOf),
    request.sparsePaths,
    ...exists(join(callerDir, "config.worktree"))
      ? [textOf(join(callerDir, "config.worktree"))]
      : [],
    git.system.env.GIT_LFS_SKIP_SMUDGE,
  ]));
}

/** git-crypt looks for its keys in the worktree's own entry, where only git may write. */
async function shareKeys(git: GitProject, tree: Tree): Promise<void> {
  const entry = git.entryOf(tree);
  const patch = [
    "diff --git a/git-crypt b/git-crypt\nnew file mode 120000",
    "--- /dev/null\n+++ b/git-crypt\n@@ -0,0 +1 @@",
    "+../../git-crypt\n\\ No newline at end of file\n",
  ].join("\n");
  await git.checkout.at(entry, entry).run(["apply"], {
    input: patch,
    config: ["core.symlinks=true"],
  });
}

async function postCheckout(git: GitProject, tree: Tree, commit: string): Promise<void> {
  const noCommit = "0".repeat(commit.length);
  const hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, commit, "1"];
  const outcome = await git.checkout.at(tree.path).try(hook, { hooks: true, chatty: true });
  required("the post-checkout hook", outcome);
}

/** git reads every file that is as new as the index again, until the index is a second newer. */
export async function settle(git: GitProject, tree: Tree): Promise<void> {
  const written = modifiedAt(join(git.entryOf(tree), "index"));
  await delay(Math.min(SECOND, SECOND - written % SECOND + written - Date.now()) + 20);
  // Unlike `update-index`, this gives way to an agent's own git.
  await git.in(tree).try(["status", "--porcelain", "-uno"]);
}

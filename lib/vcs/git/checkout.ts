import { join } from "@std/path";
import { isFolder, modifiedAt, textOf } from "../../files/read.ts";
import { delay, required, together } from "../../process.ts";
import { digest, SECOND } from "../../text.ts";
import type { Base, Plan, Request, Tree } from "../backend.ts";
import { resolveBase } from "./base.ts";
import { dropBranchIfUnused, enterBranch, validBranchName } from "./branch.ts";
import { type CallOptions, type Config, Git, type GitProject } from "./client.ts";
import { PIN_REASON } from "./registry.ts";
import { narrow } from "./sparse.ts";
import { fillSubmodules } from "./submodules.ts";

// A spare must not reach a server for LFS objects or the blobs of a partial clone.
const OFFLINE = ["protocol.allow=never", "lfs.url=offline://", "credential.helper="];

export async function planCheckout(git: GitProject, request: Request): Promise<Plan> {
  const config = await git.repository.config();
  const branch = request.branch && validBranchName(request.branch);
  const [base, existing] = await together([
    resolveBase(git, request, config),
    branch && git.repository.commit(`refs/heads/${branch}`),
  ]);
  const branchTip = branch && existing && await tipToResume(git, branch, base);
  if (branchTip && branchTip !== base.revision) {
    git.system.note(`the branch ${branch} already exists, so the worktree starts from it`);
  }
  const commit = branchTip || base.revision;
  const encrypted = isFolder(join(git.common, "git-crypt"));
  const conditions = () => checkoutConditions(git, request, config);
  const writing: CallOptions = {
    config: [
      ...config.has("checkout.workers") ? [] : ["checkout.workers=0"],
      ...request.forSpare ? OFFLINE : [],
    ],
  };
  return {
    base,
    branch,
    // Decrypted files are secrets.
    allowsSpares: !encrypted,
    async build(tree) {
      const flags = ["-q", "--no-checkout", "--detach", "--lock", `--reason=${PIN_REASON}`];
      await git.withEntries(async () => {
        await git.repository.run(["worktree", "add", ...flags, "--", tree.path, commit]);
        if (request.sparsePaths.length > 0) await narrow(git, tree, request.sparsePaths, config);
      });
      if (encrypted) await shareKeys(git, tree);
      await git.in(tree).run(["read-tree", "-u", "--reset", "HEAD"], writing);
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
      if (built === commit) return true;
      // New attributes can change how an otherwise unchanged file is checked out.
      const attributes = [":(glob)**/.gitattributes", ".lfsconfig"];
      if (
        !await inTree.succeeds(["diff-tree", "-r", "--quiet", built, commit, "--", ...attributes])
      ) {
        return false;
      }
      await inTree.run(["read-tree", "-u", "-m", built, commit], writing);
      await inTree.run(["update-ref", "--no-deref", "-m", "wthook: base", "HEAD", commit]);
      return true;
    },
    async open(tree) {
      const entered = branch && await enterBranch(git, tree, branch);
      await fillSubmodules(git.in(tree), git.project.checkout);
      // Hook managers run scripts from the tree, which in a pull request are a stranger's.
      if (!request.untrusted && base.source !== "request") await postCheckout(git, tree, commit);
      return { branch: entered };
    },
  };
}

/** An existing branch is taken as it is, never reset. Undefined if the base is to be used. */
async function tipToResume(
  git: GitProject,
  branch: string,
  base: Base,
): Promise<string | undefined> {
  // An earlier tree's branch may have been merged since that tree went.
  await git.withEntries(() => dropBranchIfUnused(git, branch));
  const tip = await git.repository.commit(`refs/heads/${branch}`);
  if (!tip || base.source !== "request") return tip;
  const hasRequest = await git.repository.succeeds([
    "merge-base",
    "--is-ancestor",
    base.revision,
    tip,
  ]);
  return hasRequest ? tip : undefined;
}

/** A digest of all but the commit that decides which bytes a checkout has. */
function checkoutConditions(git: GitProject, request: Request, config: Config): Promise<string> {
  const userAttributes = git.userFile(config, "core.attributesfile", "attributes");
  const files = ["info/attributes", "info/sparse-checkout"].map((name) => join(git.common, name));
  return digest(JSON.stringify([
    [...config].filter(([key]) =>
      /^(core|filter|index|feature|lfs)\./.test(key) && !key.endsWith(".repositoryformatversion")
    ),
    [...files, userAttributes].map(textOf),
    request.sparsePaths,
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
  await Git.at(git.system, entry, entry).run(["apply"], {
    input: patch,
    config: ["core.symlinks=true"],
  });
}

async function postCheckout(git: GitProject, tree: Tree, commit: string): Promise<void> {
  const noCommit = "0".repeat(commit.length);
  const hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, commit, "1"];
  const outcome = await new Git(git.system, tree.path).try(hook, { hooks: true, chatty: true });
  required("the post-checkout hook", outcome);
}

/** git reads every file that is as new as the index again, until the index is a second newer. */
export async function settle(git: GitProject, tree: Tree): Promise<void> {
  const written = modifiedAt(join(git.entryOf(tree), "index"));
  await delay(Math.min(SECOND, SECOND - written % SECOND + written - Date.now()) + 20);
  // Unlike `update-index`, this gives way to an agent's own git.
  await git.in(tree).try(["status", "--porcelain", "-uno"]);
}

import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { exists, infoOf, isFolder, modifiedAt, textOf } from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { delay, required, together } from "../../process.ts";
import { digest, SECOND } from "../../text.ts";
import type { Tree } from "../tree.ts";
import type { Plan, TreeRequest } from "../trees.ts";
import { DEFAULT_REFS, holdsRequest, readRefs, resolveBase } from "./base.ts";
import { enterBranch, validBranchName } from "./branch.ts";
import { type CallOptions, FORCED, type GitProject, OFFLINE } from "./client.ts";
import { entryOf, gitDirOf, type GitTree, PIN_REASON } from "./layout.ts";
import { movedIntoPlace } from "./moves.ts";
import { shareIdentity } from "./own_config.ts";
import { pushedRef, refsOf, tipToResume } from "./resume.ts";
import { narrow, narrowLike } from "./sparse.ts";
import { fillSubmodules } from "./submodules.ts";

export async function planCheckout(git: GitProject, request: TreeRequest): Promise<Plan> {
  await ensureOwned(git, request.caller);
  const branch = request.branch && validBranchName(request.branch);
  const wanted = [...DEFAULT_REFS, ...branch ? refsOf(branch) : []];
  const [config, refs] = await together([git.config(), readRefs(git, wanted)]);
  const { base, isCallers } = await resolveBase(git, request, refs);
  const resumed = branch ? await tipToResume(git, branch, refs, base) : undefined;
  const commit = resumed ?? base.revision;
  if (commit !== base.revision) {
    git.system.note(`the branch ${branch} already exists, so the worktree starts from it`);
  }
  const isUntrusted = base.source === "request" || (isCallers && request.untrusted) ||
    ((isCallers || !!resumed) && await holdsRequest(git, commit));
  // git gives a new worktree the sparse patterns of the one that it is asked from.
  const callerDir = gitDirOf(request.caller) ?? git.common;
  const fromCaller = git.repository.withGitDir(callerDir);
  const fillParts = async (tree: Tree) => {
    if (!request.forSpare) await fillSubmodules(git.in(tree), git.project.checkout);
  };
  const keys = join(git.common, "git-crypt");
  const encrypted = isFolder(keys);
  const conditions = () => checkoutConditions(git, request, callerDir);
  const writing = (): CallOptions => ({
    config: [
      ...config.has("checkout.workers") || request.isCrowded?.() ? [] : ["checkout.workers=0"],
      ...request.forSpare ? OFFLINE.config : [],
    ],
  });
  return {
    base,
    isUntrusted,
    // Decrypted files are secrets.
    allowsSpares: !encrypted,
    async build(tree) {
      const flags = ["-q", "--no-checkout", "--detach", "--lock", `--reason=${PIN_REASON}`];
      await git.withEntries(async () => {
        await fromCaller.run(["worktree", "add", ...flags, "--", tree.path, commit]);
        if (request.sparsePaths.length > 0) await narrow(git, tree, request.sparsePaths);
        else await narrowLike(git, tree, callerDir);
      });
      // git-crypt looks for its keys in the worktree's own entry.
      const link = {
        path: join(entryOf(tree), "git-crypt"),
        target: keys,
        type: platform.folderLinkType,
      };
      if (encrypted) await git.system.launcher.symlink([link]);
      await git.in(tree).run(["read-tree", "-u", "--reset", "HEAD"], writing());
      await fillParts(tree);
    },
    async stamp(tree) {
      await settle(git, tree);
      return `${commit} ${await conditions()}`;
    },
    async adopt(tree, stamp) {
      const [built = "", builtUnder] = stamp.split(" ");
      if (builtUnder !== await conditions()) return false;
      const inTree = git.in(tree);
      if (built === commit) return await fillParts(tree).then(() => true);
      // New attributes can change how an otherwise unchanged file is checked out.
      const attributes = [":(glob)**/.gitattributes", ".lfsconfig"];
      if (
        !await inTree.succeeds(["diff-tree", "-r", "--quiet", built, commit, "--", ...attributes])
      ) {
        return false;
      }
      await inTree.run(["read-tree", "-u", "-m", built, commit], writing());
      await inTree.run(["update-ref", "--no-deref", "-m", "wthook: base", "HEAD", commit]);
      await fillParts(tree);
      return true;
    },
    async finish(tree: GitTree, from) {
      // Noted first, so that a crash cannot leave the branch behind.
      tree.remember({ branch });
      await movedIntoPlace(git, tree, from);
      const entered = branch && await enterBranch(git, tree, branch);
      if (entered !== branch) tree.remember({ branch: entered });
      const pushed = branch && entered === branch && pushedRef(branch, refs);
      // The upstream went with the branch, once the server had all of it.
      if (pushed && resumed === refs.get(pushed)?.revision) {
        await git.withEntries(() =>
          git.repository.try(["branch", "-q", `--set-upstream-to=${pushed}`, "--", branch])
        );
      }
      await shareIdentity(git, tree);
      // Hook managers run scripts from the tree, which in a pull request are a stranger's.
      if (!isUntrusted) await postCheckout(git, tree, commit);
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

/** A digest of all but the commit that decides which bytes a checkout has. */
async function checkoutConditions(git: GitProject, request: TreeRequest, callerDir: string) {
  const config = await git.config();
  const userAttributes = git.userFile(config, "core.attributesfile", "attributes");
  const files = [join(git.common, "info/attributes"), join(callerDir, "info/sparse-checkout")];
  return await digest(JSON.stringify([
    [...new Map([...config, ...FORCED])].filter(([key]) =>
      /^(core|filter|index|feature|lfs)\./.test(key) &&
      !key.endsWith(".repositoryformatversion")
    ),
    [...files, userAttributes].map(textOf),
    request.sparsePaths,
    ...exists(join(callerDir, "config.worktree"))
      ? [textOf(join(callerDir, "config.worktree"))]
      : [],
    git.system.env.GIT_LFS_SKIP_SMUDGE,
  ]));
}

/** git has `hook run` from 2.36, and no alias replaces a command that it has. */
const HOOK_RUN = 'alias.hook=!run() { hook=$(git rev-parse --git-path "hooks/$3"); shift 4; ' +
  '[ ! -x "$hook" ] || "$hook" "$@"; }; run';

async function postCheckout(git: GitProject, tree: Tree, commit: string): Promise<void> {
  const config = await git.config();
  const mayHaveOne = exists(join(git.common, "hooks", "post-checkout")) ||
    [...config.keys()].some((key) => /^hook\.|^core\.hookspath$/.test(key));
  if (!mayHaveOne) return;
  const noCommit = "0".repeat(commit.length);
  const hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, commit, "1"];
  const outcome = await git.checkout.at(tree.path).try(hook, {
    hooks: true,
    chatty: true,
    config: [HOOK_RUN],
  });
  required("the post-checkout hook", outcome);
}

/** git reads every file that is as new as the index again, until the index is a second newer. */
export async function settle(git: GitProject, tree: Tree): Promise<void> {
  const written = modifiedAt(join(entryOf(tree), "index"));
  await delay(Math.min(SECOND, SECOND - written % SECOND + written - Date.now()) + 20);
  // Unlike `update-index`, this gives way to an agent's own git.
  await git.in(tree).try(["status", "--porcelain", "-uno"]);
}

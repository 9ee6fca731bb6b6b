import { at, covers, inCone } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { replaceFile } from "../../files/write.ts";
import { required, together } from "../../process.ts";
import { lines, SECOND } from "../../text.ts";
import { unversionedBy } from "../ignore_files.ts";
import { markAsOwn } from "../ownership.ts";
import type { Project, Tree } from "../tree.ts";
import type { Plan, TreeRequest } from "../trees.ts";
import { committedIn, Jj, type JjTree, literal } from "./client.ts";
import { resolveBase } from "./commits.ts";
import { isColocated, settingsIdOf } from "./layout.ts";
import { makeCurrent } from "./stale.ts";

export async function planCheckout(
  user: Jj,
  project: Project,
  request: TreeRequest,
): Promise<Plan> {
  const caller = request.caller === user.folder ? user : user.in({ path: request.caller });
  // This also takes in what git has done in a colocated repository. There is no fetch, as that can
  // rewrite the user's own commits.
  const isFresh = await user.snapshot().catch(() => false);
  if (caller !== user) await caller.snapshot();
  const { base, parents, change } = await resolveBase(user, caller, request);
  const patterns = await sparsePatterns(caller, base.revision, request.sparsePaths);
  const nameFor = ({ name, id }: Tree) =>
    name ? `${name}-${id.slice(2, 6)}${id.slice(14)}` : `wthook-spare-${id.slice(2)}`;
  const begin = (tree: JjTree) =>
    tree.remember({ change, since: new Date(Date.now() - SECOND).toISOString() });

  return {
    base,
    // Each would stand in the user's `jj log`.
    allowsSpares: request.wantsSpares === true,

    async build(tree: JjTree) {
      const inTree = user.in(tree);
      const workspace = nameFor(tree);
      tree.remember({ workspace });
      begin(tree);
      // The files are written afterwards, so that a burst takes turns only for this.
      const add = [
        "workspace",
        "add",
        `--name=${workspace}`,
        "--sparse-patterns=empty",
        ...parents.map((parent) => `--revision=${parent}`),
        // From 0.46, jj would also make a git worktree, which could not follow the tree's moves.
        "--config=git.colocate=false",
        "--",
        tree.path,
      ];
      const added = await user.try(isFresh ? add : ["--ignore-working-copy", ...add]);
      // Where it cannot snapshot, as in a stale workspace, jj gets only as far as an empty one at the root.
      if (isFresh) required("jj workspace add", added);
      else if (!exists(at(tree.path, ".jj"))) throw user.staleFailure();
      // jj writes a relative path, and the tree is going to move.
      replaceFile(at(tree.path, ".jj/repo"), project.repository!);
      if (!isFresh) await inTree.run(["new", ...parents]);
      await inTree.run(["sparse", "set", "--clear", ...patterns.map((path) => `--add=${path}`)]);
      markAsOwn(tree, ".jj");
    },

    async stamp(tree) {
      await user.in(tree).snapshot();
      return patterns.join("\0");
    },

    async adopt(tree: JjTree, stamp) {
      const inTree = user.in(tree);
      if (stamp !== patterns.join("\0")) return false;
      if ((await inTree.log("@-")).join() !== parents.join()) await inTree.run(["new", ...parents]);
      await inTree.run(["workspace", "rename", "--", nameFor(tree)]);
      tree.remember({ workspace: nameFor(tree) });
      begin(tree);
      return true;
    },

    async finish(tree) {
      if (isColocated(project)) {
        await (await import("./git_features.ts")).noteGitFeatures(user.in(tree), project);
      }
    },
  };
}

/** jj takes whole folders, so the files in the folders above them are named one by one. */
async function sparsePatterns(caller: Jj, revision: string, cone: string[]): Promise<string[]> {
  if (cone.length === 0) return lines(await caller.read(["sparse", "list"]));
  const wanted = new Set(cone);
  const above = (await caller.files(revision)).filter((path) =>
    inCone(cone, path, false) && !covers(wanted, path)
  );
  return [...cone, ...above];
}

/**
 * jj has no ignore file for one workspace, but it has settings for one. Unlike the project's
 * .gitignore, these hold on whichever commit the agent goes to.
 */
export async function neverTrack(inTree: Jj, tree: Tree, paths: string[]): Promise<void> {
  // With an id that is known beforehand, wthook can be granted the folder, and delete it with the tree.
  const idFile = at(tree.path, ".jj/workspace-config-id");
  if (!exists(idFile)) Deno.writeTextFileSync(idFile, settingsIdOf(tree));
  const tracked = (await inTree.read(["config", "get", "snapshot.auto-track"])).trim();
  const rest = `(${tracked}) ~ (${paths.map((path) => `root:${literal(path)}`).join(" | ")})`;
  await inTree.read(["config", "set", "--workspace", "snapshot.auto-track", JSON.stringify(rest)]);
}

export async function isUntouched(spare: Jj): Promise<boolean> {
  await makeCurrent(spare);
  const [versioned, blank] = await together([
    committedIn(spare),
    spare.log('@ & empty() & description(exact:"") & visible_heads()'),
  ]);
  return blank.length > 0 &&
    unversionedBy(spare.folder, { dialects: [], versioned }).untracked.length === 0;
}

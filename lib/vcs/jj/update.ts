import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { at } from "../../files/paths.ts";
import { areSameSmallFiles } from "../../files/read.ts";
import { inTheWayOf } from "../../files/walk.ts";
import { required, together } from "../../process.ts";
import { ensureUnedited, putInto, reconcile } from "../reconcile.ts";
import { following, type TreeRequest, type Update } from "../trees.ts";
import { Jj, type JjTree } from "./client.ts";
import { basesRevset, madeSince, ownRevset, resolveBase } from "./commits.ts";
import { exported } from "./export.ts";
import { makeCurrent } from "./stale.ts";

/** jj would record a conflict and go on, so the rebase is first tried on duplicates. */
export async function planUpdate(user: Jj, tree: JjTree, asked: TreeRequest): Promise<Update> {
  const [inTree, request] = [user.in(tree), following(tree, asked)];
  await makeCurrent(inTree);
  const followsServer = request.revision === undefined
    ? request.baseRef === "fresh"
    : /\w@\w|trunk\(/.test(request.revision);
  if (!await user.snapshot()) throw user.staleFailure();
  if (followsServer && await user.read(["git", "remote", "list"]) !== "") {
    const fetched = await user.try(["git", "fetch"]);
    if (fetched.code !== 0) {
      throw new Failure(
        "cannot find the newest base: jj git fetch failed",
        "fix what it reports, then retry",
        fetched.stderr,
      );
    }
    await makeCurrent(inTree);
  }
  const { change, ...base } = await resolveBase(user, user, request);
  const own = await ownRevset(user, tree);
  const hasIt = await inTree.log(
    `${base.revision} & ${asked.revision === undefined ? "::@" : basesRevset(own)}`,
  );
  if (hasIt.length > 0) return { base, conflicts: [] };

  const { since, change: former } = tree.state;
  const [taken] = await inTree.log(
    `(::@ ~ ${own} ~ ::(${base.revision} | change_id(${former}))) & ${madeSince(since!)}`,
    "change_id.short()",
  );
  if (taken) {
    throw new Failure(
      `your working copy rests on the worktree's commit ${taken}, which would have to move`,
      "move yours elsewhere, or rebase both with jj",
    );
  }
  const onto = [`--onto=${base.revision}`];
  const made = await inTree.try([
    "--config=templates.commit_summary=commit_id",
    "duplicate",
    ...onto,
    "--",
    own,
  ]);
  required("jj duplicate", made);
  const copies = made.stderr.match(/(?<= as )[0-9a-f]{40,}/g)!.join(" | ");
  const [conflicts, changes] = await together([
    inTree.conflicted(copies),
    inTree.diff("@", `heads(${copies})`),
  ])
    .finally(() => inTree.read(["abandon", "--", copies]));
  const added = changes.filter(({ status }) => status !== "modified" && status !== "removed").map((
    { path },
  ) => path);
  // A new file that the base has gained too, as after an apply and a commit, is no obstacle.
  const inWay = inTheWayOf(tree.path, added, new Set(changes.map(({ from }) => from)));
  const { folder } = await exported(inTree, base.revision, [...conflicts, ...inWay]);
  const isTwin = (path: string) => areSameSmallFiles(at(folder, path), at(tree.path, path));
  const { twins = [], rivals = [] } = Object.groupBy(
    inWay,
    (path) => isTwin(path) ? "twins" : "rivals",
  );
  // A conflict would stay in each commit below the working copy's.
  if (conflicts.length > 0 && copies.includes("|")) {
    return { base, conflicts: [...conflicts, ...rivals] };
  }
  const settled = await reconcile(user.context, request, [...conflicts, ...rivals], {
    ours: tree.path,
    theirs: folder,
  });
  return {
    base,
    conflicts: settled.conflicts,
    async carryOut() {
      await ensureUnedited(tree.path, settled.files);
      for (const path of twins) deleteTree(at(tree.path, path));
      await inTree.track(rivals);
      await inTree.run(["rebase", `--source=roots(${own})`, ...onto]);
      tree.remember({ change });
      putInto(tree.path, settled.files);
      await inTree.snapshot();
    },
  };
}

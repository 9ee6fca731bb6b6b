import { Failure } from "../../errors.ts";
import { inTheWayOf } from "../../files/walk.ts";
import { required, together } from "../../process.ts";
import { following, type TreeRequest, type Update } from "../trees.ts";
import { Jj, type JjTree } from "./client.ts";
import { basesRevset, ownRevset, resolveBase } from "./commits.ts";

/** jj would record a conflict and go on, so the rebase is first tried on duplicates. */
export async function planUpdate(user: Jj, tree: JjTree, asked: TreeRequest): Promise<Update> {
  const [inTree, request] = [user.in(tree), following(tree, asked)];
  await inTree.sync(tree.outputs);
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
    await inTree.sync(tree.outputs);
  }
  const { change, ...base } = await resolveBase(user, user, request);
  const own = await ownRevset(user, tree);
  const hasIt = await inTree.log(
    `${base.revision} & ${asked.revision === undefined ? "::@" : basesRevset(own)}`,
  );
  if (hasIt.length > 0) return { base, conflicts: [] };

  const onto = [`--onto=${base.revision}`];
  const made = await inTree.try([
    "duplicate",
    "--config=templates.commit_summary=commit_id",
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
  return {
    base,
    conflicts: [
      ...conflicts,
      ...inTheWayOf(tree.path, added, new Set(changes.map(({ from }) => from))),
    ],
    async carryOut() {
      await inTree.run(["rebase", `--source=roots(${own})`, ...onto]);
      tree.remember({ change });
    },
  };
}

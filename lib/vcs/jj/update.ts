import { Failure } from "../../errors.ts";
import { batches, required } from "../../process.ts";
import { commitsClash, following, type Moving, type TreeRequest, type Update } from "../trees.ts";
import { exactFiles, Jj, type JjTree } from "./client.ts";
import {
  basesRevset,
  changesRevset,
  madeSince,
  mergeOf,
  ownRevset,
  resolveBase,
} from "./commits.ts";
import { exported } from "./export.ts";
import { makeCurrent } from "./stale.ts";

export interface JjDestination {
  parents: string;
  /** The revset of the new parents, and one commit with their files. */
  revision: string;
  files: string;
  change: string;
  label: string;
}

export async function planUpdate(user: Jj, tree: JjTree, asked: TreeRequest): Promise<Update> {
  const inTree = user.in(tree);
  const request = following(tree, asked);
  await makeCurrent(inTree);
  if (!await user.snapshot()) throw user.staleFailure();
  if (await fetchIfFollowed(user, request)) await makeCurrent(inTree);
  const caller = request.caller === user.folder ? user : user.in({ path: request.caller });
  const { base, parents, change } = await resolveBase(user, caller, request);
  const revision = `(${parents.join(" | ")})`;
  const own = await ownRevset(user, tree);
  const lacking = await inTree.log(
    `${revision} ~ ${asked.revision === undefined ? "::@" : basesRevset(own)}`,
  );
  if (lacking.length === 0) return { base };

  const { since, change: former } = tree.state;
  const [taken] = await inTree.log(
    `(::@ ~ ${own} ~ ::(${revision} | ${changesRevset(former!)})) & ${madeSince(since!)}`,
    "change_id.short()",
  );
  if (taken) {
    throw new Failure(
      `your working copy rests on the worktree's commit ${taken}, which would have to move`,
      "move yours elsewhere, or rebase both with jj",
    );
  }
  const files = await mergeOf(inTree, parents);
  const incoming = await inTree.diff(
    await mergeOf(inTree, await inTree.log(basesRevset(own))),
    files,
  );
  const destination: JjDestination = {
    parents: await parentsOf(inTree),
    revision,
    files,
    change,
    label: base.label,
  };
  return {
    base,
    move: {
      paths: [
        ...new Set(
          incoming.flatMap(({ status, from, path }) => status === "renamed" ? [from, path] : path),
        ),
      ],
      renames: incoming.filter(({ status }) => status === "renamed").map(({ from, path }) => ({
        from,
        to: path,
      })),
      snapshot: (paths) => exported(inTree, files, paths),
      destination,
    },
  };
}

const parentsOf = async (inTree: Jj) => (await inTree.log("@-")).join();

async function fetchIfFollowed(user: Jj, { revision, baseRef }: TreeRequest): Promise<boolean> {
  const followsServer = revision === undefined
    ? baseRef === "fresh"
    : /\w@\w|trunk\(/.test(revision);
  if (!followsServer || await user.read(["git", "remote", "list"]) === "") return false;
  const { code, stderr } = await user.try(["git", "fetch"]);
  if (code === 0) return true;
  throw new Failure(
    "cannot find the newest base: jj git fetch failed",
    "fix what it reports, then retry",
    stderr,
  );
}

export async function moveBase(
  user: Jj,
  tree: JjTree,
  { destination, paths }: Moving<JjDestination>,
): Promise<void> {
  const inTree = user.in(tree);
  const { parents, revision, change } = destination;
  if (!await inTree.snapshot()) await inTree.updateStale();
  const saved = new Set(paths);
  const pending = (await inTree.pending()).flatMap(({ from, path }) => [from, path]).filter((
    path,
  ) => saved.has(path));
  for (const batch of batches(exactFiles([...new Set(pending)]))) {
    await inTree.run(["restore", "--", ...batch]);
  }
  const isDone = await parentsOf(inTree) !== parents &&
    (await inTree.log(`${revision} ~ ::@`)).length === 0;
  if (!isDone) await moveCommits(inTree, await ownRevset(user, tree), destination);
  tree.remember({ change });
}

async function moveCommits(
  inTree: Jj,
  own: string,
  { revision, files, label }: JjDestination,
): Promise<void> {
  const clashes = await clashesInRebase(inTree, `${own} ~ @`, revision);
  if (clashes.length === 0) {
    return void await inTree.run(["rebase", `--source=roots(${own})`, `--onto=${revision}`]);
  }
  if ((await inTree.log(`${basesRevset(own)} ~ ::${revision}`)).length > 0) {
    throw commitsClash(clashes);
  }

  // A conflict would stay in each commit, so they stay as they are, and are merged with the base.
  await inTree.run(["new", "--no-edit", `--message=Merge ${label}`, "@-", revision]);
  const merge = `latest(children(@-) & children(${revision}))`;
  // The tree's own edits to these come back in the working copy.
  for (const batch of batches(exactFiles(await inTree.conflicted(merge)))) {
    await inTree.run(["restore", `--from=${files}`, `--into=${merge}`, "--", ...batch]);
  }
  await inTree.run(["rebase", "--source=@", `--onto=${merge}`]);
}

/** jj would record a conflict and go on, so the rebase is first tried on duplicates. */
async function clashesInRebase(inTree: Jj, commits: string, onto: string): Promise<string[]> {
  if ((await inTree.log(commits)).length === 0) return [];
  const made = await inTree.try([
    "--config=templates.commit_summary=commit_id",
    "duplicate",
    `--onto=${onto}`,
    "--",
    commits,
  ]);
  required("jj duplicate", made);
  const copies = made.stderr.match(/(?<= as )[0-9a-f]{40,}/g)!.join(" | ");
  return await inTree.conflicted(copies).finally(() => inTree.read(["abandon", "--", copies]));
}

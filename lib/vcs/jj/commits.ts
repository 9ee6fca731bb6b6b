import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { lines, randomId } from "../../text.ts";
import type { Base } from "../tree.ts";
import { baseOption, sourceOf, type TreeRequest } from "../trees.ts";
import { Jj, type JjTree, literal } from "./client.ts";

export const changesRevset = (changes: string): string =>
  changes.split(" ").map((change) => `change_id(${change})`).join(" | ");

export const madeSince = (date: string): string => `(mine() & author_date(after:${literal(date)}))`;

/** The revset of the tree's commits that came from nowhere else, its working-copy commit among them. */
export async function ownRevset(
  user: Jj,
  { state: { change, since }, project }: JjTree,
): Promise<string> {
  const users = exists(at(project.checkout, ".jj"))
    ? await user.log("present(@)", '"present(" ++ commit_id ++ ")"')
    : [];
  // A bookmark on a commit that was made since may be where the agent has put its own work.
  const foreign = `(bookmarks() | remote_bookmarks() | tags()) ~ ${madeSince(since!)}::`;
  return `(::@ ~ ::(${
    ["trunk()", changesRevset(change!), foreign, ...users].map((one) => `(${one})`).join(" | ")
  }) | @)`;
}

/** The newest commits in the tree's history that are not its own. */
export const basesRevset = (own: string): string => `heads(::@ ~ ${own})`;

const BLANK = 'description(exact:"")';
const PUSHED = '::remote_bookmarks(remote=~exact:"git")';

/** `jj workspace update-stale` moves the edits that it had not seen off the disk, into such a commit. */
export async function divergentCopies(inTree: Jj): Promise<string[]> {
  const [change] = await inTree.log("@", 'if(divergent, change_id, "")');
  return change ? await inTree.log(`change_id(${change}) ~ @ ~ empty()`) : [];
}

/** How far back the operation log is searched, and for how many moves of the working copy. */
const MOST_OPERATIONS = 1000;
const MOST_MOVES = 50;

/** The commits that were made in the tree, and that `jj new` or `jj edit` has moved away from. */
export async function leftCommits(user: Jj, tree: JjTree): Promise<string[]> {
  const inTree = user.in(tree);
  const { workspace, since } = tree.state;
  const isMove = `stringify(self.workspace_name()).starts_with(${literal(workspace!)}) && ` +
    '(description.starts_with("new empty commit") || description.starts_with("edit commit"))';
  const template = `--template=if(${isMove}, self.parents().map(|one| one.id()) ++ "\\n")`;
  const moves = lines(
    await inTree.read(["operation", "log", "--no-graph", `--limit=${MOST_OPERATIONS}`, template]),
  );
  if (moves.length === 0) return [];
  const former = moves.slice(0, MOST_MOVES).map((id) =>
    `at_operation(${id.split(" ")[0]}, ::present(${literal(workspace!)}@) & ${madeSince(since!)})`
  );
  // They may have been rewritten or abandoned since.
  const changes = new Set(await inTree.log(former.join(" | "), '"change_id(" ++ change_id ++ ")"'));
  const held = [
    "::working_copies()",
    "::trunk()",
    PUSHED,
    `(${BLANK} & empty())`,
  ];
  return await inTree.log(`(${["none()", ...changes].join(" | ")}) ~ ${held.join(" ~ ")}`);
}

/** The working-copy commit counts once it has a description, and an empty one never does without. */
export const commitsRevset = (own: string): string =>
  `${own} ~ ${PUSHED} ~ (${BLANK} & (empty() | @))`;

export interface JjBase {
  base: Base;
  /** The commits that the tree is to rest on: several, if the caller's working copy is a merge. */
  parents: string[];
  change: string;
}

export async function resolveBase(user: Jj, caller: Jj, request: TreeRequest): Promise<JjBase> {
  const { revision: given, baseRef } = request;
  if (given === undefined && baseRef === "fresh") {
    // With no remote, trunk() is the root.
    const { found } = await lookUp(user, "trunk() ~ root()");
    if (found.length > 0) return baseOn(found, "trunk()", request);
  }
  const { found, stderr } = await lookUp(caller, given ?? "@-");
  const isUsable = given === undefined ? found.length > 0 : found.length === 1;
  if (isUsable) return baseOn(found, given ?? "@-", request);
  throw new Failure(
    `jj finds ${found.length > 1 ? "several revisions" : "no revision"} for "${given ?? "@-"}"`,
    `give ${baseOption(request)} a revset of one revision`,
    stderr,
  );
}

const MOST_PARENTS = 64;

async function lookUp(jj: Jj, revset: string) {
  const { stdout, stderr } = await jj.try([
    "--ignore-working-copy",
    "log",
    "--no-graph",
    `--limit=${MOST_PARENTS}`,
    `--revisions=${revset}`,
    '--template=commit_id ++ " " ++ change_id ++ "\\n"',
  ]);
  return { found: lines(stdout).map((line) => line.split(" ")), stderr };
}

function baseOn(found: string[][], label: string, request: TreeRequest): JjBase {
  const parents = found.map(([commit]) => commit!);
  return {
    base: { revision: parents[0]!, label, source: sourceOf(request) },
    parents,
    change: found.map(([, change]) => change).join(" "),
  };
}

/** One commit with the files that these come to together. For several, it is made and hidden at once. */
export async function mergeOf(inTree: Jj, commits: string[]): Promise<string> {
  if (commits.length === 1) return commits[0]!;
  const message = `wthook ${randomId()}`;
  await inTree.run(["new", "--no-edit", `--message=${message}`, ...commits]);
  const [merge] = await inTree.log(`children(${commits[0]}) & subject(exact:${literal(message)})`);
  await inTree.read(["abandon", merge!]);
  return merge!;
}

/** Takes the workspace out of the repository, with its commit if that is still only a working copy. */
export async function forgetWorkspace(repository: Jj, name: string): Promise<void> {
  const [commit] = await repository.log(`present(${literal(name)}@)`);
  if (!commit) return;
  await repository.read(["workspace", "forget", "--", name]);
  const [unused] = await repository.log(
    `${commit} & visible_heads() & ${BLANK} ~ bookmarks() ~ tags() ~ working_copies()`,
  );
  if (unused) await repository.read(["abandon", unused]);
}

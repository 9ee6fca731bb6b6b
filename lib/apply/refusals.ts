// What stops an apply before it has changed anything.
import { Failure } from "../errors.ts";
import { ancestorsOf, at } from "../files/paths.ts";
import { fingerprint, infoOf } from "../files/read.ts";
import { knownVersion } from "../files/version.ts";
import { markersIn } from "../merge/lines.ts";
import { isSamePath } from "../platform_paths.ts";
import { together } from "../process.ts";
import { asArgument } from "../state/names.ts";
import { NAMED } from "../state/record.ts";
import { someOf } from "../text.ts";
import { scheduledPaths } from "../vcs/delivery.ts";
import type { ChangeSet } from "../work/changes.ts";
import type { Checkout } from "../work/checkout.ts";
import type { Work } from "../work/find.ts";
import type { Target } from "./journal.ts";
import type { ApplyPlan } from "./plan/plan.ts";

export async function ensureSameRepository(
  { worktree, root }: Work,
  { project, delivery }: Target,
) {
  const { record } = worktree;
  if (isSamePath(project.path, record.project.path)) return;
  const [ours = [], theirs = []] = project.vcs === record.project.vcs
    ? await together([project.checkout, root].map((folder) => delivery.repositoryIds(folder)))
    : [];
  if (ours.some((id) => theirs.includes(id))) return;
  throw new Failure(
    `${project.checkout} is not a checkout of the same repository as the worktree`,
    `run this in ${record.project.checkout}`,
  );
}

export function ensureReady(checkout: Checkout, work: Work): void {
  const { worktree, root } = work;
  if (worktree.is("active") && worktree.record.isUpdating) {
    throw new Failure(
      "an update of the worktree was cut short, so the base's changes may pass for its work",
      `run \`wthook update ${asArgument(worktree.record.name)}\` again`,
    );
  }
  const unresolved = unresolvedIn(work);
  if (unresolved.length > 0) {
    const paths = unresolved.map((path) => path || ".").join(", ");
    throw new Failure(
      `the worktree has an unresolved conflict in ${paths}`,
      `resolve it in ${root}, then retry`,
    );
  }
  if (checkout.obstacle) throw checkout.obstacle;
  ensureResolved(checkout.unresolved);
}

export function ensureResolved([blocked]: string[]): void {
  if (blocked !== undefined) {
    throw new Failure(
      `${blocked || "."} has an unresolved conflict in your checkout`,
      "resolve it, then retry",
    );
  }
}

export function ensureSameBranch(checkout: Checkout, { changes, branches }: ChangeSet): void {
  for (const { path } of changes) {
    // The innermost place at which either side follows a branch of its own.
    const top = ["", ...ancestorsOf(path), path].findLast((top) =>
      branches.has(top) || checkout.branches.has(top)
    );
    if (top === undefined) continue;
    const [theirs, ours] = [branches, checkout.branches].map((known) => {
      const start = ["", ...ancestorsOf(top), top].findLast((start) => known.has(start))!;
      return [known.get(start), top.slice(start ? start.length + 1 : 0)].filter(Boolean).join("/");
    });
    if (theirs === ours) continue;
    throw new Failure(
      `the worktree is on ${theirs}, but your checkout is on ${ours}`,
      `run \`wthook apply\` with the worktree's path in a checkout of ${theirs}, or add --across-branches`,
    );
  }
}

export function ensureNothingStagedIsLost({ restaged }: Checkout, plan: ApplyPlan): void {
  const replaced = [...scheduledPaths(plan.schedule), ...plan.marked.map(({ path }) => path)];
  const path = restaged.find((path) => replaced.includes(path));
  if (path === undefined) return;
  throw new Failure(
    `you have staged another version of ${path} than is on disk, and it would be lost`,
    "commit or unstage that, then retry",
  );
}

/** The conflicts that the system knows of, and those that an update has left as markers. */
export function unresolvedIn({ worktree, root, status }: Work): string[] {
  const marked = worktree.is(...NAMED) && worktree.record.marked || [];
  const hasMarkers = (path: string) =>
    infoOf(at(root, path))?.isFile && markersIn(knownVersion("file", at(root, path))) > 0;
  return [...status.unresolved, ...marked.filter(hasMarkers)];
}

/** Applying such a file would undo the other side of its conflict, which nobody has looked at. */
export async function ensureClashesSettled({ worktree, root, changes }: ChangeSet): Promise<void> {
  const clashed = worktree.is(...NAMED) && worktree.record.clashed || {};
  const open: string[] = [];
  for (const { path } of changes.filter(({ path }) => Object.hasOwn(clashed, path))) {
    if (await fingerprint(at(root, path)) === clashed[path]) open.push(path);
  }
  if (open.length === 0) return;
  throw new Failure(
    `the last update left a conflict in ${
      someOf(open)
    }, where the worktree still has its agent's version`,
    "have the agent settle it, or add --markers to take that version",
  );
}

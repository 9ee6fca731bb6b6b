// All about one worktree, for `show` and for the question before a purge.
import { format } from "@std/fmt/bytes";
import { withChangeSet } from "../apply/apply.ts";
import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { ownBytes } from "../files/walk.ts";
import { inventory } from "../gc/inventory.ts";
import { together } from "../process.ts";
import { variablesOf } from "../setup/environment.ts";
import { pathOf } from "../state/lookup.ts";
import { asArgument, isAutomaticName } from "../state/names.ts";
import { describeProcess, Processes } from "../state/processes.ts";
import { NAMED, type Named } from "../state/record.ts";
import { describeBase } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { asCommand, duration, withoutCredentials } from "../text.ts";
import type { Change } from "../work/change.ts";
import type { ChangeSet } from "../work/changes.ts";
import { aligned } from "./layout.ts";
import { asJson } from "./list_rows.ts";

export async function detailsOf(worktree: Worktree) {
  const processes = await Processes.now(worktree.context).catch(() => undefined);
  const inside = await processes?.inside(pathOf(worktree)) ?? [];
  const [item] = await inventory(worktree.context, [worktree], []);
  if (!item || !worktree.is(...NAMED)) {
    throw new Failure(`the worktree ${worktree.record.name} is gone`, "see `wthook list`");
  }
  const isReadable = item.work !== undefined && item.work.doubt === undefined;
  const [files, commits = [], bytes] = await together([
    isReadable ? withChangeSet(worktree, changedFiles) : [],
    isReadable
      ? worktree.vcs.status().then(({ commitsOf }) => commitsOf?.(worktree.at(item.path)))
      : [],
    ownBytes(item.path),
  ]);
  const { sessions, usedAt } = worktree.record;
  const lastUse = Math.max(usedAt, worktree.vcs.lastActivity?.(worktree.at(item.path)) ?? 0);
  return {
    ...asJson(item),
    members: item.base?.members?.map(([path, { label, revision }]) => ({
      path: path || ".",
      base: label,
      baseRevision: revision,
    })) ?? [],
    sessions,
    lastUsedAt: new Date(lastUse).toISOString(),
    env: variablesOf(worktree),
    processes: inside.map(({ pid, name }) => ({ pid, name })),
    files,
    commits,
    bytes,
    resume: resumeCommand(worktree, item.state === "trashed"),
  };
}

function changedFiles({ changes, leftBehind }: ChangeSet) {
  return [
    ...changes.map((change) => ({
      status: letterOf(change),
      path: change.path || ".",
      from: change.from ?? null,
    })),
    ...leftBehind.flatMap(({ path }) =>
      path === undefined ? [] : { status: "!", path, from: null }
    ),
  ];
}

/** A subagent has no conversation of its own, so for its tree this resumes the parent's. */
function resumeCommand({ record }: Worktree<Named>, isTrashed: boolean): string {
  const { name, sessions, project, startedIn = "" } = record;
  const session = sessions.findLast((id) => /^\w[\w-]*$/.test(id));
  const inTree = name.startsWith("-") ? [`--worktree=${name}`] : ["--worktree", name];
  const claude = session && isAutomaticName(name)
    ? ["--resume", session]
    : [...inTree, ...session ? ["--resume", session] : []];
  return [
    asCommand(["cd", at(project.checkout, startedIn)]),
    ...isTrashed ? [`wthook restore ${asArgument(name)}`] : [],
    asCommand(["claude", ...claude]),
  ].join(" && ");
}

export function detailLines(details: Awaited<ReturnType<typeof detailsOf>>): string[] {
  const { title, base, baseRevision, branch, slot, files, inUse, lastUsedAt } = details;
  const rows: [string, (string | null | false)[]][] = [
    ["name", [details.name]],
    ["task", [title]],
    ["path", [details.path]],
    ["state", [details.state + (inUse ? ", in use" : "")]],
    ["base", [
      base && `${describeBase({ label: base, revision: baseRevision! })} (${details.vcs})`,
    ]],
    [
      "members",
      details.members.map(({ path, base, baseRevision }) =>
        `${path}: ${describeBase({ label: base, revision: baseRevision })}`
      ),
    ],
    ["branch", [branch]],
    ["slot", [slot !== null && String(slot)]],
    [
      "env",
      Object.entries(details.env).map(([name, value]) => withoutCredentials(`${name}=${value}`)),
    ],
    ["processes", details.processes.map(describeProcess)],
    ["last use", [`${duration(Date.now() - Date.parse(lastUsedAt))} ago`]],
    ["sessions", details.sessions],
    ["disk", [format(details.bytes)]],
    ["work", [details.work]],
    [
      "files",
      files.map(({ status, path, from }) => `${status} ${from ? `${from} => ` : ""}${path}`),
    ],
    ["commits", details.commits],
    ["notes", details.notes],
    ["resume", [details.resume]],
  ];
  return aligned(
    rows.flatMap(([label, values]) =>
      values.filter(Boolean).map((value, index) => [index === 0 ? label : "", String(value)])
    ),
  );
}

function letterOf({ from, base, work }: Change): string {
  if (from) return "R";
  if (base.kind === "absent") return "A";
  if (work.kind === "absent") return "D";
  return base.fingerprint === work.fingerprint ? "P" : "M";
}

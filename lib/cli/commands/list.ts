import { basename } from "@std/path";
import type { Item } from "../../gc/inventory.ts";
import { builtInTrees } from "../../state/built_in.ts";
import type { Context } from "../../state/context.ts";
import { describeWork, hasWork } from "../../state/summary.ts";
import { Worktree } from "../../state/worktree.ts";
import { duration } from "../../text.ts";
import type { Handler } from "../invocation.ts";
import { aligned, painter, type Style } from "../layout.ts";
import { print, printJson, printLines, tell } from "../output.ts";
import { namesOf } from "../subject.ts";

export const run: Handler = async ({ flags, origin: here, env }, context) => {
  const origin = flags.all ? undefined : here;
  if (flags.names) return printLines(namesOf(context, origin, ["active", "trashed"]));
  context.system.progress("checking worktrees");
  const order = ["active", "built-in", "missing", "trashed", "archived", "spare"];
  const [worktrees, builtIn] = [
    Worktree.all(context, origin?.project),
    here ? builtInTrees(here.project) : [],
  ];
  // With nothing to check, none of the checks is loaded.
  const checks = worktrees.length + builtIn.length > 0
    ? await import("../../gc/inventory.ts")
    : undefined;
  const items = (await checks?.inventory(context, worktrees, builtIn) ?? [])
    .sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
  if (flags.json) printJson(items.map(asJson));
  else if (items.length === 0) {
    printLines([`no worktrees${origin ? ` of ${origin.project.path}` : ""}`]);
  } else printTable(items, origin === undefined, painter(env));
  tellUnreadable(context);
  if (
    here &&
    (await import("../../apply/journal.ts")).interruptedApplies(context, here.project).length > 0
  ) {
    tell("note: an apply to this checkout was cut short; the next `wthook apply` first undoes it");
  }
};

function asJson({ worktree, state, path, work, inUse, expiresAt, bundles }: Item) {
  const { record, vcs } = worktree;
  const time = (ms?: number) =>
    ms === undefined ? null : new Date(Math.min(ms, LAST_TIME)).toISOString();
  const isKnown = work && work.doubt === undefined;
  return {
    name: record.name,
    path,
    vcs: record.project.vcs,
    project: record.project.path,
    state,
    hasWork: isKnown ? hasWork(work) : state === "spare" ? false : state === "archived" || null,
    work: work ? describeWork(work) : null,
    applied: work?.applied ?? false,
    inUse: inUse ?? null,
    base: record.base?.label ?? null,
    baseRevision: record.base?.revision ?? null,
    branch: vcs.branchOf?.(worktree.at(path)) ?? null,
    slot: state === "active" && "slot" in record ? record.slot : null,
    createdAt: time(record.createdAt),
    expiresAt: time(expiresAt),
    bundles,
    notes: notesOf(record.notes, work?.doubt),
  };
}

const LAST_TIME = Date.UTC(9999, 0);

const notesOf = (notes: string[], doubt?: string) =>
  doubt ? [...notes, `its work is unknown: ${doubt}`] : notes;

function printTable(items: Item[], withProject: boolean, paint: ReturnType<typeof painter>): void {
  const header = ["NAME", "VCS", "BASE", "WORK", "STATE", "AGE", "PATH"];
  if (withProject) header.splice(1, 0, "PROJECT");
  const rows = items.map((item) => {
    const { worktree: { record: { name, project, base, createdAt } }, work, path, bundles } = item;
    return [
      name || "(spare)",
      ...withProject ? [basename(project.path)] : [],
      project.vcs,
      base ? `${base.label} ${base.revision.slice(0, 8)}` : "-",
      work ? describeWork(work) : bundles.length > 0 ? "commits in bundles" : "-",
      stateOf(item),
      duration(Date.now() - createdAt),
      bundles.length === 1 ? bundles[0]! : path,
    ];
  });
  const styles = items.map(({ state, work }): Style | undefined =>
    state !== "active" ? "dim" : work && hasWork(work) ? "yellow" : undefined
  );
  print(
    aligned([header, ...rows]).map((line, row) => paint(row === 0 ? "bold" : styles[row - 1], line))
      .join("\n"),
  );
  printLines(
    items.flatMap(({ worktree: { record }, state, work }) =>
      notesOf(state === "active" ? record.notes : [], work?.doubt).map((note) =>
        `note: ${record.name}: ${note}`
      )
    ),
  );
}

function stateOf({ state, inUse, expiresAt = 0 }: Item): string {
  if (state === "active") return inUse ? "in use" : inUse === undefined ? "use unknown" : "idle";
  if (state !== "trashed" && state !== "spare") return state;
  const left = expiresAt - Date.now();
  return `${state}, ${left > 0 ? `expires in ${duration(left)}` : "expired"}`;
}

function tellUnreadable({ stores }: Context): void {
  for (const { file, isNewer } of stores.flatMap((store) => store.unreadable())) {
    const what = isNewer ? "from a newer wthook, and" : "damaged, so its tree is not listed and";
    tell(`note: ${file} is ${what} is left alone`);
  }
}

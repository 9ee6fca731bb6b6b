import { basename } from "@std/path";
import type { Item } from "../gc/inventory.ts";
import type { Environment } from "../platform.ts";
import { describeWork, hasWork } from "../state/summary.ts";
import { duration } from "../text.ts";
import { aligned, painter, type Style } from "./layout.ts";
import { print, printLines } from "./output.ts";

export function asJson({ worktree, state, path, work, inUse, expiresAt, bundles }: Item) {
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

export function printTable(items: Item[], withProject: boolean, env: Environment): void {
  const paint = painter(env);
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

import { basename } from "@std/path";
import { titleOf } from "../claude/transcripts.ts";
import type { Item } from "../gc/inventory.ts";
import type { Environment } from "../platform.ts";
import type { ListedState } from "../state/lookup.ts";
import { describeBase, describeWork, failedStepLines, hasWork } from "../state/summary.ts";
import { duration } from "../text.ts";
import { aligned, painter, type Style } from "./layout.ts";
import { print, printLines } from "./output.ts";

export function asJson({ worktree, state, path, base, work, inUse, expiresAt, bundles }: Item) {
  const { record, vcs } = worktree;
  const time = (ms?: number) =>
    ms === undefined ? null : new Date(Math.min(ms, LAST_TIME)).toISOString();
  const isKnown = work && work.doubt === undefined;
  return {
    name: record.name,
    title: titleOf(worktree) ?? null,
    path,
    vcs: record.project.vcs,
    project: record.project.path,
    state,
    hasWork: isKnown ? hasWork(work) : WITHOUT_A_CHECK[state] ?? null,
    work: work ? describeWork(work) : null,
    applied: work?.applied ?? false,
    inUse: inUse ?? null,
    base: base?.label ?? null,
    baseRevision: base?.revision ?? null,
    branch: vcs.branchOf?.(worktree.at(path)) ?? null,
    slot: state === "active" && "slot" in record ? record.slot : null,
    createdAt: time(record.createdAt),
    expiresAt: time(expiresAt),
    bundles,
    prepared: state === "active"
      ? failedStepLines(record).length === 0 && !("usedAt" in record && record.setupSkipped)
      : null,
    notes: notesOf([...record.notes, ...failedStepLines(record)], work?.doubt),
  };
}

const WITHOUT_A_CHECK: Partial<Record<ListedState, boolean>> = { spare: false, archived: true };

const LAST_TIME = Date.UTC(9999, 0);

const notesOf = (notes: string[], doubt?: string) =>
  doubt ? [...notes, `its work is unknown: ${doubt}`] : notes;

export function printTable(items: Item[], withProject: boolean, env: Environment): void {
  const paint = painter(env);
  const header = ["NAME", "VCS", "BASE", "WORK", "STATE", "AGE", "PATH"];
  if (withProject) header.splice(1, 0, "PROJECT");
  const titles = items.map(({ worktree }) => titleOf(worktree));
  const withTitle = titles.some(Boolean);
  if (withTitle) header.splice(1, 0, "TASK");
  const rows = items.map((item, index) => {
    const { worktree: { record: { name, project, createdAt } }, base, path, bundles } = item;
    return [
      name || "(spare)",
      ...withTitle ? [titles[index] ?? "-"] : [],
      ...withProject ? [basename(project.path)] : [],
      project.vcs,
      base ? describeBase(base) : "-",
      workOf(item),
      stateOf(item),
      duration(Date.now() - createdAt),
      bundles.length === 1 ? bundles[0]! : path,
    ];
  });
  const styles = items.map(styleOf);
  print(
    aligned([header, ...rows]).map((line, row) => paint(row === 0 ? "bold" : styles[row - 1], line))
      .join("\n"),
  );
  printLines(
    items.flatMap(({ worktree: { record }, state, work }) =>
      notesOf(state === "active" ? [...record.notes, ...failedStepLines(record)] : [], work?.doubt)
        .map((note) => `note: ${record.name}: ${note}`)
    ),
  );
}

function stateOf({ state, inUse, expiresAt = 0 }: Item): string {
  if (state === "active" && inUse === undefined) return "use unknown";
  if (state === "active") return inUse ? "in use" : "idle";
  if (state !== "trashed" && state !== "spare") return state;
  const left = expiresAt - Date.now();
  return `${state}, ${left > 0 ? `expires in ${duration(left)}` : "expired"}`;
}

function workOf({ work, bundles }: Item): string {
  if (work) return describeWork(work);
  return bundles.length > 0 ? "commits in bundles" : "-";
}

function styleOf({ state, work }: Item): Style | undefined {
  if (state !== "active") return "dim";
  return work && hasWork(work) ? "yellow" : undefined;
}

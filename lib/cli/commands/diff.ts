import { withChangeSet } from "../../apply/apply.ts";
import { withoutNewEndings } from "../../apply/line_endings.ts";
import { patchOf, type Stat, statOf } from "../../apply/patch.ts";
import { hasContent, sameProperties } from "../../files/version.ts";
import { asBytes, counted, decode, printable } from "../../text.ts";
import type { Change } from "../../work/change.ts";
import type { LeftBehind } from "../../work/changes.ts";
import { narrowed } from "../../work/choice.ts";
import type { Handler } from "../invocation.ts";
import { aligned, painter, type Style } from "../layout.ts";
import { endProgress, print, printLines, tell, writeBytes } from "../output.ts";
import { chosenPaths, namedWorktree } from "../subject.ts";

export const run: Handler = async (invocation, context) => {
  const worktree = namedWorktree(invocation, context, ["active", "trashed"], { byPrefix: true });
  const { stat } = invocation.flags;
  // Printed afterwards, so that a pager does not hold the tree's lock.
  const { stats, patches, leftBehind } = await withChangeSet(worktree, async (all) => {
    const changeSet = narrowed(all, chosenPaths(invocation, worktree));
    const changes = await withoutNewEndings(changeSet);
    return {
      stats: stat ? statLines(changes) : [],
      patches: stat ? [] : changes.map(patchOf).filter(Boolean),
      leftBehind: changeSet.leftBehind,
    };
  });
  printLines(stats);
  if (!Deno.stdout.isTerminal()) {
    for (const patch of patches) writeBytes(Deno.stdout, asBytes(patch));
  } else if (patches.length > 0) {
    const text = patches.map((patch) => forTerminal(patch, painter(invocation.env))).join("\n");
    endProgress();
    if (!await context.system.launcher.page(`${text}\n`)) print(text);
  }
  tellLeftBehind(leftBehind);
};

export function tellLeftBehind(leftBehind: LeftBehind[]): void {
  for (const [reason, items] of Map.groupBy(leftBehind, ({ reason }) => reason)) {
    tell(
      `note: left in the worktree alone: ${items.map(({ what }) => what).join(", ")}`,
      `  ${reason}`,
    );
  }
}

const LINE_STYLES: [RegExp, Style][] = [[/^(diff|---|\+\+\+) /, "bold"], [/^@@/, "cyan"], [
  /^\+/,
  "green",
], [/^-/, "red"]];

/** A pipe gets the exact bytes. A terminal gets nothing that could drive it. */
function forTerminal(text: string, paint: ReturnType<typeof painter>): string {
  const lines = decode(asBytes(text)).trimEnd().split(/\r?\n/).map((line) =>
    paint(
      LINE_STYLES.find(([pattern]) => pattern.test(line))?.[1],
      line.split("\t").map(printable).join("\t"),
    )
  );
  return lines.join("\n");
}

function statLines(changes: Change[]): string[] {
  const files = changes.filter(({ from, base, work }) =>
    ((hasContent(base) || hasContent(work)) && (from || base.fingerprint !== work.fingerprint)) ||
    (work.kind !== "absent" && !sameProperties(base.properties, work.properties))
  );
  if (files.length === 0) return [];
  const stats = files.map(statOf);
  const rows = files.map(({ path, from }, index) => [
    ` ${from ? `${from} => ` : ""}${path || "."}`,
    stats[index] ? `| +${stats[index].insertions} -${stats[index].deletions}` : "| binary",
  ]);
  const sum = (key: keyof Stat) => stats.reduce((total, stat) => total + (stat?.[key] ?? 0), 0);
  const totals = [
    `${counted(files.length, "file")} changed`,
    counted(sum("insertions"), "insertion"),
    counted(sum("deletions"), "deletion"),
  ];
  return [...aligned(rows), ` ${totals.join(", ")}`];
}

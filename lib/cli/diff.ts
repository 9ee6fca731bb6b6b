import { asBytes, counted, decode, printable } from "../text.ts";
import { withChanges } from "../transfer/apply.ts";
import { type FilePatch, patchOf } from "../transfer/patch.ts";
import type { Handler } from "./invocation.ts";
import { aligned, painter, type Style } from "./layout.ts";
import { print, printLines, tell, writeBytes } from "./output.ts";
import { namedWorktree } from "./subject.ts";

export const run: Handler = async (invocation, context) => {
  const worktree = namedWorktree(invocation, context, ["active", "trashed"]);
  // Printed afterwards, so that a pager does not hold the tree's lock.
  const { patches, leftOut } = await withChanges(worktree, ({ changes, leftOut }) => ({
    patches: changes.map(patchOf).filter(({ text }) => text),
    leftOut,
  }));
  if (invocation.flags.stat) printStat(patches);
  else if (Deno.stdout.isTerminal()) {
    patches.forEach((patch) => show(patch, painter(invocation.env)));
  } else for (const { text } of patches) writeBytes(Deno.stdout, asBytes(text));
  tellLeftOut(leftOut);
};

const MOST_NAMED = 10;

export function tellLeftOut(leftOut: string[]): void {
  if (leftOut.length === 0) return;
  const more = leftOut.length > MOST_NAMED ? ` and ${leftOut.length - MOST_NAMED} more` : "";
  tell(`note: left in the worktree alone: ${leftOut.slice(0, MOST_NAMED).join(", ")}${more}`);
}

const LINE_STYLES: [RegExp, Style][] = [[/^(diff|---|\+\+\+) /, "bold"], [/^@@/, "cyan"], [
  /^\+/,
  "green",
], [/^-/, "red"]];

/** A pipe gets the exact bytes. A terminal gets nothing that could drive it. */
function show({ text }: FilePatch, paint: ReturnType<typeof painter>): void {
  const lines = decode(asBytes(text)).trimEnd().split(/\r?\n/).map((line) =>
    paint(
      LINE_STYLES.find(([pattern]) => pattern.test(line))?.[1],
      line.split("\t").map(printable).join("\t"),
    )
  );
  print(lines.join("\n"));
}

function printStat(patches: FilePatch[]): void {
  if (patches.length === 0) return;
  const rows = patches.map(({ change: { path, from }, insertions, deletions, isBinary }) => [
    ` ${from ? `${from} => ` : ""}${path || "."}`,
    isBinary ? "| binary" : `| +${insertions} -${deletions}`,
  ]);
  const sum = (key: "insertions" | "deletions") =>
    patches.reduce((total, patch) => total + patch[key], 0);
  const totals = [
    `${counted(patches.length, "file")} changed`,
    counted(sum("insertions"), "insertion"),
    counted(sum("deletions"), "deletion"),
  ];
  printLines([...aligned(rows), ` ${totals.join(", ")}`]);
}

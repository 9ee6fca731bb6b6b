import { counted, lines } from "../text.ts";
import type { Base } from "../vcs/tree.ts";
import { asArgument } from "./names.ts";
import { TreeRecord, type WorkSummary } from "./record.ts";

export const NO_WORK: WorkSummary = {
  changed: 0,
  commits: 0,
  other: [],
  applied: false,
  newIgnored: 0,
};

export function hasWork({ changed, commits, other, doubt }: WorkSummary): boolean {
  return doubt !== undefined || changed + commits + other.length > 0;
}

/** Whether the tree has to stay in its place for the sake of its work. */
export const needsTree = (work: WorkSummary): boolean => hasWork(work) && !work.applied;

export function describeWork(
  { changed, commits, other, doubt, applied, changedSince }: WorkSummary,
): string {
  if (doubt !== undefined) return "unknown";
  const parts = [
    changed > 0 && `${changed} changed`,
    commits > 0 && counted(commits, "commit"),
    ...other,
  ].filter(Boolean);
  if (parts.length === 0) return "none";
  if (changedSince) return `${parts.join(", ")} (changed since)`;
  return parts.join(", ") + (applied ? " (applied)" : "");
}

export const describeBase = ({ label, revision }: Omit<Base, "source">): string =>
  `r${label}` === revision || label === revision
    ? revision
    : `${label} ${/^[0-9a-f]{12,}$/.test(revision) ? revision.slice(0, 8) : revision}`;

/** What the user and the agent are told of a tree that is not prepared. */
export function failedStepLines(record: TreeRecord): string[] {
  if (record.state !== "active" || !record.failedStep) return [];
  const { cause, output, outputFile } = record.failedStep;
  return [
    `it is not prepared: ${cause}; once that is mended, run \`wthook prepare ${
      asArgument(record.name)
    }\``,
    ...lines(output).map((line) => `  ${line}`),
    ...outputFile ? [`all of the output is in ${outputFile}`] : [],
  ];
}

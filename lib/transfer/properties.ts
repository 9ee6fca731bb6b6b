import { mergeLines } from "../files/merge.ts";
import { splitLines } from "../files/version.ts";
import type { Properties } from "../vcs/backend.ts";
import { type Change, sameProperties } from "../worktree/changes.ts";
import type { Application } from "./history.ts";

export interface MergedProperties {
  merged: Properties;
  /** The names that both sides changed. They keep the user's values. */
  clashes: string[];
}

/** `isAsLeft` says that the user has neither edited nor committed the path since `last`. */
export function mergeProperties(
  { baseProperties: base, workProperties: work }: Change,
  ours: Properties,
  last: Application["properties"],
  isAsLeft: boolean,
): MergedProperties {
  const isSameFooting = last && isAsLeft && sameProperties(ours, last.after) &&
    sameProperties(base, last.base);
  if (isSameFooting) return threeWays(last.applied, ours, work);
  // A value that an earlier apply brought is not the user's own change.
  const brought = threeWays(base, ours, work).clashes
    .filter((name) => last && ours[name] === last.applied[name])
    .map((name) => [name, ours[name]]);
  return threeWays({ ...base, ...Object.fromEntries(brought) }, ours, work);
}

function threeWays(base: Properties, ours: Properties, work: Properties): MergedProperties {
  const [merged, clashes] = [{ ...ours }, [] as string[]];
  for (const name of Object.keys({ ...base, ...work })) {
    const [was, mine, theirs] = [base[name], ours[name], work[name]];
    if (theirs === was || theirs === mine) continue;
    const lines = mine !== undefined && theirs !== undefined &&
      mergeLines(splitLines(was ?? ""), splitLines(mine), splitLines(theirs));
    if (mine === was && theirs === undefined) delete merged[name];
    else if (mine === was) merged[name] = theirs!;
    else if (lines && lines.clean) merged[name] = lines.text;
    else clashes.push(name);
  }
  return { merged, clashes };
}

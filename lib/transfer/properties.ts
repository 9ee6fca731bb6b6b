import { mergeLines } from "../files/merge.ts";
import { splitLines } from "../files/version.ts";
import type { Properties } from "../vcs/backend.ts";
import type { Outcome } from "./again.ts";

/** Merges three ways. A property that clashes keeps the user's value. */
export function mergeProperties(
  base: Properties,
  ours: Properties,
  work: Properties,
): Outcome<Properties> {
  const version = { ...ours };
  const clashes: string[] = [];
  for (const name of Object.keys({ ...base, ...work })) {
    const [was, mine, theirs] = [base[name], ours[name], work[name]];
    if (theirs === was || theirs === mine) continue;
    const lines = mine !== undefined && theirs !== undefined &&
      mergeLines(splitLines(was ?? ""), splitLines(mine), splitLines(theirs));
    if (mine === was && theirs === undefined) delete version[name];
    else if (mine === was) version[name] = theirs!;
    else if (lines && lines.clean) version[name] = lines.text;
    else clashes.push(name);
  }
  if (clashes.length === 0) return { version };
  return { version, conflict: `both sides changed the property ${clashes.join(", ")}` };
}

import { splitLines } from "../files/version.ts";
import { mergeLines } from "./lines.ts";
import type { Edits, Merged, Merger } from "./merger.ts";
import { isThere, type Presence, presenceOfHunks } from "./presence.ts";

/** A versioned item's svn properties. Each character of a value is one byte. */
export type Properties = Record<string, string>;

export function differingProperties(a: Properties, b: Properties): string[] {
  return Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
}

export const sameProperties = (a: Properties, b: Properties): boolean =>
  differingProperties(a, b).length === 0;

function withValues(properties: Properties, names: string[], source: Properties): Properties {
  const entries = Object.entries(properties).filter(([name]) => !names.includes(name));
  return Object.fromEntries([
    ...entries,
    ...Object.entries(source).filter(([name]) => names.includes(name)),
  ]);
}

/** A property that clashes keeps the user's value. */
function merge(base: Properties, ours: Properties, theirs: Properties): Merged<Properties> {
  const names = differingProperties(base, theirs).filter((name) => ours[name] !== theirs[name]);
  const value = withValues(ours, names.filter((name) => ours[name] === base[name]), theirs);
  const clashes: string[] = [];
  for (const name of names.filter((name) => ours[name] !== base[name])) {
    const [was = "", mine, other] = [base[name], ours[name], theirs[name]];
    const lines = mine !== undefined && other !== undefined &&
      mergeLines(splitLines(was), splitLines(mine), splitLines(other));
    if (lines && lines.clean) value[name] = lines.text;
    else clashes.push(name);
  }
  if (clashes.length === 0) return { value };
  return { value, conflict: `both sides changed the property ${clashes.join(", ")}` };
}

function edits(from: Properties, to: Properties): Edits<Properties> {
  const names = differingProperties(from, to);
  function presenceOf(name: string, other: Properties): Presence {
    if (other[name] === to[name]) return "exact";
    if (other[name] === from[name]) return "base";
    if (other[name] === undefined || to[name] === undefined) return "replaced";
    const [was, made, found] = [from, to, other].map((side) => splitLines(side[name] ?? ""));
    return presenceOfHunks(was!, made!, found!).every(isThere) ? "edited" : "replaced";
  }
  return {
    presenceIn: (other) => names.map((name) => presenceOf(name, other)),
    only: (wanted) =>
      Promise.resolve(withValues(from, names.filter((_, index) => wanted[index]), to)),
  };
}

export const propertyMerger: Merger<Properties> = {
  same: sameProperties,
  merge: (...sides) => Promise.resolve(merge(...sides)),
  edits: (from, to) => Promise.resolve(edits(from, to)),
};

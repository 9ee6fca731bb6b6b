import { differingProperties, type Properties, splitLines } from "../files/version.ts";
import { mergeLines } from "./lines.ts";

/** A property that clashes keeps the value of `ours`. */
export function mergeProperties(
  base: Properties,
  ours: Properties,
  theirs: Properties,
): { properties: Properties; clashes: string[] } {
  const properties = { ...ours };
  const clashes: string[] = [];
  for (const name of differingProperties(base, theirs)) {
    const { value, isClean } = mergeValue(base[name], ours[name], theirs[name]);
    if (!isClean) clashes.push(name);
    else if (value === undefined) delete properties[name];
    else properties[name] = value;
  }
  return { properties, clashes };
}

function mergeValue(
  base?: string,
  ours?: string,
  theirs?: string,
): { value?: string; isClean: boolean } {
  if (ours === base || ours === theirs) return { value: theirs, isClean: true };
  if (ours === undefined || theirs === undefined) return { isClean: false };
  const { text, clean } = mergeLines(splitLines(base ?? ""), splitLines(ours), splitLines(theirs));
  return { value: text, isClean: clean };
}

// Globs that are tied to one folder, as seen from another.
import { globToRegExp } from "@std/path";
import { platform } from "../platform.ts";
import { withSlashes } from "../platform_paths.ts";

/** An absolute path as a glob reads it: its names, without the leading separator or a drive's colon. */
export function namesOfPath(path: string): string[] {
  return withSlashes(path).replace(/^([a-z]):/i, "$1").split("/").filter(Boolean);
}

/** The globs that select, from the folder with these names on, what `glob` selects in it from further up. */
export function globsBelow(glob: string, names: string[]): string[] {
  return [...new Set(remainders(glob.split("/").filter(Boolean), names))];
}

function remainders(steps: string[], names: string[]): string[] {
  const [step, ...laterSteps] = steps;
  const [name, ...laterNames] = names;
  // A folder that matches stands for all that it holds.
  if (step === undefined) return ["**"];
  if (name === undefined) return [steps.join("/")];
  if (step === "**") return [...remainders(steps, laterNames), ...remainders(laterSteps, names)];
  return matchesGlob(step, name) ? remainders(laterSteps, laterNames) : [];
}

export function matchesGlob(glob: string, path: string): boolean {
  return glob === path || globToRegExp(glob, { caseInsensitive: platform.foldsNames }).test(path);
}

/** In gitignore syntax, a pattern with no slash before its end matches at any depth. */
export function anchored(pattern: string): string {
  return /\/./.test(pattern) ? pattern.replace(/^\//, "") : `**/${pattern}`;
}

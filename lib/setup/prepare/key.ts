import { at } from "../../files/paths.ts";
import { Patterns } from "../../files/patterns.ts";
import { fingerprint, realPath } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { Worktree } from "../../state/worktree.ts";
import { digest } from "../../text.ts";
import { METADATA_FOLDERS } from "../../vcs/systems.ts";

/**
 * The key of a step in one tree. Undefined if the step names inputs and the tree has none of them,
 * as nothing would then tell an old result from a new one.
 */
export async function keyOf(worktree: Worktree, steps: PrepareStep[], index: number) {
  const [{ run, inputs, outputs }, { place, record }] = [steps[index]!, worktree];
  const wanted = new Patterns(inputs);
  const outputsOf = (some: PrepareStep[]) => some.map((step) => new Patterns(step.outputs));
  const [earlier, later] = [outputsOf(steps.slice(0, index)), outputsOf(steps.slice(index))];
  const paths: string[] = [];
  walk(place, "", ({ path, name, kind }) => {
    const isFolder = kind === "folder";
    const matches = wanted.matches(path, isFolder);
    if (!matches && !(isFolder && wanted.mayMatchBelow(path))) return false;
    const isAmong = (lists: Patterns[]) => lists.some((list) => list.matches(path, isFolder));
    if (METADATA_FOLDERS.includes(name) || isAmong(later)) return false;
    if (!isFolder) paths.push(path);
    return matches || !isAmong(earlier) || wanted.pointsInto(path);
  });
  if (paths.length === 0 && inputs.length > 0) return undefined;
  const contents: string[] = [];
  // An input may be a link to a file elsewhere.
  for (const path of paths.sort()) contents.push(await fingerprint(realPath(at(place, path))));
  return await digest(
    JSON.stringify([record.project.path, Deno.build.target, run, outputs, paths, contents]),
  );
}

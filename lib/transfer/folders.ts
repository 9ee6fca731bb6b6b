import { ancestorsOf, covers, obstacleAbove } from "../files/paths.ts";
import { hasContent, versionAt } from "../files/version.ts";
import { childrenOf } from "../files/walk.ts";
import type { ApplyPlan, Step } from "./plan.ts";
import type { Target } from "./target.ts";

/** Adds the folders that have to come or go, and drops the steps that something is in the way of. */
export async function settleFolders(
  target: Target,
  root: string,
  steps: Map<string, Step>,
  plan: ApplyPlan,
): Promise<void> {
  const checkout = target.folder;
  const drop = (path: string, reason: string) => {
    const rename = plan.schedule.renames.find(({ to }) => to === path);
    plan.conflicts.push({ path, reason });
    plan.applications = plan.applications.filter((application) => application.path !== path);
    plan.schedule.renames = plan.schedule.renames.filter((other) => other !== rename);
    plan.schedule.properties = plan.schedule.properties.filter((entry) => entry.path !== path);
    steps.delete(path);
    if (rename) steps.delete(rename.from);
  };
  const leaves = (path: string) => steps.get(path)?.after.kind === "absent";

  for (const { path, after } of [...steps.values()]) {
    const obstacle = obstacleAbove(checkout, path);
    const planned = obstacle && steps.get(obstacle)?.after;
    if (obstacle && after.kind !== "absent" && (!planned || hasContent(planned))) {
      drop(path, `${obstacle} is a link or a file in your checkout`);
    }
  }
  for (const { path, after } of [...steps.values()]) {
    for (const folder of ancestorsOf(path).filter((folder) => !steps.has(folder))) {
      const [before, inTree] = [await versionAt(checkout, folder), await versionAt(root, folder)];
      const comes = after.kind !== "absent" && before.kind === "absent";
      const goes = after.kind === "absent" && before.kind === "folder" && inTree.kind === "absent";
      if (comes || goes) steps.set(folder, { path: folder, before, after: inTree });
    }
  }
  // Innermost first: a folder goes only if all that the user has in it goes.
  const folders = [...steps.values()].filter(({ before }) => before.kind === "folder").sort((
    a,
    b,
  ) => a.path < b.path ? 1 : -1);
  const staying: string[] = [];
  for (const { path, after } of folders) {
    if (childrenOf(checkout, path).every((entry) => leaves(entry.path))) continue;
    if (after.kind !== "absent") drop(path, "a folder with other files in your checkout");
    else if (steps.delete(path)) staying.push(path);
  }
  if (staying.length === 0 || steps.size === 0) return;

  // Ignored files, such as build output, keep a folder on disk but not under version control.
  const ignored = new Set(await target.ignoredBelow(staying));
  const released = new Set<string>();
  for (const folder of staying.filter((folder) => !covers(ignored, folder))) {
    const isReleased = childrenOf(checkout, folder)
      .every(({ path }) => leaves(path) || ignored.has(path) || released.has(path));
    if (isReleased) released.add(folder);
  }
  plan.schedule.removed.push(...[...released].reverse());
}

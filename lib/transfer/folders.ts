import { ancestorsOf, obstacleAbove } from "../files/paths.ts";
import { hasContent, versionAt } from "../files/version.ts";
import { childrenOf } from "../files/walk.ts";
import type { ApplyPlan, Step } from "./plan.ts";

/** Adds the folders that have to come or go, and drops the steps that something is in the way of. */
export async function settleFolders(
  checkout: string,
  root: string,
  steps: Map<string, Step>,
  plan: ApplyPlan,
): Promise<void> {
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
  for (const { path, after } of folders) {
    if (childrenOf(checkout, path).every((entry) => leaves(entry.path))) continue;
    if (after.kind === "absent") steps.delete(path);
    else drop(path, "a folder with other files in your checkout");
  }
}

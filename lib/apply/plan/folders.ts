import { ancestorsOf, at, covers, foldName, obstacleAbove } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { hasContent } from "../../files/version.ts";
import { childrenOf } from "../../files/walk.ts";
import type { Checkout } from "../../work/checkout.ts";
import { type Draft, dropSteps, inOrder } from "./steps.ts";

/** Adds the folders that have to come or go, and drops the steps that something is in the way of. */
export async function settleFolders(users: Checkout, root: string, draft: Draft): Promise<void> {
  const { folder: checkout, read, versioned, ignoredBelow } = users;
  const { steps } = draft;
  const drop = (path: string, reason: string) => dropSteps(draft, path, reason);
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
      const before = await read(checkout, folder);
      const inTree = await read(root, folder);
      const comes = after.kind !== "absent" && before.kind === "absent";
      const goes = after.kind === "absent" && before.kind === "folder" && inTree.kind === "absent";
      if (comes || goes) steps.set(folder, { path: folder, before, after: inTree });
    }
  }
  // Innermost first: a folder goes only if all that the user has in it goes.
  const folders = inOrder(steps).filter(({ before }) => before.kind === "folder").reverse();
  const staying: string[] = [];
  for (const { path, after } of folders) {
    if (childrenOf(checkout, path).every((entry) => leaves(entry.path))) continue;
    if (after.kind !== "absent") drop(path, "a folder with other files in your checkout");
    else if (steps.delete(path)) staying.push(path);
  }
  // Where letter case is ignored, a folder that stays is in the way of its new spelling.
  const blocked = new Set(
    [...steps.values()].filter(({ path, before }) =>
      before.kind === "absent" && staying.some((folder) => foldName(folder) === foldName(path)) &&
      exists(at(checkout, path))
    ).map(({ path }) => path),
  );
  for (const path of [...steps.keys()].filter((path) => covers(blocked, path))) {
    drop(path, "its folder changes in letter case, but has other files in your checkout");
  }
  if (staying.length === 0 || steps.size === 0) return;

  // Ignored files, such as build output, keep a folder on disk but not under version control.
  const ignored = new Set(await ignoredBelow(staying));
  const released = new Set<string>();
  for (const folder of staying.filter((folder) => !covers(ignored, folder))) {
    const isReleased = childrenOf(checkout, folder)
      .every(({ path }) => leaves(path) || ignored.has(path) || released.has(path));
    if (isReleased) released.add(folder);
  }
  draft.schedule.removed.push(...[...released].filter((folder) => versioned.has(folder)).reverse());
}

// An agent may have worked on in a tree whose update was cut short.
import { equals } from "@std/bytes/equals";
import { copyVersion, putVersion } from "../../files/copy.ts";
import { deleteTree } from "../../files/delete.ts";
import { at, covers, obstacleAbove } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { hasContent, sameContent, type Version, versionAt } from "../../files/version.ts";
import { moveTree } from "../../files/write.ts";
import { contentsOf } from "../../setup/contents.ts";
import { Worktree } from "../../state/worktree.ts";
import { randomId } from "../../text.ts";
import { savedVersions, updateFolderOf, type UpdateJournal } from "./journal.ts";

/** Copies of the files that are neither as the update found them nor as it is to leave them. */
export type LaterEdits = Map<string, Version>;

export async function saveLaterEdits(
  worktree: Worktree<"active">,
  journal: UpdateJournal,
): Promise<LaterEdits> {
  const { place, context } = worktree;
  const folder = at(updateFolderOf(worktree), "later");
  const status = await (await worktree.vcs.status()).statusOf(worktree.at(place));
  const unversioned = new Set([...status.untracked, ...status.ignored]);
  const before = savedVersions(worktree, journal, "before");
  const after = savedVersions(worktree, journal, "after");
  const separate = new Set(status.separateParts);
  for (
    const path of new Set([
      ...status.edited,
      ...status.scheduled,
      ...journal.paths.filter((path) => covers(unversioned, path)),
    ])
  ) {
    const now = await versionAt(place, path);
    const isKnown = [before, after].some((side) => side.get(path)?.fingerprint === now.fingerprint);
    // A copy from an earlier try is the agent's. What is there now is the backend's.
    if (!hasContent(now) || isKnown || covers(separate, path) || exists(at(folder, path))) continue;
    const draft = at(updateFolderOf(worktree), "draft");
    deleteTree(draft);
    await copyVersion(context.system, now, draft);
    moveTree(draft, at(folder, path));
  }
  const edits: LaterEdits = new Map();
  for (const path of contentsOf({ vcs: worktree.vcs, outputs: [] }, folder).files) {
    edits.set(path, await versionAt(folder, path));
  }
  return edits;
}

/** Those that the backend itself had written, whole or in part, are nobody's edits. */
export async function dropThoseOfTheMove({ place }: Worktree, edits: LaterEdits): Promise<void> {
  for (const [path, edit] of edits) {
    const moved = await versionAt(place, path);
    if (
      !sameContent(edit, moved) &&
      !(edit.kind === "file" && moved.kind === "file" && isCutShort(edit, moved))
    ) continue;
    deleteTree(edit.source);
    edits.delete(path);
  }
}

/** Programs write in blocks, so a full disk ends a file on one. */
function isCutShort(part: Version, whole: Version): boolean {
  const start = Deno.readFileSync(part.source);
  return start.length % 512 === 0 &&
    equals(start, Deno.readFileSync(whole.source).subarray(0, start.length));
}

export async function returnLaterEdits(
  worktree: Worktree<"active">,
  journal: UpdateJournal,
  edits: LaterEdits,
): Promise<void> {
  const moved = new Set(journal.paths);
  for (const [path, edit] of edits) {
    if (moved.has(path) || obstacleAbove(worktree.place, path)) {
      await saveAside(worktree, path, edit, "was edited while its update was unfinished");
    } else await putVersion(worktree.context.system, edit, at(worktree.place, path));
  }
}

/** Keeps a version that has no place in the tree among the saved files, and says so. */
export async function saveAside(
  { context: { system }, store, record }: Worktree,
  path: string,
  version: Version | undefined,
  why: string,
): Promise<void> {
  if (!version || !hasContent(version)) return;
  const copy = at(store.path("saved", `${record.id}-${randomId()}`), path);
  await putVersion(system, version, copy);
  system.note(`${path} ${why}; that version is saved as ${copy}`);
}

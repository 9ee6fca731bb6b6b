import { ensureDirSync } from "@std/fs/ensure-dir";
import { deleteIfEmpty, deleteTree } from "../../files/delete.ts";
import { ancestorsOf, at, covers, foldName, outermost, parentOf } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { exists } from "../../files/read.ts";
import { draftOf } from "../../files/write.ts";
import { type Copy, type Schedule, scheduledPaths } from "../delivery.ts";
import { destination, isChanged, Svn, target } from "./client.ts";
import { revert } from "./local_copy.ts";
import { ordinary, propertiesOf, setProperties } from "./properties.ts";
import { serverOf } from "./server.ts";

/**
 * svn cannot record a copy, a move or a deletion taken back after the fact. So it carries them out,
 * and what it did to the files is then undone.
 */
export async function scheduleAhead(svn: Svn, schedule: Schedule): Promise<void> {
  const file = (path: string) => at(svn.folder, path);
  const putBack: (() => unknown)[] = [];
  const moved = new Set<string>();
  const removed = [...schedule.removed];

  function makeParents(path: string): void {
    for (const folder of ancestorsOf(path).filter((folder) => !exists(file(folder)))) {
      putBack.push(() => deleteIfEmpty(file(folder)));
    }
  }
  async function move(from: string, to: string): Promise<void> {
    makeParents(to);
    // Where letter case is ignored, the new name is taken until the old one has gone.
    const names = foldName(from) === foldName(to) ? [from, draftOf(from), to] : [from, to];
    for (const [index, name] of names.slice(1).entries()) {
      const flags = ["-q", "--parents", "--allow-mixed-revisions"];
      await svn.run(["move", ...flags, target(names[index]!), destination(name)]);
      putBack.push(() => {
        ensureDirSync(file(parentOf(names[index]!)));
        rename(file(name), file(names[index]!));
      });
    }
    moved.add(from);
  }
  async function copy({ from, to, origin }: Copy): Promise<void> {
    const [, url = "", revision] = /^(.*)@(\d+)$/.exec(origin ?? "") ?? [];
    const trouble = from === undefined && await serverOf(svn, url).trouble(revision);
    if (trouble) return svn.system.note(`${to} arrives without its history, as ${trouble}`);
    makeParents(to);
    const source = from === undefined ? origin! : target(from);
    await svn.run(["copy", "-q", "--parents", "--ignore-externals", source, target(to)]);
    putBack.push(() => deleteTree(file(to)));
  }
  const isTaken = (from: string | undefined, to: string) =>
    exists(file(to)) && foldName(from ?? "") !== foldName(to);

  try {
    for (const one of schedule.copies) {
      if (isTaken(one.from, one.to)) continue;
      await (one.isMove ? move(one.from!, one.to) : copy(one));
    }
    for (const { from, to } of schedule.renames.filter(({ from }) => !covers(moved, from))) {
      // A folder's copy has brought it already.
      if (isTaken(from, to)) removed.push(from);
      else await move(from, to);
    }
    const gone = outermost(removed).filter((path) => !covers(moved, path));
    await svn.runOn(["delete", "-q", "--keep-local"], gone);
    // `add` would cut their history.
    const absent = schedule.restored.filter((path) => !exists(file(path)));
    putBack.push(() => absent.forEach((path) => deleteTree(file(path))));
    await svn.runOn(["revert", "-q"], schedule.restored);
  } finally {
    for (const step of putBack.reverse()) step();
  }
}

export async function scheduleRest(svn: Svn, schedule: Schedule) {
  const copies = new Set(schedule.copies.map(({ to }) => to));
  // A folder's copy also has what the worktree deleted from it, and the user's own new files.
  const surplus = (await svn.status(outermost([...copies]), ["-q"]))
    .filter(({ item }) => item === "missing" || item === "obstructed");
  await svn.runOn(["delete", "-q", "--keep-local"], surplus.map(({ path }) => path));
  const come = [...schedule.added, ...schedule.renames.map(({ to }) => to)].sort();
  await svn.runOn(["add", "-q", "--force", "--parents", "--no-ignore", "--depth", "empty"], come);

  const paths = schedule.properties.map(({ path }) => path).filter((path) => covers(copies, path));
  const copied = ordinary(await propertiesOf(svn, paths));
  const changes = schedule.properties.map((change) =>
    covers(copies, change.path) ? { ...change, before: copied.get(change.path) ?? {} } : change
  );
  await setProperties(svn, changes);
}

export async function unschedule(svn: Svn, schedule: Schedule) {
  const paths = scheduledPaths(schedule);
  const touched = new Set([...paths, ...paths.map(draftOf)]);
  const statuses = await svn.status([""], ["-q"]);
  // An svn that was killed along with wthook leaves its lock behind.
  if (statuses.some(({ busy }) => busy)) await svn.run(["cleanup"]);
  await revert(svn, statuses.filter((status) => isChanged(status) && touched.has(status.path)));
}

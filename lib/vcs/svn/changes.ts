import { at, covers, outermost } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { together } from "../../process.ts";
import type { Branches, Changes, Copy, Rename } from "../delivery.ts";
import { exportBase, pathsBelow } from "./base.ts";
import { isChanged, isUnversioned, type Item, pathInRepository, Svn } from "./client.ts";
import { rootsOf } from "./working_copy.ts";

/** What was committed from a working copy is on the server, so its work is what is pending. */
export async function changesIn(svn: Svn, statuses: Item[]): Promise<Changes> {
  const changed = statuses.filter(isChanged);
  const unversioned = new Set(statuses.filter(isUnversioned).map(({ path }) => path));
  const [base, branches] = await together([
    exportBase(svn, rootsOf(statuses), changed),
    branchesOf(svn, statuses),
  ]);

  const whole = changed.filter(({ item }) => !["normal", "modified"].includes(item));
  const paths = changed.map(({ path }) => path).concat(
    outermost(whole.map(({ path }) => path)).flatMap((top) => [
      ...pathsBelow(base.folder, top),
      ...pathsBelow(svn.folder, top, unversioned),
    ]),
  );
  const moves = changed.filter(({ movedFrom }) => movedFrom);
  // A move inside a moved folder starts from the folder's new name.
  function onBase(path: string): string {
    const outer = moves.findLast((move) => path.startsWith(`${move.path}/`));
    return outer ? outer.movedFrom + path.slice(outer.path.length) : path;
  }
  const renames = moves.flatMap(({ path, movedFrom }): Rename[] => {
    const top = onBase(movedFrom!);
    return pathsBelow(base.folder, top).map((from) => ({
      from,
      to: path + from.slice(top.length),
    }));
  });
  const removed = new Set(changed.filter(({ item }) => item === "deleted").map(({ path }) => path));
  const deleted = paths.filter((path) => covers(removed, path) || !exists(at(svn.folder, path)));
  const copies = await copiesAmong(svn, whole);
  return { paths, deleted, renames, copies, bases: [base], branches };
}

async function copiesAmong(svn: Svn, changed: Item[]): Promise<Copy[]> {
  const tops = changed.filter(({ item, isCopy }) => isCopy && item === "added");
  if (tops.length === 0) return [];
  const [top, ...infos] = await svn.info(["", ...tops.map(({ path }) => path)]);
  return infos.flatMap(({ path, copiedFrom }) => {
    if (!copiedFrom) return [];
    const { url, revision } = copiedFrom;
    const isInside = url.startsWith(`${top!.url}/`);
    const from = isInside ? decodeURIComponent(url.slice(top!.url.length + 1)) : undefined;
    return [{ from, to: path, origin: `${url}@${revision}` }];
  });
}

export async function branchesOf(svn: Svn, statuses: Item[]): Promise<Branches> {
  const switched = statuses.filter(({ isSwitched }) => isSwitched).map(({ path }) => path);
  const infos = await svn.info(["", ...switched]);
  return new Map(infos.map((info) => [info.path, `^${pathInRepository(info)}`]));
}

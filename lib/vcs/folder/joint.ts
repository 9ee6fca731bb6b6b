// The members' answers, as one answer for the whole folder.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import { keepVersion } from "../../files/copy.ts";
import { at, obstacleAbove } from "../../files/paths.ts";
import { infoOf } from "../../files/read.ts";
import { together } from "../../process.ts";
import type { BackendContext } from "../backend.ts";
import type { Branches, Changes, Snapshot } from "../delivery.ts";
import { outside } from "./layout.ts";
import type { Member } from "./members.ts";

export function jointMap<T>(found: [Member, Map<string, T> | undefined][]): Map<string, T> {
  return new Map(
    found.flatMap(([member, map = new Map()]) =>
      [...map].map(([path, value]): [string, T] => [outside(member.path, path), value])
    ),
  );
}

/** A member with no lasting branches must not seem to follow that of the top. */
export const jointBranches = (found: [Member, { branches: Branches }][]): Branches =>
  jointMap(found.map(([member, { branches }]) => [member, new Map([["", ""], ...branches])]));

/** Copies those paths of each member's snapshot into one folder. */
export async function jointSnapshot(
  context: BackendContext,
  parts: [Member, readonly [Snapshot, string[]]][],
): Promise<Snapshot> {
  const folder = context.scratch();
  for (const [member, [snapshot, paths]] of parts) {
    ensureDirSync(at(folder, member.path));
    for (const path of new Set(paths)) {
      const info = !obstacleAbove(snapshot.folder, path) && infoOf(at(snapshot.folder, path));
      const to = at(folder, outside(member.path, path));
      if (!info) continue;
      ensureDirSync(info.isDirectory ? to : dirname(to));
      if (!info.isDirectory) {
        await keepVersion(context.system, {
          kind: info.isSymlink ? "link" : "file",
          source: at(snapshot.folder, path),
        }, to);
      }
    }
  }
  return {
    folder,
    properties: jointMap(parts.map(([member, [{ properties }]]) => [member, properties])),
  };
}

export async function jointChanges(
  context: BackendContext,
  found: [Member, Changes][],
): Promise<Changes> {
  const joined = <T>(take: (changes: Changes, from: (path: string) => string) => T[]) =>
    found.flatMap(([member, changes]) => take(changes, (path) => outside(member.path, path)));
  const snapshotOf = (pick: (changes: Changes) => Snapshot | undefined) =>
    jointSnapshot(
      context,
      found.filter(([, { bases }]) => bases.length > 0).map((
        [member, changes],
      ) => [member, [pick(changes) ?? changes.bases[0]!, changes.paths]]),
    );
  const count = Math.max(1, ...found.map(([, { bases }]) => bases.length));
  return {
    paths: joined(({ paths }, full) => paths.map(full)),
    deleted: joined(({ deleted }, full) => deleted.map(full)),
    maybeRenamed: joined(({ maybeRenamed = [] }, full) => maybeRenamed.map(full)),
    renames: joined(({ renames }, full) =>
      renames.map(({ from, to }) => ({ from: full(from), to: full(to) }))
    ),
    copies: joined(({ copies }, full) =>
      copies.map((copy) => ({ ...copy, from: copy.from && full(copy.from), to: full(copy.to) }))
    ),
    notOnDisk: joined(({ notOnDisk = [] }) => notOnDisk),
    branches: jointBranches(found),
    bases: await together(
      Array.from({ length: count }, (_, index) => snapshotOf(({ bases }) => bases[index])),
    ),
    ancestor: count > 1 ? await snapshotOf(({ ancestor }) => ancestor) : undefined,
  };
}

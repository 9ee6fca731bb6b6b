import type { Version } from "../../files/version.ts";
import type { BackendContext } from "../backend.ts";
import type { Base, Tree } from "../tree.ts";
import type { Move, Moving, Update } from "../trees.ts";
import { jointSnapshot } from "./joint.ts";
import { fromMember, outside } from "./layout.ts";
import { type Member, Members } from "./members.ts";

export interface MemberMove {
  member: string;
  base: Base;
  destination: unknown;
}

export function jointMove(
  context: BackendContext,
  members: Members,
  updates: [Member, Update][],
): Move | undefined {
  const moves = new Map(
    updates.flatMap(([member, { move }]) => move ? [[member, move] as const] : []),
  );
  if (moves.size === 0) return undefined;
  const joined = (list: "paths" | "uncommitted" | "obstacles") =>
    [...moves].flatMap(([member, move]) => members.outside(member, move[list]));
  return {
    paths: joined("paths"),
    uncommitted: joined("uncommitted"),
    obstacles: joined("obstacles"),
    renames: [...moves].flatMap(([{ path }, { renames = [] }]) =>
      renames.map(({ from, to }) => ({ from: outside(path, from), to: outside(path, to) }))
    ),
    async snapshot(paths) {
      const moving = paths.filter((path) => moves.has(members.ownerOf(path)));
      return await jointSnapshot(
        context,
        await members.about(
          moving,
          async (member, inner) => [await moves.get(member)!.snapshot(inner), inner] as const,
        ),
      );
    },
    destination: updates.flatMap(([member, { base, move }]): MemberMove[] =>
      move ? [{ member: member.path, base, destination: move.destination }] : []
    ),
  };
}

export async function moveMembers(
  members: Members,
  tree: Tree,
  moving: Moving<MemberMove[]>,
): Promise<void> {
  for (const { member: top, base, destination } of moving.destination) {
    const member = members.ownerOf(top);
    const isOwn = (path: string) => members.ownerOf(path) === member;
    const own = (versions: Map<string, Version>) =>
      new Map(
        [...versions].filter(([path]) => isOwn(path)).map((
          [path, version],
        ) => [fromMember(top, path), version]),
      );
    const inner = member.treeIn(tree);
    await (await member.vcs.trees()).moveBase(inner, {
      destination,
      paths: moving.paths.filter(isOwn).map((path) => fromMember(top, path)),
      merged: own(moving.merged),
      bases: own(moving.bases),
    });
    inner.remember({ base });
  }
}

// A spare's own copies of outputs. Each lies under its set's id, beside a file whose time says when it was made.
import { deleteTree } from "../../files/delete.ts";
import { at } from "../../files/paths.ts";
import { namesIn } from "../../files/read.ts";
import { isUnchangedSince } from "../../files/unchanged.ts";
import { moveTree } from "../../files/write.ts";
import { Worktree } from "../../state/worktree.ts";

const timeFileOf = (folder: string) => `${folder}.seal`;

export const readyIdsOf = ({ readyOutputs }: Worktree): string[] =>
  namesIn(readyOutputs).filter((name) => !name.endsWith(".seal"));

export function putReady({ readyOutputs }: Worktree, id: string, copies: string): void {
  moveTree(copies, at(readyOutputs, id));
  Deno.writeTextFileSync(timeFileOf(at(readyOutputs, id)), id);
}

export function takeReadyAway(spare: Worktree, id: string): void {
  moveTree(at(spare.readyOutputs, id), at(spare.scratch(), id));
  deleteTree(timeFileOf(at(spare.readyOutputs, id)));
}

/** The copy, unless something has been through it. The background looks at every file, and a create at the folders. */
export async function readyCopy(
  { context, readyOutputs }: Worktree,
  id: string,
  depth: "all" | "folders" = "folders",
): Promise<string | undefined> {
  const folder = at(readyOutputs, id);
  return await isUnchangedSince(context.system, folder, timeFileOf(folder), depth)
    ? folder
    : undefined;
}

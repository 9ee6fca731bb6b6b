// What a git that was killed leaves in the entries of wthook's own trees.
import { dirname, join } from "@std/path";
import { exists } from "../../files/read.ts";
import { delay } from "../../process.ts";
import type { Tree } from "../backend.ts";
import type { GitProject } from "./client.ts";

/** A live git holds the lock on a ref for milliseconds. */
export async function isStale(lockFile: string): Promise<boolean> {
  for (let tries = 0; tries < 10 && exists(lockFile); tries++) await delay(100);
  return exists(lockFile);
}

/** Has git delete a tree's entry, or one file in it. wthook itself may not write there. */
export async function discardFromEntry(git: GitProject, tree: Tree, file = ""): Promise<void> {
  await git.checkout.at(dirname(git.entryOf(tree)), git.common)
    .withIndex(join(git.workshop.scratch(), "index"))
    .run(["clean", "-qfdx", "--", `${tree.id}/${file}`]);
}

export async function freeHead(git: GitProject, tree: Tree): Promise<void> {
  if (await isStale(join(git.entryOf(tree), "HEAD.lock"))) {
    await discardFromEntry(git, tree, "HEAD.lock");
  }
}

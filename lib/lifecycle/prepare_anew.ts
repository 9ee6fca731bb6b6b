import { Failure } from "../errors.ts";
import { covers, parentOf } from "../files/paths.ts";
import { fenceIn } from "../setup/fence.ts";
import { settingsOf } from "../setup/trust.ts";
import { Worktree } from "../state/worktree.ts";
import { findWork } from "../work/find.ts";

/** A new base may have another lock file. */
export async function prepareAnew(worktree: Worktree<"active">, hasMoved = true): Promise<void> {
  fenceIn(worktree);
  const { prepare, onCreate } = (await settingsOf(worktree)).settings;
  // In a tree from before the steps, their outputs may be links to the user's own.
  if (prepare.length === 0 || !worktree.record.preparedAs) return;
  const { isOutdated, prepareAgain } = await import("../setup/prepare/steps.ts");
  const isDue = await isOutdated(worktree, prepare, hasMoved);
  if (isDue) {
    await ensureNoRepositoryInOutputs(worktree);
    await prepareAgain(worktree, prepare);
  }
  if (onCreate.length > 0 && (isDue || hasMoved)) {
    // It may make a database or take a port, and so is not safe to repeat.
    worktree.context.system.note(
      "onCreate was not run again: if it generates code, run it by hand",
    );
  }
}

async function ensureNoRepositoryInOutputs(worktree: Worktree<"active">): Promise<void> {
  const { nested } = await findWork(worktree, worktree.place, "before deletion");
  const marker = nested.find((marker) => covers(new Set(worktree.outputs), marker));
  if (marker) {
    throw new Failure(
      `new outputs would replace the repository in ${parentOf(marker)}`,
      "move it out of them",
    );
  }
}

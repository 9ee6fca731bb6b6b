import { Failure } from "../../errors.ts";
import { programFor } from "../../files/search_path.ts";
import { wake } from "../../lifecycle/reopen.ts";
import { inheritedEnvironment, variablesOf } from "../../setup/environment.ts";
import type { Handler } from "../invocation.ts";
import { namedWorktree } from "../subject.ts";

/** The launcher runs the command, as it takes the terminal and is not confined. */
export const run: Handler = async (invocation, context) => {
  const found = namedWorktree(invocation, context, ["active"], { byPrefix: true });
  const variables = await found.locked(async (worktree) => {
    if (!worktree.is("active")) return undefined;
    if (!worktree.store.isReadOnly) {
      worktree.update({ usedAt: Date.now() });
      await wake(worktree);
    }
    return { ...inheritedEnvironment(worktree), ...variablesOf(worktree) };
  });
  if (!variables) {
    throw new Failure(`the worktree ${found.record.name} is gone`, "see `wthook list`");
  }
  const argv = invocation.args.slice(1);
  if (!programFor(argv[0]!, found.place, variables)) {
    throw new Failure(
      `${argv[0]} was not found`,
      "name a program; for a shell's own words, put `sh -c` first",
    );
  }
  return await context.system.launcher.exec(argv, found.place, { ...variables, PWD: found.place });
};

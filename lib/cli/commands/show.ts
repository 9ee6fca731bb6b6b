import { detailLines, detailsOf } from "../details.ts";
import type { Handler } from "../invocation.ts";
import { printJson, printLines } from "../output.ts";
import { namedWorktree } from "../subject.ts";

export const run: Handler = async (invocation, context) => {
  const worktree = namedWorktree(invocation, context, ["active", "trashed"], { byPrefix: true });
  const details = await detailsOf(worktree);
  if (invocation.flags.json) printJson(details);
  else printLines(detailLines(details));
};

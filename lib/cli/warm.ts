import { worktreeSettings } from "../claude/settings.ts";
import { personal } from "../settings/layers.ts";
import { counted } from "../text.ts";
import { checkRootSuits } from "../worktree/locate.ts";
import { fillSpares, sparesWanted } from "../worktree/spares.ts";
import type { Handler } from "./invocation.ts";
import { printLines } from "./output.ts";
import { claudeFiles, requiredOrigin } from "./subject.ts";

export const run: Handler = async (invocation, context) => {
  const { project } = requiredOrigin(invocation);
  checkRootSuits(context.stores[0].root, project, personal(context.machine, "root").file);
  const { baseRef, sparsePaths } = worktreeSettings(claudeFiles(invocation));
  const count = await sparesWanted(context, project);
  if (count === 0) return printLines(['no spares: "spares" is 0 in wthook.json']);
  const isFilled = await fillSpares(context, { project, baseRef, sparsePaths, count, renew: true });
  printLines([
    isFilled
      ? `${counted(count, "spare")} ready`
      : "no spares: a project with git-crypt, or hg's subrepositories or large files, has none",
  ]);
};

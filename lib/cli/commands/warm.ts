import { worktreeSettings } from "../../claude/settings.ts";
import { fillSpares, sparesWanted } from "../../lifecycle/spares.ts";
import { checkRootSuits } from "../../project/locate.ts";
import { counted } from "../../text.ts";
import type { Handler } from "../invocation.ts";
import { printLines } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

export const run: Handler = async (invocation, context) => {
  const { project } = requiredOrigin(invocation);
  checkRootSuits(context.stores[0].root, project, context.machine);
  const { baseRef, sparsePaths } = worktreeSettings(claudeFiles(invocation));
  const count = await sparesWanted(context, project);
  if (count === 0) return printLines(['no spares: "spares" is 0 in wthook.json']);
  const isFilled = await fillSpares(context, { project, baseRef, sparsePaths, count }, true);
  printLines([
    isFilled
      ? `${counted(count, "spare")} ready`
      : "no spares: this project has encrypted or large files, or subrepositories",
  ]);
};

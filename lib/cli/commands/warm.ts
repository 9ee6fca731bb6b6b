import { worktreeSettings } from "../../claude/settings.ts";
import { Failure } from "../../errors.ts";
import { rehearse } from "../../lifecycle/create.ts";
import { choosePlacement } from "../../lifecycle/placement.ts";
import { sparesOf, sparesWanted } from "../../lifecycle/pool.ts";
import { fillSpares } from "../../lifecycle/spares.ts";
import { checkRootSuits } from "../../project/locate.ts";
import { cacheStateOf } from "../../setup/prepare/cache.ts";
import { settingsFor } from "../../setup/trust.ts";
import { counted } from "../../text.ts";
import type { Handler } from "../invocation.ts";
import { withVisibleProgress } from "../logged.ts";
import { printLines } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

export const run: Handler = async (invocation, quiet) => {
  const context = withVisibleProgress(quiet);
  const origin = requiredOrigin(invocation);
  const { project } = origin;
  checkRootSuits(context.stores[0].root, project, context.machine);
  const claude = worktreeSettings(claudeFiles(invocation));
  const { settings, layer, unapproved } = await settingsFor(context, project, {});
  if (unapproved && layer.values.prepare?.length) {
    throw new Failure(
      `the steps in ${layer.file} are not approved`,
      "read them, then run `wthook trust`",
    );
  }
  if (settings.prepare.length > 0) {
    await rehearse(context, {
      ...claude,
      project,
      caller: project.checkout,
      force: invocation.flags.force === true,
    });
    const steps = await cacheStateOf(context, project, settings.prepare);
    printLines(steps.map(({ summary }) => summary));
  }
  const wanted = settings.spares === undefined ? undefined : await sparesWanted(context, project);
  if (wanted === 0) return printLines(['no spares: "spares" is 0 in wthook.json']);
  const { storedInRepository } = await choosePlacement(context, project);
  const isFilled = await fillSpares(
    context,
    { ...claude, project, count: wanted, storedInRepository },
    true,
  );
  const count = sparesOf(context, project).length;
  if (!isFilled) {
    printLines(['no spares: this kind of project has none, or only if "spares" is set']);
  } else if (count === 0) {
    printLines(['no spares: the disk, or "cacheGigabytes", leaves too little room']);
  } else printLines([`${counted(count, "spare")} ready`]);
};

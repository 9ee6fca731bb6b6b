import { cacheStateOf } from "../../setup/prepare/cache.ts";
import { settingsFor } from "../../setup/trust.ts";
import { type Check, ok, warn } from "./finding.ts";

export const checkPrepare: Check = async ({ origin, problem }, context) => {
  if (!origin || problem) return [];
  const { settings } = await settingsFor(context, origin.project, {});
  return (await cacheStateOf(context, origin.project, settings.prepare)).map(
    ({ summary, isAsWanted, unfit }) =>
      isAsWanted ? ok(summary) : warn(
        summary,
        unfit
          ? 'correct its "outputs", or have the tool write relative paths'
          : 'check that its "inputs" match a file, then run `wthook warm`',
      ),
  );
};

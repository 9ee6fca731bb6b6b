import { join } from "@std/path";
import { asFailure, isDenial } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { checkLooseFiles } from "../../lifecycle/loose_files.ts";
import { whyNotInCheckout } from "../../lifecycle/placement.ts";
import { isWithin } from "../../platform_paths.ts";
import { personal } from "../../project/layers.ts";
import { checkRootSuits } from "../../project/locate.ts";
import { prefersCheckout } from "../../project/roots.ts";
import { scratchIn } from "../../state/context.ts";
import { logFileOf, readLog } from "../../state/log.ts";
import { Processes } from "../../state/processes.ts";
import { DAY, randomId } from "../../text.ts";
import { treesFolderOf } from "../../vcs/include_list.ts";
import { throwProblem } from "../invocation.ts";
import { type Check, fail, ok, warn } from "./finding.ts";

export const checkRoot: Check = async (invocation, context) => {
  throwProblem(invocation);
  const [store] = context.stores;
  const { root } = store;
  const project = invocation.origin?.project;
  const { file } = personal(context.machine, "root");
  if (project) checkRootSuits(root, project, context.machine);
  if (project) checkLooseFiles(context, project);
  try {
    Deno.writeTextFileSync(join(scratchIn(context, store), "probe"), "probe");
  } catch (error) {
    const { message, hint } = asFailure(error);
    return [fail(`${root} is not writable: ${message}`, hint)];
  }
  const results = [ok(`${root} is writable`)];
  const wantsCheckout = project && prefersCheckout(context.machine, project);
  const obstacle = wantsCheckout && await whyNotInCheckout(context, project);
  if (obstacle) {
    results.push(warn(
      `${treesFolderOf(project)} ${obstacle}, so worktrees lie in the root`,
      `change that, or set "root" in ${file}`,
    ));
  } else if (wantsCheckout) results.push(ok(`worktrees lie in ${treesFolderOf(project)}`));
  if (project && !wantsCheckout && Deno.statSync(root).dev !== Deno.statSync(project.path).dev) {
    results.push(warn(
      `${root} is on another filesystem than the project, so nothing is shared and creates are slower`,
      `set "root" in ${file} to a folder on the project's filesystem`,
    ));
  }
  for (
    const { file: record } of context.stores.flatMap((store) => store.unreadable()).filter((
      { isNewer },
    ) => !isNewer)
  ) {
    results.push(
      warn(`the record ${record} is damaged`, "take what you need from its tree, then delete both"),
    );
  }
  await Processes.now(context);
  return results;
};

export const checkConfinement: Check = ({ machine: { locations: { home } } }) => {
  const probe = join(home, `.wthook-probe-${randomId()}`);
  try {
    Deno.mkdirSync(probe);
    deleteTree(probe);
  } catch (error) {
    if (isDenial(error)) return [ok(`a write to ${home}, outside the roots, was denied`)];
  }
  return [fail("Deno did not deny a write outside the roots", "use an official build of wthook")];
};

const MOST_SHOWN = 5;

export const checkLog: Check = ({ origin }, { stores: [store] }) => {
  const isHere = (project?: string) =>
    !origin || !project || isWithin(origin.project.path, project);
  const failures = readLog(store).filter(({ error, time, project }) =>
    error && isHere(project) && Date.now() - Date.parse(time) < 7 * DAY
  );
  if (failures.length === 0) return [ok(`no failure in the last 7 days in ${logFileOf(store)}`)];
  return failures.slice(-MOST_SHOWN).map(({ time, event, name, path, error }) =>
    warn(
      `${[time, event, name ?? path ?? []].flat().join(" ")}: ${error}`,
      `if it recurs, run that command by hand to see all its output`,
    )
  );
};

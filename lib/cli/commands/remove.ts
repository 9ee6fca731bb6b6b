import { isAbsolute, resolve } from "@std/path";
import { usageFailure } from "../../errors.ts";
import { exists } from "../../files/read.ts";
import { remove } from "../../lifecycle/removal/remove.ts";
import { isWithin } from "../../platform_paths.ts";
import { builtInTrees } from "../../state/built_in.ts";
import type { Context } from "../../state/context.ts";
import { findByName, type ListedState } from "../../state/lookup.ts";
import { asCommand } from "../../text.ts";
import { isPathArgument } from "../arguments.ts";
import type { Handler, Invocation } from "../invocation.ts";
import { logged } from "../logged.ts";
import { reportFailure, tell } from "../output.ts";
import { namedWorktree } from "../subject.ts";

/** One that fails does not hold up the others. */
export const run: Handler = async (invocation, outer) => {
  const { args, flags } = invocation;
  if (flags.yes && !flags.purge && !flags.stop) {
    throw usageFailure("--yes answers only --purge and --stop", "add one of them, or leave it out");
  }
  let exitCode = 0;
  for (const name of new Set(args)) {
    await logged(
      outer,
      { event: "remove", name },
      (context) => removeOne({ ...invocation, args: [name] }, context),
    ).catch((error) => {
      outer.system.signal?.throwIfAborted();
      exitCode = reportFailure(error);
    });
  }
  return exitCode;
};

async function removeOne(invocation: Invocation, context: Context): Promise<string> {
  const { args: [argument = ""], cwd, origin, flags } = invocation;
  if (flags.stop) await (await import("../stop.ts")).confirmAndStop(invocation, context);
  const find = (...states: ListedState[]) =>
    isAbsolute(argument) ? undefined : findByName(context, origin?.project, argument, states);
  const named = find("active", "missing");

  if (flags.purge) {
    const result = await (await import("../purge.ts")).confirmAndPurge(invocation, context);
    if (!exists(cwd)) tellToLeave(invocation);
    return result;
  }
  if (!named && find("trashed")) {
    tell(`${argument} is in the trash already`);
    return "gone";
  }

  const path = named?.place ?? pathMeant(invocation, context);
  const result = await remove(context, path, { attended: true });
  if (result === "gone") tell(`${path} is gone already`);
  else if (result === "trashed already") tell(`${path} is in the trash already`);
  else tell(`removed ${path}; \`wthook restore\` brings back any work`);
  if (isWithin(path, cwd)) tellToLeave(invocation);
  return result;
}

function pathMeant(invocation: Invocation, context: Context): string {
  const { args: [argument = ""], cwd, origin } = invocation;
  const builtIn = origin && builtInTrees(origin.project).find(({ name }) => name === argument);
  if (builtIn) return builtIn.path;
  const path = resolve(cwd, argument);
  if (isPathArgument(argument) || (argument !== "" && exists(path))) return path;
  return namedWorktree(invocation, context, ["active", "missing"]).place;
}

/** No program starts well in a folder that is gone, wthook included. */
function tellToLeave({ origin, machine }: Invocation): void {
  tell(
    `your shell is still in that folder: ${
      asCommand(["cd", origin?.project.checkout ?? machine.locations.home])
    }`,
  );
}

import { isAbsolute, resolve } from "@std/path";
import { usageFailure } from "../../errors.ts";
import { exists } from "../../files/read.ts";
import { remove } from "../../lifecycle/removal/remove.ts";
import { builtInTrees } from "../../state/built_in.ts";
import { findByName } from "../../state/lookup.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { tell } from "../output.ts";
import { namedWorktree } from "../subject.ts";

export const run: Handler = (invocation, outer) => {
  const { args: [argument = ""], cwd, origin, flags } = invocation;
  return logged(outer, { event: "remove", name: argument }, async (context) => {
    if (flags.purge) {
      return await (await import("../purge.ts")).confirmAndPurge(invocation, context);
    }
    if (flags.yes) throw usageFailure("--yes answers only --purge", "add --purge, or leave it out");
    const find = (...states: Parameters<typeof findByName>[3]) =>
      isAbsolute(argument) ? undefined : findByName(context, origin?.project, argument, states);
    const named = find("active", "missing");
    if (!named && find("trashed")) {
      tell(`${argument} is in the trash already`);
      return "gone";
    }
    const asPath = resolve(cwd, argument);
    const isPath = isAbsolute(argument) || /^\.\.?($|[\\/])/.test(argument) ||
      (argument !== "" && exists(asPath));
    const builtIn = origin && builtInTrees(origin.project).find(({ name }) => name === argument);
    const path = named?.place ?? builtIn?.path ??
      (isPath ? asPath : namedWorktree(invocation, context, ["active", "missing"]).place);
    const result = await remove(context, path, { attended: true });
    tell(
      result === "gone"
        ? `${path} is gone already`
        : result === "trashed already"
        ? `${path} is in the trash already`
        : `removed ${path}; \`wthook restore\` brings back any work`,
    );
    return result;
  });
};

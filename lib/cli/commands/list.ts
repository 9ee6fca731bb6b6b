import { builtInTrees } from "../../state/built_in.ts";
import type { Context } from "../../state/context.ts";
import { namesOf } from "../../state/lookup.ts";
import { Worktree } from "../../state/worktree.ts";
import type { Handler } from "../invocation.ts";
import { printJson, printLines, tell } from "../output.ts";

export const run: Handler = async ({ flags, origin: here, env }, context) => {
  const origin = flags.all ? undefined : here;
  if (flags.names) return printLines(namesOf(context, ["active", "trashed"], origin?.project));
  context.system.progress("checking worktrees");
  const worktrees = Worktree.all(context, origin?.project);
  const builtIn = here ? builtInTrees(here.project) : [];
  // With nothing to check, none of the checks is loaded.
  const hasAny = worktrees.length + builtIn.length > 0;
  const items = hasAny
    ? await (await import("../../gc/inventory.ts")).inventory(context, worktrees, builtIn)
    : [];
  if (flags.json) printJson(items.map((await import("../list_rows.ts")).asJson));
  else if (items.length > 0) (await import("../list_rows.ts")).printTable(items, !origin, env);
  else printLines([`no worktrees${origin ? ` of ${origin.project.path}` : ""}`]);
  tellUnreadable(context);
  if (
    here &&
    (await import("../../apply/journal.ts")).interruptedApplies(context, here.project).length > 0
  ) {
    tell("note: an apply to this checkout was cut short; the next `wthook apply` first undoes it");
  }
};

function tellUnreadable({ stores }: Context): void {
  for (const { file, isNewer } of stores.flatMap((store) => store.unreadable())) {
    const what = isNewer ? "from a newer wthook, and" : "damaged, so its tree is not listed and";
    tell(`note: ${file} is ${what} is left alone`);
  }
}

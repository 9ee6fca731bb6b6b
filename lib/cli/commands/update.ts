import { conflictFailure } from "../../apply/plan/plan.ts";
import { update } from "../../apply/update/update.ts";
import { worktreeSettings } from "../../claude/settings.ts";
import { describeBase } from "../../state/summary.ts";
import { handOver } from "../hand_over.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { printLines } from "../output.ts";
import { claudeFiles, namedWorktree } from "../subject.ts";

export const run: Handler = (invocation, outer) =>
  logged(outer, { event: "update", name: invocation.args[0] }, async (context) => {
    const worktree = namedWorktree(invocation, context, ["active"]);
    const { flags, origin } = invocation;
    const { base, moved, conflicts } = await update(worktree, {
      ...worktreeSettings(claudeFiles(invocation)),
      revision: flags.base as string | undefined,
      markers: flags.markers === true,
      caller: origin?.caller,
    });
    await handOver(invocation, worktree);
    const result = `${worktree.record.name} is ${moved ? "now" : "already"} on ${
      describeBase(base)
    }`;
    printLines([result]);
    if (conflicts.length > 0) {
      const clashes = conflicts.map((path) => ({ path, reason: "changed on both sides" }));
      throw conflictFailure(
        clashes,
        "they are left in the worktree",
        "have its agent resolve the markers, and tell version control so; a file with none has the agent's version",
      );
    }
    return result;
  });

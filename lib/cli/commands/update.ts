import { worktreeSettings } from "../../claude/settings.ts";
import { update } from "../../lifecycle/update.ts";
import { describeBase } from "../../state/summary.ts";
import { handOver } from "../hand_over.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { printLines } from "../output.ts";
import { claudeFiles, namedWorktree } from "../subject.ts";

export const run: Handler = (invocation, outer) =>
  logged(outer, { event: "update", name: invocation.args[0] }, async (context) => {
    const worktree = namedWorktree(invocation, context, ["active"]);
    const { base, moved } = await update(
      worktree,
      worktreeSettings(claudeFiles(invocation)),
      invocation.flags.base as string | undefined,
    );
    await handOver(invocation, worktree);
    const result = `${worktree.record.name} is ${moved ? "now" : "already"} on ${
      describeBase(base)
    }`;
    printLines([result]);
    return result;
  });

import { completeSetUp } from "../../lifecycle/prepare_anew.ts";
import { isSamePath } from "../../platform_paths.ts";
import { Worktree } from "../../state/worktree.ts";
import { isPathArgument } from "../arguments.ts";
import { handOver } from "../hand_over.ts";
import type { Handler } from "../invocation.ts";
import { logged, withVisibleProgress } from "../logged.ts";
import { printLines } from "../output.ts";
import { namedWorktree, requiredOrigin } from "../subject.ts";

export const run: Handler = (invocation, outer) =>
  logged(outer, { event: "prepare", name: invocation.args[0] }, async (logging) => {
    const context = withVisibleProgress(logging);
    const origin = requiredOrigin(invocation);
    const [argument] = invocation.args;
    const isNamed = argument !== undefined && !isPathArgument(argument);
    const found = isNamed
      ? namedWorktree(invocation, context, ["active"])
      : Worktree.all(context).find((one) =>
        one.is("active") && isSamePath(one.place, origin.caller)
      );
    if (!found) {
      await (await import("../../lifecycle/guest.ts")).prepareGuest(context, origin);
      printLines([`${origin.caller} is prepared`]);
      return "prepared";
    }
    const hasChanged = await found.locked((worktree) =>
      worktree.is("active") && completeSetUp(worktree)
    );
    await handOver(invocation, found);
    const result = `${found.record.name} is ${hasChanged ? "now" : "already"} prepared`;
    printLines([result]);
    return result;
  });

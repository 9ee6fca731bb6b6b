import { worktreeSettings } from "../claude/settings.ts";
import type { Context } from "../worktree/context.ts";
import { create } from "../worktree/create.ts";
import type { Order } from "../worktree/order.ts";
import type { Handler, Invocation } from "./invocation.ts";
import { logged } from "./logged.ts";
import { print } from "./output.ts";
import { claudeFiles, requiredOrigin } from "./subject.ts";

export const run: Handler = (invocation, outer) => {
  const name = invocation.args[0]!;
  const revision = invocation.flags.base as string | undefined;
  return logged(
    outer,
    { event: "create", name },
    (context) => createAndPrint(invocation, context, { name, revision }),
  );
};

export async function createAndPrint(
  invocation: Invocation,
  context: Context,
  wish: Pick<Order, "name" | "revision" | "session" | "client" | "trustProject">,
): Promise<string> {
  const origin = requiredOrigin(invocation);
  const path = await create(context, {
    ...wish,
    ...worktreeSettings(claudeFiles(invocation)),
    origin,
  });
  print(path);
  return path;
}

import { worktreeSettings } from "../../claude/settings.ts";
import { create } from "../../lifecycle/create.ts";
import type { CreateRequest } from "../../lifecycle/request.ts";
import type { Context } from "../../state/context.ts";
import type { Handler, Invocation } from "../invocation.ts";
import { logged } from "../logged.ts";
import { print } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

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
  wish: Pick<CreateRequest, "name" | "revision" | "session" | "client" | "trustProject">,
): Promise<string> {
  const settings = { ...requiredOrigin(invocation), ...worktreeSettings(claudeFiles(invocation)) };
  const path = await create(context, { ...settings, ...wish, id: invocation.newId });
  print(path);
  return path;
}

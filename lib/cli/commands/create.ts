import { worktreeSettings } from "../../claude/settings.ts";
import { pathInside } from "../../files/paths.ts";
import { realPath } from "../../files/read.ts";
import { create } from "../../lifecycle/create.ts";
import type { CreateRequest } from "../../lifecycle/request.ts";
import type { Context } from "../../state/context.ts";
import { findByName } from "../../state/lookup.ts";
import { handOver } from "../hand_over.ts";
import type { Handler, Invocation } from "../invocation.ts";
import { logged } from "../logged.ts";
import { print } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

export const run: Handler = (invocation, outer) => {
  const name = invocation.args[0]!;
  const revision = invocation.flags.base as string | undefined;
  const overrides = invocation.flags["with-changes"] ? { withChanges: true } : {};
  return logged(
    outer,
    { event: "create", name },
    (context) => createAndPrint(invocation, context, { name, revision, overrides }),
  );
};

export async function createAndPrint(
  invocation: Invocation,
  context: Context,
  wish: Pick<
    CreateRequest,
    "name" | "revision" | "overrides" | "session" | "client" | "trustProject"
  >,
): Promise<string> {
  const origin = requiredOrigin(invocation);
  const files = claudeFiles(invocation);
  const { event } = invocation;
  const transcript = event?.transcript_path;
  const startedIn = event?.cwd && pathInside(origin.caller, realPath(event.cwd)) || undefined;
  const path = await create(context, {
    ...{ ...origin, ...worktreeSettings(files), ...wish, transcript, startedIn },
    bringChanges: async (...args) =>
      (await import("../../apply/with_changes.ts")).bringChanges(...args),
  });
  const worktree = findByName(context, origin.project, wish.name, ["active"]);
  if (worktree) await handOver(invocation, worktree);
  print(path);
  return path;
}

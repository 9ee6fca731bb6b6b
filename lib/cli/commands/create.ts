import { worktreeSettings } from "../../claude/settings.ts";
import { Failure } from "../../errors.ts";
import { pathInside } from "../../files/paths.ts";
import { realPath } from "../../files/read.ts";
import { create } from "../../lifecycle/create.ts";
import type { CreateRequest } from "../../lifecycle/request.ts";
import type { Context } from "../../state/context.ts";
import { findByName } from "../../state/lookup.ts";
import { asArgument } from "../../state/names.ts";
import { handOver } from "../hand_over.ts";
import type { Handler, Invocation } from "../invocation.ts";
import { logged } from "../logged.ts";
import { print } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

export const run: Handler = (invocation, outer) => {
  const name = invocation.args[0]!;
  const revision = invocation.flags.base as string | undefined;
  const overrides = invocation.flags["with-changes"] ? { withChanges: true } : {};
  return logged(outer, { event: "create", name }, async (context) => {
    const path = await createAndPrint(invocation, context, { name, revision, overrides });
    const { record } = findByName(context, invocation.origin?.project, name, ["active"]) ?? {};
    if (record?.state !== "active" || !record.failedStep) return path;
    const { cause, output, outputFile } = record.failedStep;
    const whole = outputFile && `\nall of the output is in ${outputFile}`;
    throw new Failure(
      `${name} is there, but not prepared: ${cause}`,
      `mend that, then run \`wthook prepare ${asArgument(name)}\``,
      output + whole,
    );
  });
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

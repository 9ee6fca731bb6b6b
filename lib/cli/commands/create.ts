import { readHookSettings } from "../../claude/registration.ts";
import { writeRulesAbove } from "../../claude/rules.ts";
import { worktreeSettings } from "../../claude/settings.ts";
import { asFailure } from "../../errors.ts";
import { realPath } from "../../files/read.ts";
import { create } from "../../lifecycle/create.ts";
import type { CreateRequest } from "../../lifecycle/request.ts";
import { pathInside } from "../../setup/links.ts";
import type { Context } from "../../state/context.ts";
import { findByName } from "../../state/lookup.ts";
import { isAutomaticName } from "../../state/names.ts";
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
  const [origin, files] = [requiredOrigin(invocation), claudeFiles(invocation)];
  const { event, newId: id, self: [executable = ""] } = invocation;
  const transcript = event?.transcript_path;
  const startedIn = event?.cwd && pathInside(origin.caller, realPath(event.cwd)) || undefined;
  const path = await create(context, {
    ...{ ...origin, ...worktreeSettings(files), ...wish, id, transcript, startedIn },
    bringChanges: async (...args) =>
      (await import("../../apply/with_changes.ts")).bringChanges(...args),
  });
  const worktree = findByName(context, origin.project, wish.name, ["active"]);
  // The tree is whole without these, so they must not fail it.
  try {
    if (worktree && !isAutomaticName(wish.name)) {
      const hasHook = () =>
        files.some((file) =>
          readHookSettings(file, executable).hooks.some(({ event, wthook }) =>
            wthook && event === "SessionStart"
          )
        );
      await writeRulesAbove(worktree, transcript !== undefined && !hasHook());
      if (transcript && origin.caller === origin.project.checkout) {
        await (await import("../../claude/memory.ts")).shareMemory(worktree, transcript, files);
      }
    }
  } catch (error) {
    context.system.note(
      `Claude Code was not told all about this worktree: ${asFailure(error).message}`,
    );
  }
  print(path);
  return path;
}

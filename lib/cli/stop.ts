import { Failure } from "../errors.ts";
import { platform } from "../platform.ts";
import { isSameProcess } from "../process.ts";
import { withoutProtected } from "../setup/leftovers.ts";
import type { Context } from "../state/context.ts";
import { pathOf } from "../state/lookup.ts";
import { describeProcess, Processes } from "../state/processes.ts";
import { someOf } from "../text.ts";
import { askUser } from "./ask.ts";
import type { Invocation } from "./invocation.ts";
import { tell } from "./output.ts";
import { namedWorktree } from "./subject.ts";

/** Ends the processes in a tree, once the user has seen them and agreed. */
export async function confirmAndStop(invocation: Invocation, context: Context): Promise<void> {
  if (platform.os === "windows") {
    throw new Failure(
      "Windows does not tell which programs are in a folder",
      "close them by hand, and leave out --stop",
    );
  }
  const worktree = namedWorktree(invocation, context, ["active", "trashed", "missing"]);
  const { name } = worktree.record;
  const processes = await Processes.now(context);
  const inside = await processes.inside(pathOf(worktree));
  const doomed = await withoutProtected(context, processes, inside);
  const spared = inside.filter((one) => !doomed.includes(one));
  if (spared.length > 0) {
    context.system.note(
      `your shell and Claude Code are never stopped: ${someOf(spared.map(describeProcess))}`,
    );
  }
  if (doomed.length === 0) return;
  tell(`running in ${name}:`, ...doomed.map((one) => `  ${describeProcess(one)}`));
  askUser(invocation, "stop them?", `${name} was kept`, "stop them");
  await context.system.launcher.end(doomed);
  const survivors = (await context.system.launcher.describe()).filter((now) =>
    doomed.some((one) => isSameProcess(one, now))
  );
  if (survivors.length > 0) {
    throw new Failure(
      `${someOf(survivors.map(describeProcess))} could not be stopped`,
      "end that as its owner, then retry",
    );
  }
}

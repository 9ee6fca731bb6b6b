import { apply } from "../../apply/apply.ts";
import { type ApplyPlan, conflictFailure } from "../../apply/plan/plan.ts";
import { undoApply } from "../../apply/undo.ts";
import { Failure, usageFailure } from "../../errors.ts";
import { parentOf } from "../../files/paths.ts";
import { hasContent } from "../../files/version.ts";
import { sameProperties } from "../../merge/properties.ts";
import { isSamePath } from "../../platform.ts";
import { counted } from "../../text.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { printLines, tell } from "../output.ts";
import { chosenPaths, namedWorktree, requiredOrigin } from "../subject.ts";
import { tellLeftBehind } from "./diff.ts";

export const run: Handler = (invocation, outer) => {
  const { flags, args: [name] } = invocation;
  const [dryRun, markers] = [flags["dry-run"] === true, flags.markers === true];
  return logged(outer, { event: "apply", name }, async (context) => {
    const here = requiredOrigin(invocation).project;
    const worktree = namedWorktree(invocation, context, ["active", "trashed"], {
      byPrefix: dryRun,
    });
    if (!dryRun && worktree.store.isReadOnly) {
      throw new Failure(
        `apply has to save your files in ${worktree.store.state} first, which is read-only here`,
        `run it outside the sandbox, such as by listing "wthook apply *" under "sandbox.excludedCommands"`,
      );
    }
    // The project may have changed its "vcs" or its members since the tree was made.
    const made = worktree.record.project;
    const project = isSamePath(here.path, made.path) ? { ...made, checkout: here.checkout } : here;
    const paths = chosenPaths(invocation, worktree);
    if (flags.undo) {
      if (paths.length > 0 || markers) {
        throw usageFailure(
          "--undo takes back the whole apply",
          "leave out the paths and --markers",
        );
      }
      const plan = await undoApply(worktree, project, dryRun);
      printLines(changeLines(plan));
      tellNextSteps(plan);
      const summary = `the last apply ${dryRun ? "would be" : "was"} taken back`;
      tell(`${summary} in ${project.checkout}`);
      return summary;
    }
    const acrossBranches = flags["across-branches"] === true;
    const result = await apply(worktree, project, { dryRun, markers, acrossBranches, paths });
    const { conflicts, done, saved } = result;
    const changes = changeLines(result);
    if (done || dryRun) printLines(changes);
    tellLeftBehind(result.leftBehind);
    for (const path of result.overruled) {
      const why = "as you have committed or changed it";
      context.system.note(`${path || "."} keeps an edit that the worktree took back, ${why}`);
    }
    if (saved) tell(`the earlier versions are saved in ${saved}`);
    tellNextSteps(result);
    if (conflicts.length > 0) {
      const [rest, hint] = done
        ? ["the rest was applied", "resolve the markers, and merge what has none by hand"]
        : ["nothing was changed", "update your checkout if it is behind, or apply with --markers"];
      throw conflictFailure(conflicts, rest, hint);
    }
    const missed = result.leftBehind.filter(({ isProjectChange }) => isProjectChange).length;
    if (missed > 0) {
      throw new Failure(
        `${counted(missed, "change")} cannot be carried; the rest ${
          dryRun ? "would be" : "was"
        } applied`,
        `take what is named above from ${worktree.location} by hand`,
      );
    }
    const summary = changes.length === 0
      ? "nothing to apply"
      : `${counted(changes.length, "change")} ${dryRun ? "would be " : ""}applied`;
    tell(`${summary} to ${project.checkout}`);
    return summary;
  });
};

function tellNextSteps({ nextSteps = [] }: ApplyPlan): void {
  if (nextSteps.length > 0) {
    tell(
      "to tell your version control, run:",
      ...nextSteps.map((line) => `  ${line}`),
    );
  }
}

function changeLines({ steps, schedule }: ApplyPlan): string[] {
  const sources = new Map(schedule.renames.map(({ from, to }) => [to, from]));
  const [moved, written] = [new Set(sources.values()), new Set(steps.map(({ path }) => path))];
  const holders = new Set([...written].map(parentOf));
  const files = steps.filter(({ path }) => !moved.has(path)).flatMap(({ path, before, after }) => {
    if (sources.has(path)) return `R ${sources.get(path)} => ${path}`;
    if (hasContent(before)) return `${hasContent(after) ? "M" : "D"} ${path}`;
    if (!hasContent(after) && holders.has(path)) return [];
    return `${after.kind === "absent" ? "D" : "A"} ${path}`;
  });
  const properties = schedule.properties.filter(({ before, after }) =>
    !sameProperties(before, after)
  );
  return [
    ...files,
    ...schedule.added.filter((path) => !written.has(path)).map((path) => `A ${path}`),
    ...schedule.removed.filter((path) => !written.has(path)).map((path) => `D ${path}`),
    ...properties.map(({ path }) => `P ${path || "."}`),
  ];
}

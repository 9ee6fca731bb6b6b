import { apply, type ApplyOptions, type ApplyResult } from "../../apply/apply.ts";
import { type ApplyPlan, conflictFailure } from "../../apply/plan/plan.ts";
import { undoApply } from "../../apply/undo.ts";
import { Failure, usageFailure } from "../../errors.ts";
import { parentOf } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import { hasContent, sameProperties } from "../../files/version.ts";
import { isSamePath } from "../../platform_paths.ts";
import type { Origin } from "../../project/locate.ts";
import { asArgument } from "../../state/names.ts";
import { NAMED } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { asCommand, counted, printable } from "../../text.ts";
import type { Project } from "../../vcs/tree.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { printLines, tell } from "../output.ts";
import { chosenPaths, namedWorktree, requiredOrigin } from "../subject.ts";
import { tellLeftBehind } from "./diff.ts";

export const run: Handler = (invocation, outer) =>
  logged(outer, { event: "apply", name: invocation.args[0] }, async (context) => {
    const { flags } = invocation;
    const dryRun = flags["dry-run"] === true;
    const origin = requiredOrigin(invocation);
    const worktree = namedWorktree(invocation, context, ["active", "trashed"], {
      byPrefix: dryRun,
    });
    if (!dryRun && worktree.store.isReadOnly) {
      throw new Failure(
        `apply has to save your files in ${worktree.store.state} first, which is read-only here`,
        `run it outside the sandbox, such as by listing "wthook apply *" under "sandbox.excludedCommands"`,
      );
    }
    if (flags.into && isSamePath(origin.caller, worktree.place)) {
      throw usageFailure(
        "a worktree cannot be applied into itself",
        "give --into another checkout or worktree",
      );
    }
    const target = targetFor(worktree, origin);
    const options = {
      dryRun,
      markers: flags.markers === true,
      again: flags.again === true,
      acrossBranches: flags["across-branches"] === true,
      paths: chosenPaths(invocation, worktree),
    };
    if (flags.undo) return await takeBack(worktree, target, options);
    return report(worktree, target, await apply(worktree, target, options), dryRun);
  });

/** Work goes where the command is run. From inside the tree itself, it goes to where that was made. */
function targetFor(worktree: Worktree, { project, caller }: Origin): Project {
  const made = worktree.record.project;
  if (!isSamePath(project.path, made.path)) return { ...project, checkout: caller };
  // The project may have changed its "vcs" or its members since the tree was made.
  if (!isSamePath(caller, worktree.place)) return { ...made, checkout: caller };
  const madeIn = worktree.is(...NAMED) && worktree.record.madeIn;
  return { ...made, checkout: madeIn && isFolder(madeIn) ? madeIn : project.checkout };
}

async function takeBack(
  worktree: Worktree,
  target: Project,
  { dryRun, markers, again, paths }: ApplyOptions,
): Promise<string> {
  if (paths.length > 0 || markers || again) {
    throw usageFailure(
      "--undo takes back the whole apply",
      "leave out the paths, --markers and --again",
    );
  }
  const plan = await undoApply(worktree, target, dryRun);
  printLines(changeLines(plan));
  tellNextSteps(plan);
  const summary = `the last apply ${dryRun ? "would be" : "was"} taken back`;
  tell(`${summary} in ${target.checkout}`);
  return summary;
}

function report(worktree: Worktree, target: Project, result: ApplyResult, dryRun: boolean): string {
  const { conflicts, changedSince, leftBehind, done, saved, commitsCommand } = result;
  const name = asArgument(worktree.record.name);
  const changes = changeLines(result);
  if (done || dryRun) printLines(changes);
  tellLeftBehind(leftBehind);
  if (saved) tell(`the earlier versions are saved in ${saved}`);
  tellNextSteps(result);
  if (commitsCommand && changes.length > 0) {
    const first = done ? `run \`wthook apply --undo ${name}\`, then` : "run";
    tell(
      `to take the commits with their messages instead, ${first}:`,
      `  ${asCommand(commitsCommand)}`,
    );
  }

  const againHint = `\`wthook apply --again ${name}\` merges all of the work anew`;
  const changedFiles = changedSince.map((path) => `  ${printable(path || ".")}`);
  if (changedSince.length > 0 && changes.length + conflicts.length === 0) {
    const cause = `nothing is new, but ${
      counted(changedSince.length, "file")
    } changed since the worktree had it, and your version stays`;
    throw new Failure(cause, againHint, changedFiles.join("\n"));
  }
  if (changedSince.length > 0) {
    tell(
      "note: these have changed since the worktree had them, and lack some of its version:",
      ...changedFiles,
      `  ${againHint}`,
    );
  }
  if (conflicts.length > 0 && done) {
    throw conflictFailure(
      conflicts,
      "the rest was applied",
      "resolve the markers, and merge what has none by hand",
    );
  }
  if (conflicts.length > 0) {
    throw conflictFailure(
      conflicts,
      "nothing was changed",
      "update your checkout if it is behind, or apply with --markers",
    );
  }
  const missed = leftBehind.filter(({ isProjectChange }) => isProjectChange).length;
  if (missed > 0) {
    throw new Failure(
      `${counted(missed, "change")} cannot be carried; the rest ${
        dryRun ? "would be" : "was"
      } applied`,
      `take what is named above from ${worktree.location} by hand`,
    );
  }
  const applied = `${counted(changes.length, "change")} ${dryRun ? "would be " : ""}applied`;
  const summary = changes.length === 0 ? "nothing to apply" : applied;
  tell(`${summary} to ${target.checkout}`);
  return summary;
}

function tellNextSteps({ nextSteps = [] }: ApplyPlan): void {
  if (nextSteps.length > 0) {
    tell(
      "to tell your version control, run:",
      ...nextSteps.map((line) => `  ${line}`),
    );
  }
}

function changeLines({ steps, schedule, formerNames: sources }: ApplyPlan): string[] {
  const moved = new Set(sources.values());
  const written = new Set(steps.map(({ path }) => path));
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

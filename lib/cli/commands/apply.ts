import { apply, type ApplyResult } from "../../apply/apply.ts";
import { Failure } from "../../errors.ts";
import { parentOf } from "../../files/paths.ts";
import { hasContent } from "../../files/version.ts";
import { sameProperties } from "../../merge/properties.ts";
import { counted, printable } from "../../text.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { printLines, tell } from "../output.ts";
import { namedWorktree, requiredOrigin } from "../subject.ts";
import { tellLeftBehind } from "./diff.ts";

export const run: Handler = (invocation, outer) => {
  const { flags, args: [name] } = invocation;
  const [dryRun, markers] = [flags["dry-run"] === true, flags.markers === true];
  return logged(outer, { event: "apply", name }, async (context) => {
    const { project } = requiredOrigin(invocation);
    const worktree = namedWorktree(invocation, context, ["active", "trashed"]);
    const result = await apply(worktree, project, {
      dryRun,
      markers,
      acrossBranches: flags["across-branches"] === true,
    });
    const { conflicts, done, saved } = result;
    const changes = changeLines(result);
    if (done || dryRun) printLines(changes);
    tellLeftBehind(result.leftBehind);
    for (const path of result.overruled) {
      context.system.note(
        `${
          path || "."
        } keeps an edit that the worktree took back, as you have committed or changed it`,
      );
    }
    if (saved) tell(`the earlier versions are saved in ${saved}`);
    if (conflicts.length > 0) {
      throw new Failure(
        `${counted(conflicts.length, "conflict")}; ${
          done ? "the rest was applied" : "nothing was changed"
        }`,
        done
          ? "resolve the markers, and merge what has none by hand"
          : "update your checkout if it is behind, or apply with --markers",
        conflicts.map(({ path, reason }) => `  ${printable(path || ".")}: ${reason}`).join("\n"),
      );
    }
    const missed = result.leftBehind.filter(({ isProjectChange }) => isProjectChange);
    if (missed.length > 0) {
      throw new Failure(
        `${counted(missed.length, "change")} cannot be carried; the rest ${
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

function changeLines(
  { steps, schedule: { added, removed, renames, properties } }: ApplyResult,
): string[] {
  const sources = new Map(renames.map(({ from, to }) => [to, from]));
  const moved = new Set(sources.values());
  const holders = new Set(steps.map(({ path }) => parentOf(path)));
  const files = steps.filter(({ path, before, after }) =>
    !moved.has(path) && (hasContent(before) || hasContent(after) || !holders.has(path))
  );
  const written = new Set(steps.map(({ path }) => path));
  const onlyScheduled = (letter: string, paths: string[]) =>
    paths.filter((path) => !written.has(path)).map((path) => `${letter} ${path}`);
  return [
    ...files.map(({ path, before, after }) =>
      sources.has(path)
        ? `R ${sources.get(path)} => ${path}`
        : `${
          after.kind === "absent" || (hasContent(before) && !hasContent(after))
            ? "D"
            : hasContent(before)
            ? "M"
            : "A"
        } ${path}`
    ),
    ...onlyScheduled("A", added),
    ...onlyScheduled("D", removed),
    ...properties.filter(({ before, after }) => !sameProperties(before, after)).map(({ path }) =>
      `P ${path || "."}`
    ),
  ];
}

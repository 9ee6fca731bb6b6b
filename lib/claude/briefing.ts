// What the model is told. Claude Code itself calls every worktree a git worktree.
import { dirname } from "@std/path";
import { at } from "../files/paths.ts";
import { firstPortOf, PORTS_PER_TREE } from "../setup/environment.ts";
import { Manifest } from "../setup/manifest.ts";
import { settingsOf } from "../setup/trust.ts";
import { asArgument } from "../state/names.ts";
import { describeBase, describeWork, failedStepLines, hasWork } from "../state/summary.ts";
import { Worktree } from "../state/worktree.ts";
import { printable, withoutCredentials } from "../text.ts";
import { Sent } from "../work/sent.ts";
import { summaryOf, trueBaseOf } from "../work/summary.ts";
import { describeAccess, missingAccess } from "./outside/access.ts";
import { settingsPaths } from "./settings.ts";

/** For the agent that works in the tree. Empty if Claude Code's own words say it all. */
export async function briefingFor(worktree: Worktree<"active">): Promise<string[]> {
  const { vcs, place, record: { name, slot, notes, startedIn, base: first } } = worktree;
  const names = Object.entries(worktree.record.env ?? {}).map(([name, value]) =>
    /^\d+$/.test(value) ? `${name}=${value}` : name
  );
  const port = firstPortOf(slot);
  const particulars = [
    startedIn &&
    `The session began in ${startedIn}, which here is ${
      at(place, startedIn)
    }. You start at the top.`,
    (await Sent.of(worktree)).draft.size > 0 &&
    "It began with the user's pending changes. They are not your work: do not revert or commit them.",
    new Manifest(worktree, place).leftOut.size > 0 &&
    "Some files were left out on purpose. Do not bring them back, or commit their deletion.",
    accessAdvice(worktree),
    ...failedStepLines(worktree.record).map((line, index) =>
      index === 0 ? `Take care, ${line}.` : line
    ),
    names.length > 0 && `These are set for it in each Bash command: ${names.join(", ")}.`,
    ...notes.map((note) => `Note: ${note}.`),
  ].filter((line) => typeof line === "string");
  const usesSlot = await settingsOf(worktree).then(
    ({ settings }) => settings.onCreate.length > 0,
    () => false,
  );
  const isUsual = first?.source === "fresh" || first?.source === "head";
  if (vcs.knownToClient && isUsual && !usesSlot && particulars.length === 0) return [];
  const base = await trueBaseOf(worktree, place);
  return [
    `You are in the ${vcs.title} worktree "${name}" at ${place}, made by wthook.` +
    (vcs.knownToClient
      ? ""
      : " It is not a git worktree: disregard any advice about git or a WIP commit."),
    `Its base is ${
      base ? describeBase(base) : "unknown"
    }. Its slot is ${slot}, and the ports ${port} to ${
      port + PORTS_PER_TREE - 1
    } are its own: start servers there. $WORKTREE_PORT is the first.`,
    vcs.publishing(worktree.at(place)),
    `The user takes your work, committed or not, with \`wthook apply ${asArgument(name)}\`.`,
    ...particulars,
  ].map((line) => printable(withoutCredentials(line)));
}

function accessAdvice(
  { context: { machine }, place, record: { project, inCheckout } }: Worktree,
): string | undefined {
  if (inCheckout) return undefined;
  const files = settingsPaths(machine.locations, [project.checkout]);
  const missing = missingAccess(machine, project, dirname(place), files);
  if (missing.length === 0) return undefined;
  return "Claude Code's settings may refuse your reads, writes or commits here. If they do, stop, and ask the " +
    `user to run \`wthook init\`, which adds ${describeAccess(missing)}.`;
}

/** For the parent of a subagent. */
export async function reportOn(
  worktree: Worktree<"active">,
  isRunning: boolean,
): Promise<string[]> {
  const { place, record: { name } } = worktree;
  const work = isRunning ? undefined : await summaryOf(worktree, place);
  if (work && !hasWork(work)) {
    return [`The subagent's worktree ${name} holds no work, and goes by itself.`];
  }
  return [
    work
      ? `The subagent's work is in the worktree ${name}, and not in your files: ${
        describeWork(work)
      }.`
      : `The subagent works in the worktree ${name}, and not in your files.`,
    `\`wthook diff ${name}\` shows it, and \`wthook apply ${name}\` merges it into the files where you run that, uncommitted.`,
  ].map(printable);
}

export const answerWith = (event: string, lines: string[]) => (
  { hookSpecificOutput: { hookEventName: event, additionalContext: lines.join("\n") } }
);

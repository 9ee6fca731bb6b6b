import { Patterns } from "../../files/patterns.ts";
import { topOf } from "../../files/read.ts";
import { required, run } from "../../process.ts";
import { noProjectFailure } from "../../project/locate.ts";
import { findCandidates, selectIncluded } from "../../setup/includes.ts";
import { vcsOf } from "../../state/context.ts";
import { counted } from "../../text.ts";
import { backendOf, programOf } from "../../vcs/systems.ts";
import { type Check, fail, ok, type Result, warn } from "./finding.ts";

export const checkProject: Check = async ({ origin, cwd, problem }, { system }) => {
  if (!origin) {
    return problem
      ? []
      : [warn(noProjectFailure(cwd).message, "run `wthook doctor` in a project to check it too")];
  }
  const { project, project: { path, members } } = origin;
  const kind = backendOf(project).title;
  const results = [
    ok(
      members
        ? `${path} is a ${kind}: ${members.map(({ path }) => path || ".").join(", ")}`
        : `${path} is a ${kind} project`,
    ),
  ];
  for (const vcs of new Set((members ?? [project]).map(({ vcs }) => vcs))) {
    const { name, title, program: needed } = backendOf({ vcs });
    const executable = programOf({ vcs }, system);
    if (!needed || !executable) continue;
    const output = required(
      `${name} --version`,
      await run(system, [executable, "--version"], { cwd: topOf(path) }),
    );
    const [version = "0.0"] = /\d+\.\d+(\.\d+)?/.exec(output) ?? [];
    const { minimumVersion } = needed;
    const program = `${executable} ${version}`;
    const least = minimumVersion.join(".");
    const [major = 0, minor = 0] = version.split(".").map(Number);
    const supported = (major - minimumVersion[0] || minor - minimumVersion[1]) >= 0;
    results.push(
      supported
        ? ok(`${program} (${least} or newer is needed)`)
        : fail(`${program} is too old`, `install ${title} ${least} or newer`),
    );
  }
  return results;
};

export const checkServer: Check = async ({ origin, problem }, context) => {
  if (!origin || problem) return [];
  const { project } = origin;
  const { serverTrouble } = await vcsOf(context, project).trees();
  if (!serverTrouble) return [];
  const trouble = await serverTrouble();
  if (!trouble) return [ok("new worktrees start from the newest revision")];
  return [warn(
    `${trouble}, so new worktrees start from old revisions`,
    `update your checkout by hand, and let ${
      project.members ? "it" : project.vcs
    } save the credentials`,
  )];
};

export const checkIncludes: Check = async ({ origin, problem }, outer) => {
  if (!origin || problem) return [];
  const { project } = origin;
  const results: Result[] = [];
  const note = (text: string) => results.push(warn(text, "take it out of .worktreeinclude"));
  const context = { ...outer, system: { ...outer.system, note } };
  const candidates = await findCandidates(context, project);
  const { selection: { entries } } = selectIncluded(context, candidates);
  const { includesUntracked } = backendOf(project);

  for (const line of candidates.listed.filter((line) => !line.startsWith("!"))) {
    const pattern = new Patterns([line]);
    if (entries.some(({ path, kind }) => pattern.matches(path, kind === "folder"))) continue;
    const rule = includesUntracked ? "unversioned" : "ignored";
    results.push(
      warn(
        `"${line.replace("//", "/")}" in .worktreeinclude brings nothing`,
        `correct it or take it out; only ${rule} files are copied`,
      ),
    );
  }
  const files = entries.filter(({ kind }) => kind !== "folder");
  return [ok(`${counted(files.length, "file")} to copy into each worktree`), ...results];
};

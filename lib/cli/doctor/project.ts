import { worktreeSettings } from "../../claude/settings.ts";
import { Patterns } from "../../files/patterns.ts";
import { topOf } from "../../files/read.ts";
import { required, run } from "../../process.ts";
import { keepDays, personal } from "../../project/layers.ts";
import { noProjectFailure } from "../../project/locate.ts";
import { COMMAND_KEYS } from "../../project/schema.ts";
import { findCandidates, selectIncluded } from "../../setup/includes.ts";
import { settingsFor } from "../../setup/trust.ts";
import { vcsOf } from "../../state/context.ts";
import { counted } from "../../text.ts";
import { backendOf, programOf } from "../../vcs/systems.ts";
import { throwProblem } from "../invocation.ts";
import { claudeFiles } from "../subject.ts";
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
    const [{ name, title, program: needed }, executable] = [
      backendOf({ vcs }),
      programOf({ vcs }, system),
    ];
    if (!needed || !executable) continue;
    const output = required(
      `${name} --version`,
      await run(system, [executable, "--version"], { cwd: topOf(path) }),
    );
    const [version = "0.0"] = /\d+\.\d+(\.\d+)?/.exec(output) ?? [];
    const { minimumVersion } = needed;
    const [program, least] = [`${executable} ${version}`, minimumVersion.join(".")];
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

export const checkSettings: Check = async (invocation, context) => {
  throwProblem(invocation);
  const { machine, origin, roots } = invocation;
  const show = (key: string, value: unknown, from?: string) =>
    ok(`${key} = ${value} (${from ?? "default"})`);
  const fileOf = (key: Parameters<typeof personal>[1]) => {
    const { value, file } = personal(machine, key);
    return value === undefined ? undefined : file;
  };
  const results = [
    show("root", roots.current, fileOf("root")),
    show("allowedRoots", roots.allowed.join(", "), fileOf("allowedRoots")),
    show("keepDays", keepDays(machine), fileOf("keepDays")),
    ...(["cacheGigabytes", "timeLimitSeconds", "programs"] as const).filter(fileOf)
      .map((key) => show(key, JSON.stringify(personal(machine, key).value), fileOf(key))),
  ];
  if (origin) {
    const { settings, sources, layer, unapproved } = await settingsFor(context, origin.project, {});
    results.push(
      show("branch", settings.branch, sources.branch),
      ...(["base", "withChanges"] as const).filter((key) => key in sources)
        .map((key) => show(key, settings[key], sources[key])),
      show("spares", settings.spares ?? "automatic", sources.spares),
      // The commands themselves may hold tokens, and this output gets pasted into reports.
      ...COMMAND_KEYS.map((key) =>
        show(key, counted(settings[key].length, "command"), sources[key])
      ),
      ...[machine.user, layer, machine.managed].filter(({ values }) => values.rules?.length)
        .map(({ values, file }) =>
          show("rules", values.rules!.map(({ name }) => name).join(", "), file)
        ),
      ...layer.refused.map((key) =>
        warn(
          `a project may not set "${key}", as ${layer.file} does`,
          `move it to ${machine.user.file}`,
        )
      ),
      ...unapproved
        ? [
          warn(
            `the commands in ${layer.file} are not approved, and are skipped`,
            "read them, then run `wthook trust`",
          ),
        ]
        : [],
    );
  }
  const claude = worktreeSettings(claudeFiles(invocation));
  for (const key of ["baseRef", "sparsePaths", "symlinkDirectories"] as const) {
    results.push(
      show(`worktree.${key}`, JSON.stringify(claude[key]), claude.sources[key]?.join(", ")),
    );
  }
  return [...results, explainIsolation(claude.bgIsolation, claude.sources.bgIsolation?.[0])];
};

function explainIsolation(value: string | undefined, file: string | undefined): Result {
  const meaning =
    'with "none", background sessions edit the checkout directly and never reach wthook';
  if (value === "none") {
    return warn(`worktree.bgIsolation is "none" in ${file}: ${meaning}`, "take that setting out");
  }
  return ok(`worktree.bgIsolation = "${value ?? "worktree"}" (${file ?? "default"}); ${meaning}`);
}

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

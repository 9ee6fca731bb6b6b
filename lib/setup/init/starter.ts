// The first settings for a project, from the files that it holds.
import { basename } from "@std/path";
import { normalize } from "@std/path/posix";
import { at, child, covers, isAtOrBelow, nameOf } from "../../files/paths.ts";
import { literalPattern, patternFrom, Patterns } from "../../files/patterns.ts";
import { exists, isFolder, namesIn, textOf } from "../../files/read.ts";
import { childrenOf, readableChildrenOf } from "../../files/walk.ts";
import { type Context, vcsOf } from "../../state/context.ts";
import { hasMetadata, isPlainPath, workingNamesIn } from "../../vcs/metadata.ts";
import type { Unversioned } from "../../vcs/status.ts";
import { backendOf } from "../../vcs/systems.ts";
import type { Project } from "../../vcs/tree.ts";
import { type Sign, TOOLS } from "./tools.ts";

/** The steps and commands for the lock files in one folder of the project. */
function setUpOf(checkout: string, folder: string) {
  const read = (file: string) => textOf(at(checkout, child(folder, file)));
  const isThere = ([file, wanted = /^/]: Sign) => {
    const text = read(file);
    return text !== undefined && wanted.test(text);
  };
  const inFolder = (command: string) => folder ? `cd ${folder} && ${command}` : command;
  const fromTop = (patterns: string[]) =>
    patterns.map((pattern) => folder ? patternFrom(folder, pattern).replace("//", "/") : pattern);
  const tools = TOOLS.filter(({ lockFiles }) => lockFiles.some(isThere))
    .filter(({ outputs }, index, all) =>
      all.findIndex((one) => one.outputs[0] === outputs[0]) === index
    );
  return tools.map(
    ({ lockFiles, run, inputs, outputs, copied, hasStore, isLastResort, extras = [] }) => {
      const locks = lockFiles.filter(isThere).map(([file]) => file);
      const wanted = extras.filter(({ sign }) => isThere(sign));
      const packages = locks.flatMap((file) => copied ? [...read(file)!.matchAll(copied)] : [])
        .map(([, path]) => normalize(child(folder, path!)).replace(/\/$/, ""))
        .filter((path) => isPlainPath(path) && path !== folder && exists(at(checkout, path)));
      const named = [
        ...locks.map(literalPattern),
        ...inputs,
        ...wanted.flatMap(({ inputs = [] }) => inputs),
      ];
      return {
        folder,
        hasStore,
        isLastResort,
        kind: outputs[0],
        run: inFolder([run, ...wanted.flatMap(({ flag }) => flag ?? [])].join(" ")),
        inputs: [...fromTop(named), ...new Set(packages.map(literalPattern))],
        outputs: fromTop([...outputs, ...wanted.flatMap(({ outputs = [] }) => outputs)]),
        onCreate: wanted.flatMap(({ onCreate }) => onCreate ?? []).map(inFolder),
      };
    },
  );
}

/** Where a lock file may be: at the top, in a member, or directly below one of those. */
function foldersWithSetUp(context: Context, project: Project, unversioned: Set<string>): string[] {
  const { checkout, members = [] } = project;
  const tops = ["", ...members.map(({ path }) => path)];
  const inner = tops.flatMap((top) => childrenOf(checkout, top))
    .filter(({ kind, name, path }) =>
      kind === "folder" && !name.startsWith(".") && !covers(unversioned, path)
    )
    .filter(({ path }) => readableChildrenOf(checkout, path) && !hasMetadata(at(checkout, path)));
  return [...new Set([...tops, ...inner.map(({ path }) => path)])].sort().filter((folder) => {
    // Any other name would need quotes, which differ from shell to shell.
    if (/^(\w[\w./-]*)?$/.test(folder)) return true;
    if (setUpOf(checkout, folder).length > 0) {
      context.system.note(`${folder} has a lock file too: write its step by hand`);
    }
  });
}

/** The texts of wthook.json and .worktreeinclude. */
export async function starterFiles(context: Context, project: Project) {
  const reader = await vcsOf(context, project).status();
  const { ignored, untracked } = await reader.unversioned(workingNamesIn(project.checkout));
  const unversioned = [...ignored, ...untracked];
  return {
    settings: starterSettings(
      project.checkout,
      foldersWithSetUp(context, project, new Set(unversioned)),
    ),
    includes: starterIncludes(context, project, { ignored, untracked }),
  };
}

function starterSettings(checkout: string, folders: string[]): string {
  const steps = folders.flatMap((folder) => setUpOf(checkout, folder)).filter((step, _, all) =>
    !step.isLastResort ||
    !all.some((other) =>
      other !== step && other.kind === step.kind && isAtOrBelow(other.folder, step.folder)
    )
  );
  const storeAdvice =
    '      // Without copy-on-write, each worktree takes the whole size of these. "cache": false would\n' +
    "      // run the command each time, which shares the files with your other checkouts.\n";
  const list = (items: string[]) => `[${items.map((item) => JSON.stringify(item)).join(", ")}]`;
  const written = steps.map(({ run, inputs, outputs, hasStore }) =>
    `    {\n${hasStore ? storeAdvice : ""}      "run": ${JSON.stringify(run)},\n      "inputs": ${
      list(inputs)
    },\n      "outputs": ${list(outputs)}\n    }`
  );
  const example = '    // { "run": "make deps", "inputs": ["/Makefile"], "outputs": ["/deps"] }';
  return `{
  // A step runs once for each content of its inputs. Later worktrees get a copy of its outputs.
  // Both lists use gitignore syntax.
  "prepare": [
${written.join(",\n") || example}
  ],
  // These run in every new worktree, after that.
  "onCreate": ${list(steps.flatMap(({ onCreate }) => onCreate))}${composeAdvice(checkout)}
}
`;
}

const SECRETS = new Patterns([".env", ".env.*", "!*.example", "!*.sample", "!*.template"]);

function starterIncludes(
  { system }: Context,
  project: Project,
  { ignored, untracked }: Unversioned,
): string {
  const isSecret = (path: string) =>
    SECRETS.matches(nameOf(path)) && !isFolder(at(project.checkout, path));
  const { includesUntracked } = backendOf(project);
  const found = [...ignored, ...includesUntracked ? untracked : []].filter(isSecret);
  for (const path of includesUntracked ? [] : untracked.filter(isSecret)) {
    system.note(
      `${path} is not ignored, so it could be committed: ignore it, then list it in .worktreeinclude`,
    );
  }
  return [
    "# Files that are not versioned, and that each worktree needs a copy of. Gitignore syntax.",
    ...found.length > 0 ? found.sort().map(literalPattern) : ["# /.env"],
    "",
  ].join("\n");
}

/** Compose names a stack after its folder, and would have two projects' worktrees of one name share it. */
function composeAdvice(checkout: string): string {
  if (!namesIn(checkout).some((name) => /^(docker-)?compose\.ya?ml$/.test(name))) return "";
  const project = basename(checkout).toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-/, "");
  return `,\n  // This would give each worktree a Compose stack of its own:\n  // "env": { "COMPOSE_PROJECT_NAME": "${project}-{slot}" }`;
}

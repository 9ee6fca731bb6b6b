// The first settings for a project, from the files that it holds.
import { normalize } from "@std/path/posix";
import { at, child, covers, nameOf } from "../../files/paths.ts";
import { literalPattern, patternFrom, Patterns } from "../../files/patterns.ts";
import { exists, isFolder, textOf } from "../../files/read.ts";
import { childrenOf, readableChildrenOf } from "../../files/walk.ts";
import { type Context, vcsOf } from "../../state/context.ts";
import type { Project } from "../../vcs/backend.ts";
import { hasMetadata, isPlainPath, workingNamesIn } from "../../vcs/systems.ts";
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
  return tools.map(({ lockFiles, run, inputs, outputs, copied, extras = [] }) => {
    const [locks, wanted] = [
      lockFiles.filter(isThere).map(([file]) => file),
      extras.filter(({ sign }) => isThere(sign)),
    ];
    const packages = locks.flatMap((file) => copied ? [...read(file)!.matchAll(copied)] : [])
      .map(([, path]) => normalize(child(folder, path!)).replace(/\/$/, ""))
      .filter((path) => isPlainPath(path) && path !== folder && exists(at(checkout, path)));
    const named = [
      ...locks.map(literalPattern),
      ...inputs,
      ...wanted.flatMap(({ inputs = [] }) => inputs),
    ];
    return {
      run: inFolder([run, ...wanted.flatMap(({ flag }) => flag ?? [])].join(" ")),
      inputs: [...fromTop(named), ...new Set(packages.map(literalPattern))],
      outputs: fromTop([...outputs, ...wanted.flatMap(({ outputs = [] }) => outputs)]),
      onCreate: wanted.flatMap(({ onCreate }) =>
        onCreate?.replace("TOOL", run.split(" ")[0]!) ?? []
      ).map(inFolder),
    };
  });
}

/** Where a lock file may be: at the top, in a member, or directly below one of those. */
function foldersWithSetUp(context: Context, project: Project, strangers: Set<string>): string[] {
  const { checkout, members = [] } = project;
  const tops = ["", ...members.map(({ path }) => path)];
  const inner = tops.flatMap((top) => childrenOf(checkout, top))
    .filter(({ kind, name, path }) =>
      kind === "folder" && !name.startsWith(".") && !covers(strangers, path)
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
  const { unversioned } = await vcsOf(context, project).status();
  const { ignored, untracked } = await unversioned(workingNamesIn(project.checkout));
  const strangers = [...ignored, ...untracked];
  return {
    settings: starterSettings(
      project.checkout,
      foldersWithSetUp(context, project, new Set(strangers)),
    ),
    includes: starterIncludes(project.checkout, strangers),
  };
}

function starterSettings(checkout: string, folders: string[]): string {
  const steps = folders.flatMap((folder) => setUpOf(checkout, folder));
  const list = (items: string[]) => `[${items.map((item) => JSON.stringify(item)).join(", ")}]`;
  const written = steps.map(({ run, inputs, outputs }) =>
    `    {\n      "run": ${JSON.stringify(run)},\n      "inputs": ${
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
  "onCreate": ${list(steps.flatMap(({ onCreate }) => onCreate))}
}
`;
}

const SECRETS = new Patterns([".env", ".env.*", "!*.example", "!*.sample", "!*.template"]);

function starterIncludes(checkout: string, strangers: string[]): string {
  const found = strangers.filter((path) =>
    SECRETS.matches(nameOf(path)) && !isFolder(at(checkout, path))
  );
  return [
    "# Files that are not versioned, and that each worktree needs a copy of. Gitignore syntax.",
    ...found.length > 0 ? found.sort().map(literalPattern) : ["# /.env"],
    "",
  ].join("\n");
}

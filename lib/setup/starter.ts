// The first settings for a project, from the files that it holds.
import { at, nameOf } from "../files/paths.ts";
import { literalPattern, Patterns } from "../files/patterns.ts";
import { exists, isFolder, textOf } from "../files/read.ts";
import type { PrepareStep } from "../project/schema.ts";
import { type Context, vcsOf } from "../state/context.ts";
import type { Project } from "../vcs/backend.ts";
import { isPlainPath, workingNamesIn } from "../vcs/systems.ts";

interface Tool extends PrepareStep {
  /** The files that show that it is in use. They are inputs too. */
  marks: string[];
}

const NODE = { inputs: ["**/package.json", "/.npmrc", "/patches/"], outputs: ["**/node_modules"] };

/** Of the tools that make the same first output, only the first that is found counts. */
const TOOLS: Tool[] = [
  {
    ...NODE,
    marks: ["pnpm-lock.yaml"],
    run: "pnpm install --frozen-lockfile",
    inputs: [...NODE.inputs, "/pnpm-workspace.yaml", "/.pnpmfile.cjs"],
  },
  {
    marks: [".yarnrc.yml"],
    run: "yarn install --immutable",
    inputs: [...NODE.inputs, "/yarn.lock", "/.yarn/patches/"],
    outputs: [
      ...NODE.outputs,
      "/.pnp.*",
      "/.yarn/cache",
      "/.yarn/unplugged",
      "/.yarn/install-state.gz",
    ],
  },
  { ...NODE, marks: ["yarn.lock"], run: "yarn install --frozen-lockfile" },
  { ...NODE, marks: ["bun.lock", "bun.lockb"], run: "bun install --frozen-lockfile" },
  { ...NODE, marks: ["package-lock.json", "npm-shrinkwrap.json"], run: "npm ci" },
  {
    marks: ["uv.lock"],
    run: "uv sync --frozen",
    inputs: ["**/pyproject.toml", "/.python-version"],
    outputs: ["/.venv", "*.egg-info"],
  },
  {
    marks: ["composer.lock"],
    run: "composer install --no-interaction",
    inputs: ["/composer.json"],
    outputs: ["/vendor"],
  },
  {
    marks: ["Gemfile.lock"],
    run: "bundle config set --local path vendor/bundle && bundle install",
    inputs: ["/Gemfile", "*.gemspec", "/.ruby-version"],
    outputs: ["/vendor/bundle", "/.bundle"],
  },
];

/** The archives and folders that a lock file takes from the project itself. They are installed as copies. */
function localPackagesIn(checkout: string, lockFiles: string[]): string[] {
  const named = lockFiles.flatMap((file) =>
    textOf(checkout + file)?.match(/(?<=\bfile:)[^\s"'#:()}]+/g) ?? []
  );
  return [...new Set(named.map((path) => path.replace(/^\.\/|\/$/g, "")))]
    .filter((path) => isPlainPath(path) && exists(at(checkout, path))).map(literalPattern);
}

export function starterSettings(checkout: string): string {
  const steps = TOOLS.flatMap(({ marks, run, inputs, outputs }) => {
    const found = marks.filter((mark) => exists(at(checkout, mark))).map((mark) => `/${mark}`);
    return found.length > 0
      ? { run, inputs: [...found, ...inputs, ...localPackagesIn(checkout, found)], outputs }
      : [];
  }).filter(({ outputs }, index, all) =>
    all.findIndex((one) => one.outputs[0] === outputs[0]) === index
  );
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
  "onCreate": []
}
`;
}

const SECRETS = new Patterns([".env", ".env.*", "!*.example", "!*.sample", "!*.template"]);

export async function starterIncludes(context: Context, project: Project): Promise<string> {
  const names = workingNamesIn(project.checkout);
  const { ignored, untracked } = await (await vcsOf(context, project).status()).unversioned(names);
  const found = [...ignored, ...untracked].filter((path) =>
    SECRETS.matches(nameOf(path)) && !isFolder(at(project.checkout, path))
  );
  return [
    "# Files that are not versioned, and that each worktree needs a copy of. Gitignore syntax.",
    ...found.length > 0 ? found.sort().map(literalPattern) : ["# /.env"],
    "",
  ].join("\n");
}

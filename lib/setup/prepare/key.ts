import { LARGEST_INPUT_BYTES } from "../../files/json.ts";
import { at, child, nameOf, parentOf } from "../../files/paths.ts";
import { Patterns } from "../../files/patterns.ts";
import {
  fingerprint,
  infoOf,
  isExecutable,
  modifiedAt,
  namesIn,
  realPath,
  textOf,
  versionOf,
} from "../../files/read.ts";
import { onPath } from "../../files/search_path.ts";
import { walk } from "../../files/walk.ts";
import type { Environment } from "../../platform.ts";
import { together } from "../../process.ts";
import type { PrepareStep } from "../../project/schema.ts";
import type { Named } from "../../state/record.ts";
import { Worktree } from "../../state/worktree.ts";
import { digest } from "../../text.ts";
import { isPlainPath, METADATA_FOLDERS } from "../../vcs/metadata.ts";
import { inheritedEnvironment, variablesOf } from "../environment.ts";
import { CLAUDE_PATTERNS, MCP_PATTERN } from "../includes.ts";
import { toolchainsOf } from "./toolchains.ts";

/** What a step would be run with in one tree, and the key that stands for all of it. */
export interface Conditions {
  key: string;
  env: Environment;
  /** The tree's files that match its inputs. */
  inputs: string[];
}

/** Undefined if the step names inputs and the tree has none of them. */
export async function conditionsOf(
  worktree: Worktree<Named>,
  steps: PrepareStep[],
  index: number,
): Promise<Conditions | undefined> {
  const { place, record, context } = worktree;
  const step = steps[index]!;
  const inputs = inputsOf(place, steps, index);
  if (inputs.length === 0 && step.inputs.length > 0) return undefined;

  const toolchains = toolchainsOf(step);
  const scripts = scriptsIn(place, step.run);
  const text = [step.run, ...scripts.map((path) => textOf(at(place, path)))].join("\n");
  const words = new Set(text.match(/[\w.+-]+/g));
  const env = environmentFor(worktree, step, words);
  const folders = new Set(["", ...inputs.map(parentOf)]);
  const pins = [...folders].flatMap((folder) =>
    toolchains.flatMap(({ pins }) => pins.map((name) => child(folder, name)))
  );
  const homeFiles = toolchains.flatMap(({ homeFiles }) => homeFiles);
  const programs = [...programsIn(text), ...toolchains.flatMap(({ runtimes }) => runtimes)];
  const isDeciding = (name: string) =>
    (words.has(name) && !INCIDENTAL.includes(name)) ||
    toolchains.some(({ variables }) => variables.test(name));

  const key = await digest(JSON.stringify({
    project: record.project.path,
    platform: Deno.build.target,
    step: [step.run, step.outputs],
    files: await contentsAt(place, [...inputs, ...scripts, ...pins]),
    included: record.includedAs,
    settings: await contentsAt(context.machine.locations.home, homeFiles),
    programs: [...new Set(programs)].map((name) => identityOf(name, env)),
    variables: Object.entries(env).filter(([name]) => isDeciding(name)).sort(),
  }));
  return { key, env, inputs };
}

/** A command may well name these, and its result not depend on them. */
const INCIDENTAL = ["PWD", "OLDPWD", "PATH", "TMPDIR", "SHLVL", "_"];

/** What is saved gets the tree's own variables only if it names them, which puts them into its key. */
function environmentFor(
  worktree: Worktree<Named>,
  step: PrepareStep,
  named: Set<string>,
): Environment {
  const inherited = inheritedEnvironment(worktree);
  const own = variablesOf(worktree);
  if (step.cache === false) return { ...inherited, ...own };
  const isShared = (name: string) => name === "WORKTREE_PROJECT" || name === "WORKTREE_VCS";
  const isPassing = (name: string) => /^(WORKTREE_|CLAUDE)/.test(name) || name in own;
  const given = Object.entries({ ...inherited, ...own }).filter(([name]) =>
    !isPassing(name) || isShared(name) || named.has(name)
  );
  // Its links would lead to files that other checkouts share, and that a prune takes away.
  const noSharedStore = {
    npm_config_enable_global_virtual_store: "false",
    pnpm_config_enable_global_virtual_store: "false",
  };
  return { ...Object.fromEntries(given), ...named.has("pnpm") && noSharedStore };
}

function inputsOf(place: string, steps: PrepareStep[], index: number): string[] {
  const wanted = new Patterns(steps[index]!.inputs);
  const outputs = steps.map((step) => new Patterns(step.outputs));
  const earlier = outputs.slice(0, index);
  const later = outputs.slice(index);
  const paths: string[] = [];
  walk(place, "", ({ path, name, kind }) => {
    const isFolder = kind === "folder";
    const matches = wanted.matches(path, isFolder);
    if (!matches && !(isFolder && wanted.mayMatchBelow(path))) return false;
    const isAmong = (lists: Patterns[]) => lists.some((list) => list.matches(path, isFolder));
    if (METADATA_FOLDERS.includes(name) || isAmong(later)) return false;
    if (!isFolder) paths.push(path);
    return matches || !isAmong(earlier) || wanted.pointsInto(path);
  });
  return paths.sort();
}

/** The project's own scripts that the command names. */
function scriptsIn(place: string, command: string): string[] {
  const isScript = (path: string) => {
    const info = isPlainPath(path) ? infoOf(at(place, path)) : undefined;
    return info?.isFile && info.size <= LARGEST_INPUT_BYTES &&
      (isExecutable(info) || /\.(sh|[cm]?js|ts|py|rb|cmd|ps1)$/.test(path));
  };
  return (command.match(/[\w./@+-]+/g) ?? []).map((word) => word.replace(/^\.\//, "")).filter(
    isScript,
  );
}

/** The first word of each simple command. */
function programsIn(text: string): string[] {
  return Array.from(
    text.matchAll(
      /(?:^|[;&|(`]|\b(?:then|do|else|exec|env) )\s*(?:\w+=\S* +)*([\w.+-]+)(?=\s|$)/gm,
    ),
    ([, name]) => name!,
  );
}

function identityOf(program: string, env: Environment): string {
  const file = onPath(program, env);
  const real = file && realPath(file);
  return real ? `${real} ${infoOf(real)?.size} ${modifiedAt(real)}` : "";
}

/** Those of the files that are there, with their content. One may be a link to a file elsewhere. */
async function contentsAt(root: string, paths: string[]): Promise<string[][]> {
  const present = new Set<string>();
  for (const [folder, inside] of Map.groupBy(paths, parentOf)) {
    const names = new Set(namesIn(at(root, folder)));
    for (const path of inside) if (names.has(nameOf(path))) present.add(path);
  }
  return await together(
    [...present].sort().map(async (path) => [path, await fingerprint(realPath(at(root, path)))]),
  );
}

/** More included files than this are known by their size and time. */
const MOST_READ = 200;

/** Stands for the included files, any of which a step can read. Claude Code's own are of no use to one. */
export async function includedDigest(
  { place, record }: Worktree,
  included: string[],
): Promise<string> {
  const claudes = new Patterns([...CLAUDE_PATTERNS, MCP_PATTERN]);
  const files = included.filter((path) => !claudes.matches(path) && infoOf(at(place, path))?.isFile)
    .sort();
  if (files.length <= MOST_READ) {
    return await digest(JSON.stringify(await contentsAt(place, files)));
  }
  return await digest(
    files.map((path) => `${path} ${versionOf(at(record.project.checkout, path))}`).join(),
  );
}

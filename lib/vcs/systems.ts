import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";
import { type Environment, platform } from "../platform.ts";
import { once } from "../process.ts";
import type { System } from "../system.ts";
import type { Backend, BackendContext, Part, Project } from "./backend.ts";
import { folderOf } from "./folder/backend.ts";
import { git } from "./git/backend.ts";
import { hg } from "./hg/backend.ts";
import { jj } from "./jj/backend.ts";
import { plain } from "./plain/backend.ts";
import { isWorkspace } from "./plain/workspace.ts";
import { svn } from "./svn/backend.ts";

/** The systems that have a program. */
export const SYSTEMS: Backend[] = [git, svn, hg, jj];
const folder = folderOf([...SYSTEMS, plain]);
export const BACKENDS: Backend[] = [...SYSTEMS, plain, folder];

export const VCS_NAMES = BACKENDS.map(({ name }) => name);
export const VCS_TITLES = SYSTEMS.map(({ title }) => title);
/** What a project's settings may choose. */
export const VCS_CHOICES = [...SYSTEMS, plain].map(({ name }) => name);
export const METADATA_FOLDERS = [...new Set(BACKENDS.map(({ metadata }) => metadata))];

export const hasMetadata = (folder: string): boolean =>
  METADATA_FOLDERS.some((name) => exists(at(folder, name)));

/** The names at the top of a checkout, apart from its metadata. */
export const workingNamesIn = (folder: string): string[] =>
  namesIn(folder).filter((name) => !METADATA_FOLDERS.includes(name));

export const backendOf = ({ vcs }: Pick<Project, "vcs">): Backend =>
  BACKENDS.find(({ name }) => name === vcs)!;

/** The checkout whose top this is. Of several systems the first counts, but jj keeps a git beside it. */
export function projectAt(path: string): Project | undefined {
  return [jj, ...SYSTEMS].map((backend) => backend.projectAt!(path)).find(Boolean);
}

/** The same for a named system. A plain copy can be made of any folder. */
export function projectOfKind(path: string, vcs: string): Project | undefined {
  return vcs === plain.name ? { vcs, path, checkout: path } : backendOf({ vcs }).projectAt!(path);
}

export const perforceAt = (path: string, env: Environment): Project | undefined =>
  isWorkspace(path, env) ? projectOfKind(path, plain.name) : undefined;

/** One project of these checkouts, by their paths in the folder. */
export function folderWith(path: string, checkouts: Map<string, Project>): Project {
  const members = [...checkouts].sort(([a], [b]) => a < b ? -1 : 1)
    .map(([path, { vcs, repository }]) => ({ path, vcs, repository }));
  return { vcs: folder.name, path, checkout: path, members };
}

/** Whether a path stays inside its checkout and out of version-control metadata. */
export function isPlainPath(path: string): boolean {
  return path.split(platform.os === "windows" ? /[\\/:]/ : "/").every((name) =>
    !["", ".", ".."].includes(name) && !name.includes("\0") &&
    // Windows drops trailing dots and spaces, and knows `.name` as `name~1` too.
    !METADATA_FOLDERS.includes(
      name.toLowerCase().replace(/[. ]+$/, "").replace(/^(\w+)~\d$/, ".$1"),
    )
  );
}

/** Without the variables that would aim a system at another repository. */
export function withoutRedirection(env: Environment): Environment {
  const isKept = (name: string) =>
    !BACKENDS.some(({ environment }) => environment?.unset.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name)));
}

/** An environment in which no system asks anything, nor any other that it starts. */
export function unattended(env: Environment): Environment {
  const { LANGUAGE: _translation, ...rest } = withoutRedirection(env);
  const ssh = { SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force" };
  return Object.assign(rest, ssh, ...BACKENDS.map(({ environment }) => environment?.set));
}

/** Undefined for a kind of project that needs none. */
export function programOf(project: Pick<Project, "vcs">, system: System): string | undefined {
  const { name, title, program } = backendOf(project);
  if (!program || system.programs[name]) return system.programs[name];
  throw new Failure(
    `this is a ${title} project, but the ${name} program was not found`,
    `${program.installHint}, or give its path under "programs" in wthook.json`,
  );
}

/** A project's backend, with each further part loaded when it is first used. */
export function openVcs(project: Project, context: BackendContext) {
  const backend = backendOf(project);
  const part = <T>(load: () => Promise<Part<T>>) =>
    once(async () => {
      programOf(project, context.system);
      return (await load()).open(project, context);
    });
  return {
    ...backend,
    trees: part(backend.trees),
    status: part(backend.status),
    delivery: part(backend.delivery),
  };
}

export type Vcs = ReturnType<typeof openVcs>;

/** Whether the folder has a checkout of the system that Claude Code knows, perhaps beside another. */
export function hasKnownCheckout(folder: string): boolean {
  return BACKENDS.some(({ knownToClient, metadata }) =>
    knownToClient && exists(at(folder, metadata))
  );
}

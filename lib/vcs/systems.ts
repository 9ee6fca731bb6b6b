import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import type { Environment } from "../platform.ts";
import { once } from "../process.ts";
import type { System } from "../system.ts";
import type { Backend, BackendContext, Part, Vcs } from "./backend.ts";
import { folderOf } from "./folder/backend.ts";
import { git } from "./git/backend.ts";
import { hg } from "./hg/backend.ts";
import { jj } from "./jj/backend.ts";
import { plain } from "./plain/backend.ts";
import { isWorkspace } from "./plain/workspace.ts";
import { svn } from "./svn/backend.ts";
import type { Project } from "./tree.ts";

/** The systems that have a program. */
export const SYSTEMS: Backend[] = [git, svn, hg, jj];
const folder = folderOf([...SYSTEMS, plain]);
export const BACKENDS: Backend[] = [...SYSTEMS, plain, folder];

export const VCS_NAMES = BACKENDS.map(({ name }) => name);
export const VCS_TITLES = SYSTEMS.map(({ title }) => title);
/** What a project's settings may choose. */
export const VCS_CHOICES = [...SYSTEMS, plain].map(({ name }) => name);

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
export function openVcs(project: Project, context: BackendContext): Vcs {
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

/** Whether the folder has a checkout of the system that Claude Code knows, perhaps beside another. */
export function hasKnownCheckout(folder: string): boolean {
  return BACKENDS.some(({ knownToClient, metadata }) =>
    knownToClient && exists(at(folder, metadata))
  );
}

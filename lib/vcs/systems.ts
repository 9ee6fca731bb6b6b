import { Failure } from "../errors.ts";
import { type Environment, platform } from "../platform.ts";
import { once } from "../process.ts";
import type { System } from "../system.ts";
import type { Backend, BackendContext, Part, Project } from "./backend.ts";
import { git } from "./git/backend.ts";
import { hg } from "./hg/backend.ts";
import { svn } from "./svn/backend.ts";

/** In a folder that is a checkout of several systems, the first one counts. */
export const BACKENDS: Backend[] = [git, svn, hg];

export const VCS_NAMES = BACKENDS.map(({ name }) => name);

export const METADATA_FOLDERS = BACKENDS.map(({ metadata }) => metadata);

export const backendOf = ({ vcs }: Project): Backend => BACKENDS.find(({ name }) => name === vcs)!;

export function projectAt(folder: string): Project | undefined {
  return BACKENDS.map((backend) => backend.projectAt(folder)).find(Boolean);
}

export const VCS_TITLES = BACKENDS.map(({ title }) => title);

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

export function programOf(project: Project, system: System): string {
  const { name, title, installHint } = backendOf(project);
  const program = system.programs[name];
  if (program) return program;
  throw new Failure(
    `this is a ${title} project, but the ${name} program was not found`,
    `${installHint}, or give its path under "programs" in wthook.json`,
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

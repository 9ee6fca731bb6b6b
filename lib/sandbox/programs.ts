import { dirname } from "@std/path";
import { inFolders, onPath } from "../files/search_path.ts";
import { type Environment, platform } from "../platform.ts";
import type { Programs } from "../system.ts";
import { PROGRAMS } from "../vcs/programs.ts";

/** `configured` has the paths that the settings give, by the system's name. */
export function findPrograms(
  env: Environment,
  configured: Record<string, string | undefined> = {},
): Programs {
  const programs: Programs = {};
  for (const [name, { helpers }] of Object.entries(PROGRAMS)) {
    const program = programs[name] = onPath(configured[name] ?? name, env);
    for (const helper of helpers) {
      programs[helper] = program && (inFolders(helper, [dirname(program)]) ?? onPath(helper, env));
    }
  }
  for (const [purpose, name] of Object.entries(platform.tools)) {
    // A hook's PATH may name nothing but the version-control programs.
    programs[purpose] = inFolders(name, platform.toolFolders(env)) ?? onPath(name, env);
  }
  return programs;
}

/** All that a worker may be let run. The launcher keeps the other tools to itself. */
export function forWorker(
  { descendants: _, priority: __, space: ___, ...others }: Programs,
): string[] {
  return [...new Set(Object.values(others))].filter((path) => path !== undefined);
}

/** With such a variable set, Deno starts nothing under a narrowed grant, and a system may need it. */
export const mustRunAnything = (env: Environment): boolean =>
  Object.keys(env).some((name) => /^(LD|DYLD)_/i.test(name));

import { DELIMITER, dirname, isAbsolute, join } from "@std/path";
import { isExecutable } from "../files/read.ts";
import { type Environment, platform } from "../platform.ts";
import type { Machine } from "../project/layers.ts";
import { expandHome } from "../project/locations.ts";
import type { Programs } from "../system.ts";
import { SYSTEMS } from "../vcs/systems.ts";

export function findPrograms({ user, managed, locations }: Machine, env: Environment): Programs {
  const configured = { ...user.values.programs, ...managed.values.programs };
  const programs: Programs = {};
  for (const { name, program: details } of SYSTEMS) {
    const program = programs[name] = onPath(
      expandHome(configured[name] ?? name, locations.home),
      env,
    );
    for (const helper of details?.helpers ?? []) {
      programs[helper] = program && (inFolders(helper, [dirname(program)]) ?? onPath(helper, env));
    }
  }
  for (const [purpose, name] of Object.entries(platform.tools)) {
    // A hook's PATH may name nothing but the version-control programs.
    programs[purpose] = inFolders(name, platform.toolFolders(env)) ?? onPath(name, env);
  }
  return programs;
}

export function onPath(program: string, env: Environment): string | undefined {
  if (isAbsolute(program)) return isProgram(program) ? program : undefined;
  // A relative entry would find the project's own files.
  return inFolders(program, (env.PATH ?? "").split(DELIMITER).filter(isAbsolute));
}

function inFolders(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name + platform.executableSuffix)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    const info = Deno.statSync(path);
    return info.isFile && (!platform.hasModes || isExecutable(info));
  } catch {
    // As in a shell, a PATH entry that cannot be read is passed over.
    return false;
  }
}

import { DELIMITER, isAbsolute, join, resolve } from "@std/path";
import { type Environment, platform } from "../platform.ts";
import { isExecutable } from "./read.ts";

export function onPath(program: string, env: Environment): string | undefined {
  if (isAbsolute(program)) return isProgram(program) ? program : undefined;
  // A relative entry would find the project's own files.
  return inFolders(program, (env.PATH ?? "").split(DELIMITER).filter(isAbsolute));
}

export function inFolders(name: string, folders: string[]): string | undefined {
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

/** As a shell in that folder would find it. */
export function programFor(name: string, folder: string, env: Environment): string | undefined {
  return onPath(/[\\/]/.test(name) ? resolve(folder, name) : name.replace(/\.exe$/i, ""), env);
}

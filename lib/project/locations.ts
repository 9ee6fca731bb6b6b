import { join, resolve } from "@std/path";
import { Failure } from "../errors.ts";
import { realPath } from "../files/read.ts";
import { type Environment, platform } from "../platform.ts";

/** The folders that hold the user's and the administrator's settings. */
export interface Locations {
  home: string;
  config: string;
  managed: string;
}

export function locationsIn(env: Environment): Locations {
  const home = env[platform.homeVariable];
  if (!home) throw new Failure("the home folder is unknown", `set ${platform.homeVariable}`);
  return {
    home: realPath(home),
    config: resolve(expandHome(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), home)),
    managed: platform.managedFolder,
  };
}

export function expandHome(path: string, home: string): string {
  return /^~($|[\\/])/.test(path) ? join(home, path.slice(1)) : path;
}

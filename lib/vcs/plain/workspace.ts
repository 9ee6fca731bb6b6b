// What marks a Perforce workspace.
import { join } from "@std/path";
import { at } from "../../files/paths.ts";
import { infoOf, textOf } from "../../files/read.ts";
import { type Environment, platform } from "../../platform.ts";

/** `p4 set` writes to the registry on Windows, and to a property list on macOS. wthook reads neither. */
const USUAL_NAMES = [".p4config", ".p4config.txt", "p4config.txt", "p4config"];

export const valueIn = (text: string | undefined, name: string): string | undefined =>
  new RegExp(`^${name}=(.*?)\\s*$`, "m").exec(text ?? "")?.[1];

/** From the environment, or else from the file that `p4 set` writes. */
export function variable(env: Environment, name: string): string | undefined {
  const file = env.P4ENVIRO ?? join(env[platform.homeVariable] ?? "", ".p4enviro");
  return env[name] ?? valueIn(textOf(file), name);
}

export const configNames = (env: Environment): string[] =>
  [variable(env, "P4CONFIG") ?? [], USUAL_NAMES].flat().filter((name) => /^[^\\/]+$/.test(name));

export const isWorkspace = (folder: string, env: Environment): boolean =>
  configNames(env).some((name) => infoOf(at(folder, name))?.isDirectory === false);

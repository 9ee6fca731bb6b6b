import { join } from "@std/path";
import { closestString } from "@std/text/closest-string";
import * as v from "valibot";
import { Failure } from "../errors.ts";
import { keysTo, parseEditedJson, readEditedFile } from "../files/json.ts";
import { realPath } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import type { Locations } from "./locations.ts";
import { PERSONAL_KEYS, PROGRAM_KEYS, RULE_KEYS, SETTINGS_KEYS, SettingsFile } from "./schema.ts";

/** One wthook.json. */
export interface Layer {
  file: string;
  values: SettingsFile;
}

/** The settings that hold for every project. */
export interface Machine {
  locations: Locations;
  user: Layer;
  managed: Layer;
}

const FILE_NAME = "wthook.json";

export function emptyLayer(folder: string): Layer {
  return { file: join(folder, FILE_NAME), values: {} };
}

export function readLayer(folder: string): Layer {
  const { file } = emptyLayer(folder);
  const text = readEditedFile(file);
  if (text === undefined) return { file, values: {} };
  const result = v.safeParse(SettingsFile, parseEditedJson(file, text));
  if (!result.success) throw explain(file, keysTo(result.issues));
  return { file, values: result.output };
}

/** A project's file, without the keys that a project may not set. */
export function readProjectLayer(
  checkout: string,
  { config }: Locations,
): Layer & { refused: string[] } {
  const folder = join(checkout, ".claude");
  // In a checkout of the home folder, this is the user's own file.
  const isUsers = isSamePath(realPath(folder), realPath(config));
  const { file, values } = isUsers ? emptyLayer(folder) : readLayer(folder);
  const entries = Object.entries(values);
  return {
    file,
    values: Object.fromEntries(entries.filter(([key]) => !PERSONAL_KEYS.includes(key))),
    refused: entries.map(([key]) => key).filter((key) => PERSONAL_KEYS.includes(key)),
  };
}

function explain(file: string, path: unknown[]): Failure {
  const spelt = path.map((step) => typeof step === "number" ? `[${step}]` : `.${step}`).join("")
    .slice(1);
  const [top, inner] = path.filter((step) => typeof step === "string");
  if (top === undefined) {
    return new Failure(`${file} does not hold an object`, "put the settings in { }");
  }
  const keys: v.ObjectEntries = inner === undefined
    ? SETTINGS_KEYS
    : top === "rules"
    ? RULE_KEYS
    : PROGRAM_KEYS;
  const [key, allowed] = [inner ?? top, Object.keys(keys)];
  return allowed.includes(key)
    ? new Failure(
      `${file}: "${spelt}" has a wrong value`,
      `"${key}" must be ${v.getDescription(keys[key]!)}`,
    )
    : new Failure(
      `${file}: unknown key "${spelt}"`,
      `did you mean "${closestString(key, allowed)}"? Allowed are ${allowed.join(", ")}`,
    );
}

/** A personal setting, and the file that it came from. */
export function personal<K extends keyof SettingsFile>({ user, managed }: Machine, key: K) {
  const layer = managed.values[key] === undefined ? user : managed;
  return { value: layer.values[key], file: layer.file };
}

export const keepDays = (machine: Machine): number => personal(machine, "keepDays").value ?? 30;

export const timeLimitSeconds = (machine: Machine): number =>
  personal(machine, "timeLimitSeconds").value ?? 60;

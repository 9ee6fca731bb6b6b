import { join } from "@std/path";
import { closestString } from "@std/text/closest-string";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { parseEditedJson, readEditedFile } from "../files/json.ts";
import { realPath } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import type { Locations } from "./locations.ts";
import { PERSONAL_KEYS, ProgramPaths, Rule, SettingsFile } from "./schema.ts";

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
  const result = SettingsFile.safeParse(parseEditedJson(file, text));
  if (!result.success) throw explain(file, result.error.issues[0]!);
  return { file, values: result.data };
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

function explain(file: string, issue: z.core.$ZodIssue): Failure {
  const spell = (path: PropertyKey[]) =>
    path.map((step) => typeof step === "number" ? `[${step}]` : `.${String(step)}`).join("").slice(
      1,
    );
  const [top, ...deeper] = issue.path;
  const innerKey = deeper.find((step) => typeof step === "string");
  const inner = top === "rules" ? Rule : ProgramPaths;

  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0]!;
    const allowed = Object.keys((top === undefined ? SettingsFile : inner).shape);
    return new Failure(
      `${file}: unknown key "${spell([...issue.path, key])}"`,
      `did you mean "${closestString(key, allowed)}"? Allowed are ${allowed.join(", ")}`,
    );
  }
  if (top === undefined) {
    return new Failure(`${file} does not hold an object`, "put the settings in { }");
  }
  const shape: Record<PropertyKey, z.ZodMiniType> = (innerKey ? inner : SettingsFile).shape;
  return new Failure(
    `${file}: "${spell(issue.path)}" has a wrong value`,
    `"${String(innerKey ?? top)}" must be ${
      z.globalRegistry.get(shape[innerKey ?? top]!)?.description
    }`,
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

import { join } from "@std/path";
import { closestString } from "@std/text/closest-string";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { parseEditedJson, readEditedFile } from "../files/edited.ts";
import { keysTo } from "../files/json.ts";
import { realPath } from "../files/read.ts";
import { isSamePath } from "../platform_paths.ts";
import { emptyLayer, type Layer } from "./layers.ts";
import type { Locations } from "./locations.ts";
import {
  descriptionOf,
  PERSONAL_KEYS,
  PROGRAM_KEYS,
  PROJECT_KEYS,
  RULE_KEYS,
  SETTINGS_KEYS,
  SettingsFile,
  STEP_KEYS,
} from "./schema.ts";

export function readLayer(folder: string): Layer {
  const { file } = emptyLayer(folder);
  const text = readEditedFile(file);
  if (text === undefined) return { file, values: {} };
  const result = z.safeParse(SettingsFile, parseEditedJson(file, text));
  if (!result.success) throw explain(file, keysTo(result.error.issues));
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

function explain(file: string, path: unknown[]): Failure {
  const spelt = path.map((step) => typeof step === "number" ? `[${step}]` : `.${step}`).join("")
    .slice(1);
  const all = path.filter((step) => typeof step === "string");
  // The names inside "env" are the user's own.
  const names = all.includes("env") ? all.slice(0, all.indexOf("env") + 1) : all;
  const key = names.at(-1);
  const holder = names.at(-2);
  if (key === undefined) {
    return new Failure(`${file} does not hold an object`, "put the settings in { }");
  }
  const inner: Record<string, Record<string, z.ZodMiniType>> = {
    rules: RULE_KEYS,
    prepare: STEP_KEYS,
    programs: PROGRAM_KEYS,
  };
  const keys: Record<string, z.ZodMiniType> = holder === undefined ? SETTINGS_KEYS : inner[holder]!;
  const allowed = Object.keys(keys);
  return allowed.includes(key)
    ? new Failure(
      `${file}: "${spelt}" has a wrong value`,
      `"${key}" must be ${descriptionOf(keys[key]!)}`,
    )
    : new Failure(
      `${file}: unknown key "${spelt}"`,
      `did you mean "${closestString(key, allowed)}"? Allowed are ${allowed.join(", ")}`,
    );
}

/** The user's or the administrator's file. */
export function readOwnLayer(folder: string): Layer {
  const layer = readLayer(folder);
  const key = PROJECT_KEYS.find((key) => key in layer.values);
  if (key === undefined) return layer;
  throw new Failure(
    `${layer.file}: only a project may set "${key}"`,
    "move it to the project's .claude/wthook.json",
  );
}

import { join } from "@std/path";
import { closestString } from "@std/text/closest-string";
import * as v from "valibot";
import { Failure } from "../errors.ts";
import { parseEditedJson, readEditedFile } from "../files/edited.ts";
import { keysTo } from "../files/json.ts";
import { realPath } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import { emptyLayer, type Layer } from "./layers.ts";
import type { Locations } from "./locations.ts";
import { PERSONAL_KEYS, PROGRAM_KEYS, RULE_KEYS, SETTINGS_KEYS, SettingsFile } from "./schema.ts";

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

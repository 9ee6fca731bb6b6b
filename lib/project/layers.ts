import { join } from "@std/path";
import type { Locations } from "./locations.ts";
import type { SettingsFile } from "./schema.ts";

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

/** A personal setting, and the file that it came from. */
export function personal<K extends keyof SettingsFile>({ user, managed }: Machine, key: K) {
  const layer = managed.values[key] === undefined ? user : managed;
  return { value: layer.values[key], file: layer.file };
}

export const keepDays = (machine: Machine): number => personal(machine, "keepDays").value ?? 30;

export const cacheBytes = (machine: Machine): number =>
  (personal(machine, "cacheGigabytes").value ?? 10) * 1e9;
export const timeLimitSeconds = (machine: Machine): number =>
  personal(machine, "timeLimitSeconds").value ?? 60;

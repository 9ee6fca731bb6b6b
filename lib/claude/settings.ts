import { join } from "@std/path";
import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { parseEditedJson, readEditedFile } from "../files/edited.ts";
import { keysTo } from "../files/json.ts";
import { namesIn, realPath, unlessAbsent } from "../files/read.ts";
import { replaceFile } from "../files/write.ts";
import type { Locations } from "../project/locations.ts";
import { isPlainPath } from "../vcs/metadata.ts";
import { repeatedKey } from "./json_edit.ts";

export type Scope = "user" | "project" | "local" | "managed" | "plugin";

export interface SettingsPath {
  scope: Scope;
  file: string;
}

/** Claude Code's settings files, lowest precedence first. */
export function settingsPaths(locations: Locations, projectFolders: string[]): SettingsPath[] {
  const dropIns = join(locations.managed, "managed-settings.d");
  const managed = namesIn(dropIns).filter((name) => /^[^.].*\.json$/.test(name)).sort()
    .map((name) => join(dropIns, name));
  const inProjects = (name: string) =>
    projectFolders.map((folder) => join(folder, ".claude", name));
  const files: [Scope, string[]][] = [
    ["user", [join(locations.config, "settings.json")]],
    ["project", inProjects("settings.json")],
    ["local", inProjects("settings.local.json")],
    ["managed", [join(locations.managed, "managed-settings.json"), ...managed]],
  ];
  return files.flatMap(([scope, paths]) => [...new Set(paths)].map((file) => ({ scope, file })));
}

/** Reads the keys that `schema` names, and ignores the rest. `allowed` explains them. */
export function readSettings<T>(
  file: string,
  schema: z.ZodMiniType<T>,
  allowed: Record<string, string>,
): T {
  const result = z.safeParse(schema, parseEditedJson(file, readEditedFile(file) ?? ""));
  if (result.success) return result.data;
  const keys = keysTo(result.error.issues).filter((step) => typeof step === "string");
  if (keys.length === 0) {
    throw new Failure(`${file} does not hold an object`, "put the settings in { }");
  }
  const key = keys.findLast((key) => key in allowed) ?? keys.at(-1)!;
  throw new Failure(
    `${file}: "${keys.join(".")}" has a wrong value`,
    `"${key}" must be ${allowed[key] ?? "an object"}`,
  );
}

const folders = z.optional(z.array(z.string()));
const WorktreeKeys = z.object({
  worktree: z.optional(z.object({
    baseRef: z.optional(z.enum(["fresh", "head"])),
    sparsePaths: folders,
    symlinkDirectories: folders,
    bgIsolation: z.catch(z.optional(z.string()), undefined),
  })),
});

const ALLOWED = {
  baseRef: '"fresh" or "head"',
  sparsePaths: "a list of folders inside the project",
  symlinkDirectories: "a list of folders inside the project",
};

export interface WorktreeSettings {
  baseRef: "fresh" | "head";
  sparsePaths: string[];
  symlinkDirectories: string[];
  bgIsolation?: string;
  /** For each key that is set, the files that set it. */
  sources: Record<string, string[]>;
}

/** As in Claude Code, the highest file decides a value, and lists add up. */
export function worktreeSettings(paths: SettingsPath[]): WorktreeSettings {
  const settings: WorktreeSettings = {
    baseRef: "fresh",
    sparsePaths: [],
    symlinkDirectories: [],
    sources: {},
  };
  for (const { file } of paths) {
    const { worktree = {} } = readSettings(file, WorktreeKeys, ALLOWED);
    for (const key of ["baseRef", "bgIsolation"] as const) {
      if (worktree[key] === undefined) continue;
      Object.assign(settings, { [key]: worktree[key] });
      settings.sources[key] = [file];
    }
    for (const key of ["sparsePaths", "symlinkDirectories"] as const) {
      if (worktree[key] === undefined) continue;
      const entries = worktree[key].map((entry) =>
        insideProject(entry, `${file}: "worktree.${key}"`)
      );
      settings[key] = [...new Set([...settings[key], ...entries])];
      (settings.sources[key] ??= []).push(file);
    }
  }
  return settings;
}

function insideProject(entry: string, where: string): string {
  const path = entry.replaceAll("\\", "/").replace(/^(\.\/)+|\/+$/g, "");
  if (isPlainPath(path) && !/^(~$|~\/|[a-z]:)|\p{Cc}/iu.test(path)) return path;
  throw new Failure(
    `${where} has "${entry}", which is not a folder inside the project`,
    'give a path from the top of the project, without "..", such as "packages/web"',
  );
}

/** Rewrites a settings file in one step, through any link to it. Says whether it changed. */
export function editSettingsFile(
  { file, scope }: SettingsPath,
  edit: (text: string) => string,
): boolean {
  const real = realPath(file);
  const original = unlessAbsent(() => Deno.readTextFileSync(real)) ?? "";
  const mark = original.startsWith("\ufeff") ? "\ufeff" : "";
  const text = original.slice(mark.length);
  const repeated = repeatedKey(text, []) ?? repeatedKey(text, ["hooks"]);
  if (repeated) {
    throw new Failure(
      `${file} has "${repeated}" twice, and only the last counts`,
      "merge the two, then retry",
    );
  }
  const edited = mark + edit(text);
  if (edited === original) return false;
  replaceFile(real, edited, scope === "project" ? 0o644 : 0o600);
  return true;
}

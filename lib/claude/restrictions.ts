// What Claude Code's settings keep from the model, and where they let it work.
import * as z from "zod/mini";
import { readSettings, type SettingsPath } from "./settings.ts";

const list = z.optional(z.array(z.string()));
const flag = z.optional(z.boolean());

const Keys = z.object({
  claudeMdExcludes: list,
  permissions: z.optional(z.object({
    deny: list,
    additionalDirectories: list,
    blockReadsOutsideWorkingDirectories: flag,
    blockWritesOutsideWorkingDirectories: flag,
  })),
  sandbox: z.optional(z.object({
    enabled: flag,
    filesystem: z.optional(z.object({ allowWrite: list })),
  })),
});

const ALLOWED = {
  claudeMdExcludes: "a list of patterns",
  deny: "a list of rules",
  additionalDirectories: "a list of folders",
  allowWrite: "a list of folders",
  enabled: "true or false",
  blockReadsOutsideWorkingDirectories: "true or false",
  blockWritesOutsideWorkingDirectories: "true or false",
};

export interface Restrictions {
  claudeMdExcludes: string[];
  deny: (SettingsPath & { rule: string })[];
  isSandboxed: boolean;
  /** Whether the file tools refuse all but the working directories. */
  blocksOutside: boolean;
  additionalDirectories: string[];
  allowWrite: string[];
}

/** As in Claude Code, the highest file decides a value, and lists add up. */
export function restrictionsIn(paths: SettingsPath[]): Restrictions {
  const files = paths.map((where) => ({ where, ...readSettings(where.file, Keys, ALLOWED) }));
  return {
    claudeMdExcludes: files.flatMap(({ claudeMdExcludes = [] }) => claudeMdExcludes),
    deny: files.flatMap(({ where, permissions }) =>
      permissions?.deny?.map((rule) => ({ ...where, rule })) ?? []
    ),
    isSandboxed: files.flatMap(({ sandbox }) => sandbox?.enabled ?? []).at(-1) ?? false,
    blocksOutside: files.some(({ permissions }) =>
      permissions?.blockReadsOutsideWorkingDirectories ||
      permissions?.blockWritesOutsideWorkingDirectories
    ),
    additionalDirectories: files.flatMap(({ permissions }) =>
      permissions?.additionalDirectories ?? []
    ),
    allowWrite: files.flatMap(({ sandbox }) => sandbox?.filesystem?.allowWrite ?? []),
  };
}

import * as z from "zod/mini";

/** The keys and indexes that lead to the first thing wrong. */
export function keysTo([issue]: z.core.$ZodIssue[]): unknown[] {
  if (!issue) return [];
  return issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
}

/** What wthook itself stored, or undefined if it is missing or damaged. */
export function parseStored<T>(text: string | undefined, schema: z.ZodMiniType<T>): T | undefined {
  if (text === undefined) return undefined;
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

export const LARGEST_INPUT_BYTES = 1024 * 1024;

import * as v from "valibot";

/** An object's schema would take a list for an object with no keys. */
export const noList = <T extends v.GenericSchema>(schema: T) =>
  v.pipe(v.custom<v.InferInput<T>>((input) => !Array.isArray(input)), schema);

/** The keys and indexes that lead to the first thing wrong. */
export const keysTo = ([issue]: v.BaseIssue<unknown>[]): unknown[] =>
  issue?.path?.map(({ key }) => key) ?? [];

/** What wthook itself stored, or undefined if it is missing or damaged. */
export function parseStored<T>(
  text: string | undefined,
  schema: v.GenericSchema<unknown, T>,
): T | undefined {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  return result.success ? result.output : undefined;
}

export const LARGEST_INPUT_BYTES = 1024 * 1024;

import { join } from "@std/path";
import * as z from "zod/mini";
import { parseStored } from "../files/json.ts";
import { infoOf, textOf } from "../files/read.ts";
import { lines, printable, withoutCredentials } from "../text.ts";
import type { Store } from "./store.ts";

const Entry = z.object({
  time: z.string(),
  event: z.string(),
  name: z.optional(z.string()),
  path: z.optional(z.string()),
  /** The project that it was about, or else the folder that the command was run in. */
  project: z.optional(z.string()),
  result: z.optional(z.string()),
  error: z.optional(z.string()),
  notes: z.optional(z.array(z.string())),
  ms: z.optional(z.number()),
});
export type LogEntry = z.infer<typeof Entry>;

/** For each of the two files. */
const LARGEST_BYTES = 256 * 1024;
const LONGEST_FIELD = 500;

export const logFileOf = (store: Store): string => join(store.state, "log");

/** Appends one line of JSON. A log that cannot be written never fails the command. */
export function log(store: Store, entry: Omit<LogEntry, "time">): void {
  const line = JSON.stringify(
    { time: new Date().toISOString(), ...entry },
    (_, value) =>
      typeof value === "string" ? withoutCredentials(value).slice(0, LONGEST_FIELD) : value,
  );
  try {
    const file = logFileOf(store.prepare());
    if ((infoOf(file)?.size ?? 0) > LARGEST_BYTES) Deno.renameSync(file, `${file}.1`);
    Deno.writeTextFileSync(file, `${printable(line)}\n`, { append: true, mode: 0o600 });
  } catch {
    // The command's own error, if any, is the one worth showing.
  }
}

export function readLog(store: Store): LogEntry[] {
  return [`${logFileOf(store)}.1`, logFileOf(store)].flatMap((file) => lines(textOf(file) ?? ""))
    .flatMap((line) => parseStored(line, Entry) ?? []);
}

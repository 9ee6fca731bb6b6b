import { join } from "@std/path";
import * as v from "valibot";
import { parseStored } from "../files/json.ts";
import { infoOf, textOf } from "../files/read.ts";
import { lines, printable, withoutCredentials } from "../text.ts";
import type { Store } from "./store.ts";

const Entry = v.object({
  time: v.string(),
  event: v.string(),
  name: v.optional(v.string()),
  path: v.optional(v.string()),
  result: v.optional(v.string()),
  error: v.optional(v.string()),
  notes: v.optional(v.array(v.string())),
  ms: v.optional(v.number()),
});
export type LogEntry = v.InferOutput<typeof Entry>;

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

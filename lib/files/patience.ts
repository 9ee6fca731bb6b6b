// On Windows, a virus scanner or an indexer holds each new file for a while.
import { troubleOf } from "../platform.ts";
import { SECOND } from "../text.ts";

export const PATIENCE_MS = 10 * SECOND;

/** Whether another program has the file open, or its directory in the folder. */
export const isHeld = (error: unknown): boolean =>
  error instanceof Error && troubleOf(error.message).includes("held");

/** Repeats the action while its file is held, up to the deadline. Blocks, as its callers do. */
export function patiently<T>(action: () => T, deadline = Date.now() + PATIENCE_MS): T {
  for (let pause = 10;; pause = Math.min(2 * pause, 500)) {
    try {
      return action();
    } catch (error) {
      if (!isHeld(error) || Date.now() >= deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

export const rename = (from: string, to: string, deadline?: number): void =>
  patiently(() => Deno.renameSync(from, to), deadline);

import type { RunResult } from "../process.ts";

/** The longest that an unreachable server may hold up a create, with room to start and stop. */
export const PROBE_MS = 4500;

const REFUSAL =
  /authenticat|authoriz|credentials|permission denied|(read|get) (username|password)|\b40[13]\b/i;

/** Why a server could not be used, in words that quote nothing and so are safe to log. */
export function whyUnavailable(outcome: RunResult): string {
  if (outcome.timedOut) return "the server did not answer in time";
  return REFUSAL.test(outcome.stderr)
    ? "the server refused the credentials"
    : "the server could not be reached";
}

export const troubleIn = (probe?: RunResult): string | undefined =>
  probe && probe.code !== 0 ? whyUnavailable(probe) : undefined;

import type { Outcome } from "../process.ts";

const REFUSAL =
  /E170001|E215004|authenticat|authoriz|permission denied|could not read (username|password)|\b40[13]\b/i;

/** Why a server could not be used, in words that quote nothing and so are safe to log. */
export function whyUnavailable(outcome: Outcome): string {
  if (outcome.timedOut) return "the server did not answer in time";
  return REFUSAL.test(outcome.stderr)
    ? "the server refused the credentials"
    : "the server could not be reached";
}

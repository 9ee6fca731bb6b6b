import { Failure } from "../errors.ts";
import type { Schedule } from "./backend.ts";

export function scheduledPaths({ added, removed, renames }: Schedule): string[] {
  return [...removed, ...renames.flatMap(({ from, to }) => [from, to]), ...added];
}

export function unresolvedFailure(path: string): Failure {
  return new Failure(
    `${path} has an unresolved conflict in your checkout`,
    "resolve it, then retry",
  );
}

import { sameVersion, type Version } from "../files/version.ts";

/** One path that has changed. */
export interface Change {
  path: string;
  /** Where `base` was, if it has been renamed. */
  from?: string;
  base: Version;
  work: Version;
  /** Where `base` has the user's draft in it: what version control gave. */
  committed?: Version;
}

export const differs = ({ base, work }: Change): boolean => !sameVersion(base, work);

export function pathsOf(changes: Change[]): string[] {
  return [...new Set(changes.flatMap(({ path, from = path }) => [from, path]))];
}

export interface Conflict {
  path: string;
  reason: string;
}

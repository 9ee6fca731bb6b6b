import { topsOf } from "../files/paths.ts";
import type { Properties, Repository } from "../vcs/backend.ts";
import type { Change } from "../worktree/changes.ts";

/** The user's checkout, as far as these changes and the earlier ones concern it. */
export interface Target {
  folder: string;
  /** The paths with a change that is not yet committed. */
  pending: Set<string>;
  properties?: Map<string, Properties>;
  /** A folder with the committed versions of the pending paths that were applied earlier. */
  committed(): Promise<string>;
  committedProperties(path: string): Promise<Properties>;
  ignoredBelow(folders: string[]): Promise<string[]>;
}

/** Fails unless the checkout can take the changes now. */
export async function targetOf(
  repository: Repository,
  folder: string,
  changes: Change[],
  earlier: string[],
): Promise<Target> {
  const { scheduler } = repository;
  const paths = [
    ...new Set([...changes.flatMap(({ path, from = path }) => [path, from]), ...earlier]),
  ];
  const leaving = changes.flatMap(({ path, from, work }) =>
    from ?? (work.kind === "absent" ? path : [])
  );
  const pending = new Set(await scheduler.pending(paths, leaving));
  // Most applies need neither.
  let exported: Promise<string> | undefined;
  let exportedProperties: Promise<Map<string, Properties>> | undefined;
  const committed = () => exported ??= scheduler.committed(earlier);
  return {
    folder,
    pending,
    properties: await repository.properties?.(folder, paths),
    committed,
    async committedProperties(path) {
      exportedProperties ??= repository.properties?.(await committed(), earlier);
      return (await exportedProperties)?.get(path) ?? {};
    },
    ignoredBelow: async (folders) => (await repository.unversioned(topsOf(folders))).ignored,
  };
}

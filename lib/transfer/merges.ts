import { mergeVersions } from "../files/merge.ts";
import { type Version, versionAt } from "../files/version.ts";
import { together } from "../process.ts";
import type { Properties } from "../vcs/backend.ts";
import { type Change, sameProperties } from "../worktree/changes.ts";
import { scratchIn } from "../worktree/context.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { mergeAgain, type Outcome } from "./again.ts";
import type { Application } from "./history.ts";
import { mergeProperties } from "./properties.ts";
import type { Target } from "./target.ts";

/** One path as the user has it, with what was last applied to it. */
export interface Ours {
  path: string;
  version: Version;
  properties: Properties;
  last?: Application;
}

/** Merges a change's content and its properties into the user's. */
export async function mergeChange(
  { context, store }: Worktree,
  target: Target,
  change: Change,
  { path, version, properties, last }: Ours,
): Promise<[Outcome<Version>, Outcome<Properties>]> {
  /** A rename that is still pending has its committed version under the old name. */
  const committed = <T>(read: (folder: string, path: string) => Promise<T>) => {
    const find = async (former = path) => {
      const folder = await target.committed();
      return await read(folder, (await versionAt(folder, path)).kind === "absent" ? former : path);
    };
    return target.pending.has(path)
      ? () => together([find(last?.from), find(change.from)])
      : undefined;
  };
  const content = await mergeAgain<Version>(
    {
      merge: (base, ours, theirs) =>
        mergeVersions(base, ours, theirs, () => scratchIn(context, store)),
      same: (a, b) => a.print === b.print,
    },
    change,
    version,
    last && {
      ...last,
      isAsLeft: version.print === last.after,
      isUndone: version.print === last.before,
      committed: committed(versionAt),
    },
  );
  return [
    content,
    await mergeAgain(
      { merge: mergeProperties, same: sameProperties },
      { base: change.baseProperties, work: change.workProperties },
      properties,
      last?.properties && {
        ...last.properties,
        isAsLeft: sameProperties(properties, last.properties.after),
        isUndone: sameProperties(properties, last.properties.before),
        committed: committed((_, name) => target.committedProperties(name)),
      },
    ),
  ];
}

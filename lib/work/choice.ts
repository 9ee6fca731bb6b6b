import { Failure } from "../errors.ts";
import { ancestorsOf, covers, isAtOrBelow } from "../files/paths.ts";
import { pathsOf } from "./change.ts";
import type { ChangeSet } from "./changes.ts";

/** The part of the work that lies at or below these paths. A rename goes as a whole. */
export function narrowed(changeSet: ChangeSet, tops: string[]): ChangeSet {
  if (tops.length === 0 || tops.includes("")) return changeSet;
  const { worktree, changes, copies, leftBehind } = changeSet;
  const known = [
    ...pathsOf(changes),
    ...leftBehind.flatMap(({ path }) => path ?? []),
    ...changeSet.origins.sent.all.flatMap((files) => [...files.keys()]),
  ];
  const idle = tops.find((top) => !known.some((path) => isAtOrBelow(top, path)));
  if (idle !== undefined) {
    throw new Failure(
      `the worktree has not changed ${idle}`,
      `\`wthook show ${worktree.record.name}\` lists what it has`,
    );
  }
  const wanted = new Set(tops);
  const named = changes.filter((change) => pathsOf([change]).some((path) => covers(wanted, path)));
  // A new folder comes along with the first file in it.
  const holders = new Set(named.flatMap(({ path }) => ancestorsOf(path)));
  const chosen = [
    ...changes.filter(({ path, base }) =>
      holders.has(path) && base.kind !== "folder" && !covers(wanted, path)
    ),
    ...named,
  ];
  const paths = new Set(pathsOf(chosen));
  const isChosen = (path: string) => paths.has(path) || covers(wanted, path);
  return {
    ...changeSet,
    isChosen,
    changes: chosen,
    copies: copies.filter(({ to }) => covers(wanted, to)),
    leftBehind: leftBehind.filter(({ path }) => path !== undefined && isChosen(path)),
  };
}

import { LARGEST_INPUT_BYTES } from "../files/json.ts";
import { foldName } from "../files/paths.ts";
import { infoOf } from "../files/read.ts";
import { hasContent, linesOf, type Version } from "../files/version.ts";
import type { Rename } from "../vcs/delivery.ts";
import type { Change } from "./change.ts";

/** Makes one change of each deleted file and the new one that it became. */
export function joinRenames(changes: Map<string, Change>, renames: Rename[]): void {
  // A name that changes only in letter case is one file on many disks, whatever the system says.
  const gone = [...changes.values()].filter(({ work }) => work.kind === "absent");
  const byName = new Map(gone.map(({ path }) => [foldName(path), path]));
  const respelt = [...changes.keys()].map((to) => ({ from: byName.get(foldName(to)) ?? to, to }));
  for (const { from, to } of [...respelt, ...renames]) {
    const source = changes.get(from);
    const target = changes.get(to);
    const isMove = source?.work.kind === "absent" && target?.base.kind === "absent" &&
      source.base.kind === target.work.kind && hasContent(source.base);
    if (!isMove) continue;
    changes.delete(from);
    changes.set(to, { ...target, from, base: source.base, committed: source.committed });
  }
}

/** Comparing costs their product. Past it, only an unchanged file is known by its content. */
const MOST_PAIRS = 10_000;

/** For each of these deleted files, the new one that has most of its lines, if it has more than half. */
export function guessRenames(changes: Map<string, Change>, deleted: string[] = []): Rename[] {
  const gone = deleted.flatMap((path) => changes.get(path) ?? [])
    .filter(({ base, work }) =>
      base.kind === "file" && work.kind === "absent" && infoOf(base.source)!.size > 0
    );
  const fresh = new Set(
    [...changes.values()].filter(({ base, work }) =>
      base.kind === "absent" && work.kind === "file"
    ),
  );
  const byContent = Map.groupBy(fresh, ({ work }) => work.fingerprint);
  const renames: Rename[] = [];
  const pair = (from: Change, to?: Change) =>
    !!to && fresh.delete(to) && renames.push({ from: from.path, to: to.path }) > 0;
  const edited = gone.filter((one) => !pair(one, byContent.get(one.base.fingerprint)?.shift()));
  if (edited.length === 0 || edited.length * fresh.size > MOST_PAIRS) return renames;
  const linesIn = (version: Version) =>
    new Set(infoOf(version.source)!.size <= LARGEST_INPUT_BYTES ? linesOf(version) : []);
  const newLines = new Map([...fresh].map((one) => [one, linesIn(one.work)]));
  for (const one of edited) {
    const old = [...linesIn(one.base)];
    const likeness = (other: Set<string>) =>
      old.filter((line) => other.has(line)).length / Math.max(old.length, other.size);
    const [best] = [...fresh].map((to) => ({ to, share: likeness(newLines.get(to)!) }))
      .filter(({ share }) => share > 0.5).sort((a, b) => b.share - a.share);
    pair(one, best?.to);
  }
  return renames;
}

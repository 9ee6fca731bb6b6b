import { chunksOf } from "../files/read.ts";
import { linesOf, type Version } from "../files/version.ts";
import { withEndingsOf } from "../merge/lines.ts";
import { writtenVersion } from "../merge/versions.ts";
import { scratchIn } from "../state/context.ts";
import type { Change } from "../work/change.ts";
import type { ChangeSet } from "../work/changes.ts";

function startsWithReturns({ source }: Version): boolean {
  const [chunk] = chunksOf(source);
  return chunk?.includes(13) ?? false;
}

/** The changes without other line endings, where the system converts them and so shows none. */
export async function withoutNewEndings({ worktree, changes }: ChangeSet): Promise<Change[]> {
  const suspects = changes.filter(({ base, work }) =>
    base.kind === "file" && work.kind === "file" && [base, work].some(startsWithReturns)
  );
  if (suspects.length === 0) return changes;
  const { mergeRules } = await worktree.vcs.delivery();
  const found = await mergeRules(suspects.map(({ path, from = path }) => from));
  const converted = new Map<Change, Change>();
  for (const change of suspects) {
    const { path, from = path, base, work } = change;
    const [before, after] = found.get(from)?.lineEndings ? [base, work].map(linesOf) : [];
    if (!before || !after) continue;
    const folder = scratchIn(worktree.context, worktree.store);
    const text = withEndingsOf(before, after).join("");
    converted.set(change, {
      ...change,
      work: { ...work, ...await writtenVersion(folder, text, work.executable) },
    });
  }
  return changes.map((change) => converted.get(change) ?? change);
}

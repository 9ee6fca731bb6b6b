import { at } from "../files/paths.ts";
import { chunksOf } from "../files/read.ts";
import { linesOf, type Version, versionAt } from "../files/version.ts";
import { setMode } from "../files/write.ts";
import { withEndingsOf } from "../merge/lines.ts";
import { scratchIn } from "../state/context.ts";
import { asBytes } from "../text.ts";
import type { Change, ChangeSet } from "../work/changes.ts";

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
  const { conversions } = await worktree.vcs.delivery();
  const found = await conversions(suspects.map(({ path, from = path }) => from));
  const folder = scratchIn(worktree.context, worktree.store);
  const converted = new Map<Change, Change>();
  for (const [index, change] of suspects.entries()) {
    const { path, from = path, base, work } = change;
    const [before, after] = found.get(from)?.lineEndings ? [base, work].map(linesOf) : [];
    if (!before || !after) continue;
    const file = at(folder, String(index));
    Deno.writeFileSync(file, asBytes(withEndingsOf(before, after).join("")));
    setMode(file, work.executable ? 0o755 : 0o644);
    converted.set(change, { ...change, work: await versionAt(folder, String(index)) });
  }
  return changes.map((change) => converted.get(change) ?? change);
}

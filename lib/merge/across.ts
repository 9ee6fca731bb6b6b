// The rules by which work goes between a worktree and a checkout, for one path.
import { linesOf, sameContent, sameVersion, type Version } from "../files/version.ts";
import { hunksBetween, withHunks } from "./hunks.ts";
import { mergeLines } from "./lines.ts";
import { type Merged, Merger, writtenVersion } from "./versions.ts";

export interface Versions {
  /** What version control gave the tree. */
  base: Version;
  /** What last went across. At first, the base. */
  sent: Version;
  tree: Version;
  target: Version;
}

export interface Delivered extends Merged {
  /** The version that the merge started from. */
  ancestor: Version;
  /** Whether the target had what was sent. */
  hadSent: boolean;
  /** The target has dropped or rewritten earlier work, and stays that way. */
  isChangedSince: boolean;
}

/**
 * Gives the target what is new in the tree. `revertedTo` says that the target was merely put back,
 * and to which earlier `sent`. Only then does work that it had come again.
 */
export async function deliver(
  merger: Merger,
  { base, sent, tree, target }: Versions,
  revertedTo?: Version,
): Promise<Delivered> {
  const hadSent = await merger.has(base, target, sent);
  let ancestor = hadSent ? sent : revertedTo ?? sent;
  // A system may give a new file properties by itself. They must not keep it from going again.
  if (base.kind === "absent" && tree.kind === "absent") {
    ancestor = { ...ancestor, properties: target.properties };
  }
  const merged = await merger.merge(ancestor, target, tree);
  const outcome = { ...merged, ancestor, hadSent, isChangedSince: false };
  if (hadSent) return outcome;
  if (!merged.conflict) {
    return { ...outcome, isChangedSince: !await merger.has(base, merged.value, tree) };
  }
  const hasItAnyway = !sameVersion(base, tree) && await merger.has(base, target, tree);
  return hasItAnyway ? { ...outcome, value: target, conflict: undefined } : outcome;
}

/**
 * Whether the new base has an earlier apply, and not the one after it. Against the old base alone
 * that would not show, if all that the later one did was to take something back.
 */
export async function hasOnlyEarlier(
  merger: Merger,
  base: Version,
  newBase: Version,
  earlier: Version,
  sent: Version,
): Promise<boolean> {
  return !sameVersion(earlier, base) && await merger.has(base, newBase, earlier) &&
    !await merger.has(earlier, newBase, sent);
}

/** Where an update's merge starts: from the first of these that the new base has, else from the base. */
export async function ancestorFor(
  merger: Merger,
  base: Version,
  newBase: Version,
  sent: Version[],
): Promise<Version> {
  for (const version of sent) {
    if (!sameVersion(version, base) && await merger.has(base, newBase, version)) return version;
  }
  return base;
}

/** The tree's version with those edits of the user's draft put back that the agent has merely reverted. */
export async function withDraftKept(
  merger: Merger,
  base: Version,
  draft: Version,
  tree: Version,
): Promise<Version> {
  if (sameVersion(tree, base)) return draft;
  if ([base, draft, tree].some(({ kind }) => kind !== "file") || sameContent(tree, draft)) {
    return tree;
  }
  const rules = await merger.rules();
  const baseLines = linesOf(base);
  const draftLines = linesOf(draft);
  const treeLines = linesOf(tree);
  if (!baseLines || !draftLines || !treeLines) return tree;

  // Lines that the agent has moved within the file would be there twice.
  const gained = hunksBetween(baseLines, treeLines).map(({ from, to }) =>
    `\n${treeLines.slice(from, to).join("")}`
  );
  const unmoved = hunksBetween(baseLines, draftLines).filter(({ from, to }) => {
    const lines = `\n${draftLines.slice(from, to).join("")}`;
    return from === to || !gained.some((block) => block.includes(lines));
  });
  const { text } = mergeLines(
    baseLines,
    treeLines,
    withHunks(baseLines, unmoved, draftLines),
    rules,
    true,
  );
  if (text === treeLines.join("")) return tree;
  return {
    ...await writtenVersion(merger.scratch(), text, tree.executable),
    properties: tree.properties,
  };
}

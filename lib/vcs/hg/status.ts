import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, isSameFile, modifiedAt, namesIn } from "../../files/read.ts";
import type { BackendContext } from "../backend.ts";
import { markedAt } from "../ownership.ts";
import {
  addPart,
  emptyStatus,
  type OtherWork,
  otherWork,
  type Status,
  type StatusReader,
  unfinished,
} from "../status.ts";
import type { Project } from "../tree.ts";
import { exported } from "./changes.ts";
import { anyOf, exactly, Hg } from "./client.ts";
import { subrepositoriesOf } from "./clone.ts";
import { garbledAmong, withGarbledNames } from "./code_page.ts";
import {
  BACKUPS,
  basesOf,
  bookmarksOf,
  inheritedBy,
  isRepository,
  ownCommits,
  withoutLanded,
} from "./commits.ts";
import { unversioned, unversionedWithParts } from "./ignore.ts";
import { hasOwnLargeFiles } from "./large_files.ts";

const STATE_FILES = {
  "rebasestate": "a rebase in progress",
  "graftstate": "a graft in progress",
  "histedit-state": "a histedit in progress",
  "shelvedstate": "an unshelve in progress",
  "evolvestate": "an evolve in progress",
  "transplant/journal": "a transplant in progress",
  "updatestate": "an unfinished update",
  "store/journal": "an unfinished transaction",
  "bisect.state": "a bisection in progress",
};

const LISTS = { "?": "untracked", "M": "edited", "!": "edited" } as const;

export function open(project: Project, context: BackendContext): StatusReader {
  const user = new Hg(context, project.checkout);
  return {
    statusOf: (tree) => statusOfClone(user.at(tree.path), user, inheritedBy(tree), tree.outputs),
    async baseOf(tree) {
      const clone = user.at(tree.path);
      const { base } = tree;
      if ((await clone.log("."))[0] === base.revision) return base;
      const [revision = ""] = await basesOf(clone, user, tree);
      const [label = ""] = revision === base.revision
        ? [base.label]
        : await clone.log(revision, "{branch}");
      return { ...base, revision, label };
    },
    async commitsOf(tree) {
      const clone = user.at(tree.path);
      const own = await withoutLanded(
        clone,
        user,
        await ownCommits(clone, user, inheritedBy(tree)),
      );
      return await clone.log(`sort(${anyOf(own)}, -rev)`, "{node|short} {desc|firstline}");
    },
    unversioned: (names, tree) => unversionedWithParts(tree ? user.at(tree.path) : user, names),
    hasUnpushedCommits: async () => (await user.log("first(not public())")).length > 0,
  };
}

async function statusOfClone(
  clone: Hg,
  user: Hg,
  inherited: string[],
  outputs: string[] = [],
): Promise<Status> {
  const { folder } = clone;
  if (!isRepository(folder)) {
    throw new Failure(`${folder} is no longer an hg repository`, "copy your files out of it");
  }
  let status = emptyStatus();
  const unknown = outputs.length > 0
    ? await clone.status("-u", ...exactly(outputs).map((one) => `--exclude=${one}`))
    : [];
  const found = unknown.concat(await clone.status(outputs.length > 0 ? "-mardC" : "-marduC"));
  for (const { state, path } of found) {
    status[LISTS[state as keyof typeof LISTS] ?? "scheduled"].push(path);
  }
  const sources = new Set(found.map(({ copiedFrom }) => copiedFrom));
  status.renamedAway = found.filter(({ state, path }) => state === "R" && sources.has(path)).map((
    { path },
  ) => path);
  if (status.edited.length > 0 && exists(at(folder, ".hgeol"))) {
    // hg calls a file modified for ever if it was committed without its conversion.
    const committed = await exported(clone, ".", status.edited);
    status.edited = status.edited.filter((path) =>
      !isSameFile(at(committed.folder, path), at(folder, path))
    );
  }
  const names = namesIn(folder).filter((name) => name !== ".hg");
  const onDisk = await unversioned(clone, names, await clone.fullSight(), outputs);
  status.ignored = onDisk.ignored;
  const garbled = await garbledAmong(
    clone,
    [status.edited, status.scheduled, status.untracked, onDisk.untracked].flat(),
  );
  const madeAt = markedAt(folder, ".hg");
  status = withGarbledNames(
    status,
    garbled,
    onDisk.untracked,
    (path) => modifiedAt(at(folder, path)) > madeAt,
  );
  status.unresolved = await clone.unresolved();
  const own = await withoutLanded(clone, user, await ownCommits(clone, user, inherited));
  status.commits = own.length;
  status.commitsNeedTree = own.length > 0 && hasOwnLargeFiles(clone, user);
  if (own.length > 0) status.allOnDisk = (await clone.log(`${anyOf(own)} - ::.`)).length === 0;
  status.other = await otherWorkOf(clone, user, inherited);

  if (!exists(at(folder, ".hgsubstate"))) return status;
  for (const [path] of await subrepositoriesOf(clone, ".")) {
    const partFolder = at(folder, path);
    const part = isRepository(partFolder)
      ? await statusOfClone(clone.at(partFolder), clone.at(at(user.folder, path)), [])
      : await statusOfForeignPart(clone.context, partFolder);
    if (part) addPart(status, path, part);
  }
  return status;
}

async function otherWorkOf(clone: Hg, user: Hg, inherited: string[]): Promise<OtherWork[]> {
  const metadata = at(clone.folder, ".hg");
  const other = Object.entries(STATE_FILES).filter(([file]) => exists(at(metadata, file))).map((
    [, what],
  ) => unfinished(what));
  if (exists(at(metadata, "localtags"))) other.push(otherWork("a local tag"));
  if (namesIn(at(metadata, "shelved")).length > 0) other.push(otherWork("a shelf"));
  if (namesIn(at(clone.folder, BACKUPS)).length > 0) {
    other.push(otherWork("a backup of replaced commits"));
  }
  if (namesIn(metadata).some((name) => /^patches(-|$)/.test(name))) {
    other.push(otherWork("a patch queue"));
  }
  const [state] = await clone.log("wdir()", "{p2.rev}:{ifeq(branch, p1.branch, 'same', 'new')}");
  if (!state!.startsWith("-1:") || (await clone.unresolved()).length > 0) {
    other.push(unfinished("a merge in progress"));
  }
  if (state!.endsWith(":new")) other.push(otherWork("a new branch name"));
  const added = (await bookmarksOf(clone)).filter((name) => !inherited.includes(name));
  const known = added.length > 0 && isRepository(user.folder) ? await bookmarksOf(user) : [];
  if (added.some((name) => !known.includes(name))) other.push(otherWork("a bookmark"));
  return other;
}

/** A subrepository may be git's or Subversion's. */
async function statusOfForeignPart(
  context: BackendContext,
  folder: string,
): Promise<Status | undefined> {
  const part = context.projectAt(folder);
  return part && await (await context.open(part).status()).statusAsPart?.();
}

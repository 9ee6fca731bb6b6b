import ignore from "ignore";
import { Failure } from "../../errors.ts";
import { at, child, parentOf } from "../../files/paths.ts";
import { exists, isFolder, namesIn } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import { once } from "../../process.ts";
import { counted } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { emptyStatus, otherWork, type Status, type StatusReader, unfinished } from "../status.ts";
import type { Project } from "../tree.ts";
import {
  databaseOf,
  isChanged,
  type Item,
  pathInRepository,
  rootOf,
  Svn,
  target,
} from "./client.ts";
import { unversionedBelow, unversionedIn, unversionedInTree, withoutOwnLines } from "./ignore.ts";
import { rootsOf } from "./working_copy.ts";

// svn's own default. A user's longer list must not hide a new file.
const STOCK_IGNORES = "*.o *.lo *.la *.al .libs *.so *.so.[0-9]* *.a *.pyc *.pyo __pycache__ " +
  "*.rej *~ #*# .#* .*.swp .DS_Store [Tt]humbs.db";

function fullStatus(svn: Svn): Promise<Item[]> {
  if (!exists(databaseOf(svn.folder))) {
    throw new Failure(`${svn.folder} is no longer a working copy`, "copy your files out of it");
  }
  return svn.status([""], ["--config-option", `config:miscellany:global-ignores=${STOCK_IGNORES}`]);
}

export function open(project: Project, context: BackendContext): StatusReader {
  const svn = new Svn(context, project.checkout);
  const usersUrl = once(() => svn.info([""]).then(([top]) => top?.url, () => undefined));
  return {
    async baseOf({ path, base }) {
      const top = (await svn.at(path).info([""]))[0]!;
      const revision = `r${top.revision}`;
      const isOwnBranch = base.label.startsWith("^") || top.url !== await usersUrl();
      const label = revision === base.revision || base.label === "HEAD" ? base.label : "BASE";
      return { ...base, revision, label: isOwnBranch ? `^${pathInRepository(top)}` : label };
    },
    statusOf: async (tree) => {
      const copy = svn.at(tree.path);
      return await statusFrom(copy, await withoutOwnLines(copy, tree, await fullStatus(copy)));
    },
    statusAsPart: async () => await statusFrom(svn, await fullStatus(svn)),
    unversioned: (names, tree) =>
      tree ? unversionedInTree(svn.at(tree.path), tree, names) : unversionedBelow(svn, names),
  };
}

async function statusFrom(svn: Svn, statuses: Item[]): Promise<Status> {
  const roots = rootsOf(statuses);
  const status = { ...emptyStatus(), ...unversionedIn(statuses), parts: roots.slice(1) };
  status.ignored.push(...await ignoredInside(svn, status.untracked));
  for (const entry of statuses.filter(isChanged)) {
    const onDiskOnly = ["modified", "missing"].includes(entry.item) &&
      !entry.propertiesChanged && !entry.conflicted;
    status[onDiskOnly ? "edited" : "scheduled"].push(entry.path);
    if (entry.conflicted) status.unresolved.push(entry.path);
  }

  status.renamedAway = statuses.flatMap(({ movedFrom }) => movedFrom ?? []);
  status.locks = statuses.filter(({ holdsLock }) => holdsLock).map(({ path }) => path);
  if (status.locks.length > 0) status.other.push(otherWork(counted(status.locks.length, "lock")));
  if (statuses.some(({ inChangelist }) => inChangelist)) {
    status.other.push(otherWork("a changelist"));
  }
  if (statuses.some(({ busy }) => busy)) status.other.push(unfinished("an unfinished svn command"));
  if (roots.some((root) => hasShelves(at(svn.folder, child(root, ".svn"))))) {
    status.other.push(otherWork("a shelf"));
  }
  return { ...status, details: statuses };
}

function hasShelves(metadata: string): boolean {
  return ["shelves", "experimental/shelves/v2", "experimental/shelves/v3"]
    .some((folder) => namesIn(at(metadata, folder)).length > 0);
}

/** svn does not look into an unversioned folder, though `svn add` would pass over these. */
async function ignoredInside(svn: Svn, untracked: string[]): Promise<string[]> {
  const ignored: string[] = [];
  const folders = untracked.filter((path) => isFolder(at(svn.folder, path)));
  for (const [parent, inside] of Map.groupBy(folders, parentOf)) {
    const flags = ["--xml", "--show-inherited-props"];
    const { stdout } = await svn.try(["propget", ...flags, "svn:global-ignores", target(parent)]);
    const inherited = Array.from(
      stdout.matchAll(/<target\b.*?<\/target>/gs),
      ([xml]) => rootOf(xml).text,
    );
    const globs = [STOCK_IGNORES, ...inherited].join(" ").match(/\S+/g)!;
    const matcher = ignore({ ignorecase: false }).add(
      globs.map((glob) => glob.replace(/^[#!]/, "\\$&")),
    );
    for (const folder of inside) {
      walk(
        svn.folder,
        folder,
        ({ path }) => !(matcher.ignores(path.slice(folder.length + 1)) && ignored.push(path)),
        () => {},
      );
    }
  }
  return ignored;
}

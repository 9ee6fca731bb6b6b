// svn has no private ignore list, so wthook's lines go into a pending `svn:ignore`. It remembers
// them, and takes them out of all that it reads from the tree.
import { ancestorsOf, at, child, nameOf, parentOf, topsOf } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import { type Properties, sameProperties } from "../../files/version.ts";
import { together } from "../../process.ts";
import { asByteString, encode, lines } from "../../text.ts";
import type { Unversioned } from "../status.ts";
import type { Tree } from "../tree.ts";
import { isUnversioned, type Item, Svn } from "./client.ts";
import { propertiesOf, setProperties } from "./properties.ts";

const IGNORE = "svn:ignore";

export const hiddenIn = ({ state }: Tree<{ hidden: string[] }>): string[] => state.hidden ?? [];

/** svn trims each line. */
const patternFor = (path: string) =>
  asByteString(encode(nameOf(path))).replace(/[\\*?[]/g, "\\$&").replace(/^ | $|[\r\n]/g, "?");

/** Returns the paths that stay in sight. */
export async function ignorePaths(svn: Svn, tree: Tree, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const { untracked } = await unversionedBelow(svn, topsOf(paths));
  // Only a versioned folder has properties, so this may be a folder above the path.
  const wanted = new Set(paths.flatMap((path) => [...ancestorsOf(path), path]));
  const visible = untracked.filter((path) => wanted.has(path));
  const garbled = await svn.garbled(visible.map(parentOf));
  const { hidden = [], exposed = [] } = Object.groupBy(
    visible,
    (path) => garbled.has(parentOf(path)) ? "exposed" : "hidden",
  );
  if (hidden.length === 0) return exposed;
  tree.remember({ hidden: [...new Set([...hiddenIn(tree), ...hidden])] });
  const byFolder = Map.groupBy(hidden, parentOf);
  const found = await propertiesOf(svn, [...byFolder.keys()]);
  const changes = [...byFolder].map(([path, names]) => {
    const before = found.get(path) ?? {};
    const lines = [...linesIn(before), ...names.map(patternFor)];
    return { path, before, after: { ...before, [IGNORE]: `${lines.join("\n")}\n` } };
  });
  await setProperties(svn, changes);
  return exposed;
}

const linesIn = (properties: Properties = {}) => lines(properties[IGNORE] ?? "");

/** The tree's properties as they would be without wthook's lines. */
export async function ownPropertiesOf(svn: Svn, tree: Tree, paths: string[]) {
  const found = await propertiesOf(svn, paths);
  const hiddenPaths = hiddenIn(tree);
  // A copy of a folder has its lines, and the files that they hide.
  const byFolder = new Map(
    [...found].filter(([, properties]) => IGNORE in properties).map(([folder]) => [
      folder,
      hiddenPaths.filter((path) =>
        parentOf(path) === folder || exists(at(svn.folder, child(folder, nameOf(path))))
      ),
    ]),
  );
  const bases = await propertiesOf(svn, [...byFolder.keys()], "BASE");
  for (const [folder, hidden] of byFolder) {
    const { [IGNORE]: _, ...others } = found.get(folder)!;
    const base = bases.get(folder) ?? {};
    const added = hidden.map(patternFor).filter((line) => !linesIn(base).includes(line));
    const kept = (found.get(folder)![IGNORE] ?? "").split("\n").filter((line) =>
      !added.includes(line)
    ).join("\n");
    const value = lines(kept).join() === linesIn(base).join() ? base[IGNORE] : kept || undefined;
    found.set(folder, value === undefined ? others : { ...others, [IGNORE]: value });
  }
  return found;
}

/** Likewise for what `svn status` said. */
export async function withoutOwnLines(svn: Svn, tree: Tree, statuses: Item[]): Promise<Item[]> {
  const hidden = new Set(hiddenIn(tree));
  const folders = [...new Set([...hidden].map(parentOf))];
  const [own, bases] = await together([
    ownPropertiesOf(svn, tree, folders),
    propertiesOf(svn, folders, "BASE"),
  ]);
  const isAsOnBase = (path: string) =>
    folders.includes(path) && sameProperties(own.get(path) ?? {}, bases.get(path) ?? {});
  return statuses.map((status) =>
    status.item === "ignored" && hidden.has(status.path) && !tree.outputs.includes(status.path)
      ? { ...status, item: "unversioned" }
      : { ...status, propertiesChanged: status.propertiesChanged && !isAsOnBase(status.path) }
  );
}

export async function unversionedInTree(
  svn: Svn,
  tree: Tree,
  names: string[],
): Promise<Unversioned> {
  const { untracked, ignored } = await unversionedBelow(svn, names);
  const hidden = hiddenIn(tree);
  return {
    untracked: [...untracked, ...ignored.filter((path) => hidden.includes(path))],
    ignored: ignored.filter((path) => !hidden.includes(path)),
  };
}

/** As a target, svn would follow a link and enter a nested working copy, so the top comes first. */
export async function unversionedBelow(svn: Svn, names: string[]): Promise<Unversioned> {
  const folders = names.filter((name) => isFolder(at(svn.folder, name)));
  // Many targets cost more than one walk of the whole copy.
  if (folders.length > 8) return unversionedIn(await svn.status());
  const top = (await svn.status([""], ["--depth", "immediates"])).filter(({ path }) =>
    !path.includes("/")
  );
  const notVersioned = new Set(top.filter(isUnversioned).map(({ path }) => path));
  return unversionedIn([
    ...top,
    ...await svn.status(folders.filter((name) => !notVersioned.has(name))),
  ]);
}

export function unversionedIn(statuses: Item[]): Unversioned {
  const pathsOf = (item: string) =>
    statuses.filter((status) => status.item === item).map(({ path }) => path);
  return { untracked: pathsOf("unversioned"), ignored: pathsOf("ignored") };
}

/** Takes wthook's lines out of the tree. */
export async function unhide(svn: Svn, tree: Tree): Promise<void> {
  const folders = [...new Set(hiddenIn(tree).map(parentOf))];
  const [now, own] = await together([
    propertiesOf(svn, folders),
    ownPropertiesOf(svn, tree, folders),
  ]);
  await setProperties(
    svn,
    [...now].map(([path, before]) => ({ path, before, after: own.get(path)! })),
  );
}

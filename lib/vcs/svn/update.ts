import { Failure } from "../../errors.ts";
import { deleteIfEmpty } from "../../files/delete.ts";
import { at, covers, foldersOf, outermost, parentOf } from "../../files/paths.ts";
import { infoOf, versionOf } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import type { Tree } from "../tree.ts";
import { type Moving, sourceOf, type TreeRequest, type Update } from "../trees.ts";
import { pathsBelow } from "./base.ts";
import { isChanged, isUnversioned, type Item, pathInRepository, Svn } from "./client.ts";
import { unhide } from "./ignore.ts";
import { copyCommitted, makeClean, revert } from "./local_copy.ts";
import { ordinary, propertiesOf } from "./properties.ts";
import { type Destination, destinationOf, moveTo } from "./server.ts";
import { rootsOf } from "./working_copy.ts";

export interface SvnDestination extends Pick<Destination, "url" | "revision"> {
  externals: string[];
}

/** A tree follows its own URL. svn shows another revision only by checking it out, here into a scratch folder. */
export async function planUpdate(svn: Svn, tree: Tree, request: TreeRequest): Promise<Update> {
  const own = (await svn.info([""]))[0]!;
  const { url, revision, label, server } = await destinationOf(svn, own, {
    ...request,
    baseRef: "fresh",
  });
  if (!revision) {
    throw new Failure(
      `cannot update: ${await server.trouble()}`,
      "connect to the server, then retry",
    );
  }
  const staysOnBranch = !url && tree.base?.label.startsWith("^");
  const base = {
    revision: `r${revision}`,
    label: staysOnBranch ? `^${pathInRepository(own)}` : label,
    source: sourceOf(request),
  };
  const statuses = await svn.status();
  const externals = rootsOf(statuses).slice(1);
  if (!url && externals.length === 0 && (await svn.summary())?.replace(/[MSP]/g, "") === revision) {
    return { base };
  }

  const destination: SvnDestination = { url, revision, externals };
  const newBase = await cleanCopy(svn, statuses);
  const before = stampsIn(newBase.folder);
  await moveTo(newBase, destination, externals);
  const after = stampsIn(newBase.folder);
  const incoming = [...new Set([...before.keys(), ...after.keys()])].filter((path) =>
    before.get(path) !== after.get(path)
  );
  const removed = new Set(incoming.filter((path) => !after.has(path)));
  return {
    base,
    move: {
      paths: [...new Set([...incoming, ...pathsToReset(svn, newBase, statuses, incoming)])],
      // svn would keep the deleted folder for their sake, as a conflict.
      obstacles: statuses.filter(({ item, path }) =>
        item === "unversioned" && covers(removed, parentOf(path))
      ).map(({ path }) => path),
      snapshot: async (paths) => ({
        folder: newBase.folder,
        properties: ordinary(await propertiesOf(newBase, paths)),
      }),
      destination,
    },
  };
}

async function cleanCopy(svn: Svn, statuses: Item[]): Promise<Svn> {
  const copy = svn.at(at(svn.context.scratch(), "base"), true);
  await copyCommitted(svn, copy, statuses, new Set());
  if (await makeClean(copy, new Set())) return copy;
  throw new Failure(`another svn is at work in ${svn.folder}`, "wait for it, then retry");
}

/** Differs for each path that svn has written, added or deleted. */
function stampsIn(folder: string): Map<string, string> {
  const stamps = new Map<string, string>();
  walk(folder, "", ({ path, name, kind }) => {
    if (name === ".svn") return false;
    stamps.set(
      path,
      kind === "folder" ? kind : `${versionOf(at(folder, path))} ${infoOf(at(folder, path))?.mode}`,
    );
    return true;
  });
  return stamps;
}

/** The pending changes with which svn would make a conflict of its own, or which it would undo. */
function pathsToReset(svn: Svn, newBase: Svn, statuses: Item[], incoming: string[]): string[] {
  const changed = statuses.filter(isChanged);
  const scheduled = changed.filter(({ item }) => !["normal", "modified", "missing"].includes(item));
  const touched = new Set([...incoming, ...foldersOf(incoming)]);
  const incomingPaths = new Set(incoming);
  // The two ends of a move cannot be reset apart.
  const isAnyTouched = scheduled.some(({ path }) =>
    touched.has(path) || covers(incomingPaths, path)
  );
  const whole = [
    ...changed.filter(({ item }) => item === "missing"),
    ...isAnyTouched ? scheduled : [],
  ];
  const unversioned = new Set(statuses.filter(isUnversioned).map(({ path }) => path));
  return [
    ...changed.filter(({ propertiesChanged }) => propertiesChanged).map(({ path }) => path),
    ...whole.flatMap((
      { path },
    ) => [...pathsBelow(svn.folder, path, unversioned), ...pathsBelow(newBase.folder, path)]),
  ];
}

export async function moveBase(
  svn: Svn,
  tree: Tree,
  { destination, paths }: Moving<SvnDestination>,
): Promise<void> {
  const saved = new Set(paths);
  const changed = async () =>
    (await svn.status()).filter((status) => isChanged(status) && saved.has(status.path));
  if ((await svn.status()).some(({ busy }) => busy)) {
    await svn.run(["cleanup", "--include-externals"]);
  }
  // wthook's own lines in svn:ignore must not clash with the server's.
  await unhide(svn, tree);
  // A revert would delete a copied folder along with the unversioned files in it.
  const added = (await changed()).filter(({ item }) => item === "added" || item === "replaced").map(
    ({ path }) => path,
  );
  await svn.runOn(["delete", "-q", "--force", "--keep-local"], outermost(added));
  for (const top of outermost(added)) {
    for (const path of pathsBelow(svn.folder, top).reverse()) deleteIfEmpty(at(svn.folder, path));
  }
  await revert(svn, await changed());
  // With this, a folder that is there already is no obstacle to the server's.
  await moveTo(svn, destination, destination.externals, "--force");
}

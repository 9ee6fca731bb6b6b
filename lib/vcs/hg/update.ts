import { putVersion } from "../../files/copy.ts";
import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { required } from "../../process.ts";
import type { Tree } from "../tree.ts";
import { commitsClash, following, type Moving, type TreeRequest, type Update } from "../trees.ts";
import { callerBase, freshBase } from "./base.ts";
import { exported } from "./changes.ts";
import { anyOf, Hg, withoutStandIn } from "./client.ts";
import { bringSecret, subrepositoriesOf } from "./clone.ts";
import { basesOf, bookmarksOf, inheritedBy, ownRevset } from "./commits.ts";
import { largeFileStores } from "./large_files.ts";

const SETTINGS = [
  "extensions.rebase=",
  "rewrite.backup-bundle=false",
  "ui.origbackuppath=.hg/origbackups",
];

export interface HgDestination {
  parent: string;
  from: string;
  node: string;
  label: string;
}

export async function planUpdate(user: Hg, tree: Tree, asked: TreeRequest): Promise<Update> {
  const clone = user.at(tree.path);
  const request = following(tree, asked);
  const fresh = request.revision === undefined && request.baseRef === "fresh" &&
    await freshBase(user, request);
  const caller = user.at(request.caller);
  const base = fresh ? fresh.newer ?? fresh.base : await callerBase(caller, request);
  const node = base.revision;
  const from = (await basesOf(clone, user, tree))[0]!;
  if (from === node || (asked.revision === undefined && await restsOn(clone, node))) {
    return { base };
  }

  await pull(fresh ? user : caller, clone, tree, node);
  const incoming = await clone.status("-marC", "--rev", from, "--rev", node);
  const removed = new Set(incoming.filter(({ state }) => state === "R").map(({ path }) => path));
  const renames = incoming.flatMap(({ path, copiedFrom }) =>
    copiedFrom && removed.has(copiedFrom) ? { from: copiedFrom, to: path } : []
  );
  // hg rebases only in a clean working copy.
  const own = [
    ...await clone.status("-mard"),
    ...await clone.status("-mar", "--rev", from, "--rev", "."),
  ];
  const parts = exists(at(tree.path, ".hgsubstate"))
    ? (await subrepositoriesOf(clone, ".")).map(([path]) => path)
    : [];
  const destination: HgDestination = {
    parent: (await clone.log("."))[0]!,
    from,
    node,
    label: base.label,
  };
  const paths = [
    ...new Set([...[...incoming, ...own].map(({ path }) => withoutStandIn(path)), ...parts]),
  ];
  return {
    base,
    move: { paths, renames, snapshot: (paths) => exported(clone, node, paths), destination },
  };
}

const restsOn = async (clone: Hg, node: string) =>
  (await clone.log(`${anyOf([node])} and ::.`)).length > 0;

/** Takes the changeset from the source if that has it, and else from the server. */
async function pull(source: Hg, clone: Hg, tree: Tree, node: string): Promise<void> {
  const known = await bookmarksOf(clone);
  const isLocal = (await source.log(anyOf([node]))).length > 0;
  if (isLocal) await bringSecret(source, clone, node);
  if ((await clone.log(anyOf([node]))).length === 0) {
    await clone.run(
      ["pull", "-q", "--rev", node, ...isLocal ? ["--", source.folder] : []],
      await source.withoutHooks(),
    );
  }
  const pulled = (await bookmarksOf(clone)).filter((name) => !known.includes(name));
  tree.remember({ inherited: [...inheritedBy(tree), node, ...pulled] });
}

export async function moveBase(
  user: Hg,
  tree: Tree,
  { destination, merged }: Moving<HgDestination>,
): Promise<void> {
  const { parent, from, node, label } = destination;
  const clone = user.at(tree.path);
  const settings = [...SETTINGS, ...largeFileStores(user)];
  const run = (...args: string[]) => clone.run(args, settings);

  /** Returns the paths that clash. */
  async function attempt(...args: string[]): Promise<string[]> {
    const outcome = await clone.try([...args, "-q", "--tool=:merge"], settings);
    const clashes = outcome.code === 0 ? [] : await clone.unresolved();
    if (clashes.length === 0) required(`hg ${args[0]}`, outcome);
    return clashes;
  }

  await makeClean(clone, settings);
  if ((await clone.log("."))[0] !== parent && await restsOn(clone, node)) return;
  const roots = await clone.log(`roots(${await ownRevset(clone, user, tree)} and ::.)`);
  if (roots.length === 0) return void await run("update", "-q", "--clean", "--rev", node);
  try {
    const inRebase = await attempt("rebase", `--source=${anyOf(roots)}`, `--dest=${node}`);
    if (inRebase.length === 0) return;
    await makeClean(clone, settings);
    if ((await clone.log(`${anyOf([from])} and ::${node}`)).length === 0) {
      throw commitsClash(inRebase);
    }

    // Commits that the base has as one, as after an apply, clash only one by one.
    const clashes = await attempt("merge", "--rev", node);
    // The tree's own edits to those that are not settled come back as pending ones.
    if (clashes.length > 0) await run("resolve", "-q", "--all", "--tool=:other");
    for (const path of clashes) {
      const version = merged.get(path);
      if (version?.kind === "file" && exists(at(tree.path, path))) {
        await putVersion(user.system, version, at(tree.path, path));
      }
    }
    await run("commit", "-q", `--message=Merge ${label}`);
  } catch (error) {
    await makeClean(clone, settings);
    throw error;
  }
}

/** Ends whatever an earlier try left unfinished, and drops all pending changes. */
async function makeClean(clone: Hg, settings: string[]): Promise<void> {
  const has = (file: string) => exists(at(clone.folder, `.hg/${file}`));
  if (has("store/journal")) await clone.run(["recover", "-q"]);
  if (has("rebasestate")) await clone.try(["rebase", "-q", "--abort"], settings);
  const isHalfMoved = has("updatestate") || (await clone.log("parents()")).length > 1;
  // An update would leave the active bookmark.
  await clone.run(
    isHalfMoved ? ["update", "-q", "--clean", "--rev=."] : ["revert", "-q", "--all", "--no-backup"],
    settings,
  );
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { at, covers, parentOf } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import { batches, required } from "../../process.ts";
import { asByteString, encode } from "../../text.ts";
import type { Changes, Properties, Rename, Workshop } from "../backend.ts";
import {
  elements,
  isChanged,
  isUnversioned,
  pathIn,
  rootOf,
  type Status,
  Svn,
  target,
} from "./client.ts";
import { revert } from "./local_copy.ts";
import { fullStatus } from "./survey.ts";
import { copyMetadata, outermost, rootsOf } from "./working_copy.ts";

/** What was committed from a working copy is on the server, so its work is what is pending. */
export async function changesIn(svn: Svn, workshop: Workshop): Promise<Changes> {
  const statuses = await fullStatus(svn);
  const changed = statuses.filter(isChanged);
  const unversioned = new Set(statuses.filter(isUnversioned).map(({ path }) => path));

  // Reverting a copy of the metadata writes the base versions, keywords and all, with no server.
  const base = workshop.scratch();
  if (changed.length > 0) {
    await copyMetadata(
      svn.system,
      svn.folder,
      base,
      rootsOf(statuses),
      await pristinesOf(svn, changed),
    );
  }
  const whole = outermost(changed.filter(({ item }) => item !== "normal").map(({ path }) => path));
  const wholeSet = new Set(whole);
  for (const { path } of changed) {
    if (!covers(wholeSet, parentOf(path))) ensureDirSync(at(base, parentOf(path)));
  }
  await revert(new Svn(svn.system, base, true), changed);

  const below = (root: string, top: string) => {
    const found = [top];
    if (!isFolder(at(root, top))) return found;
    walk(
      root,
      top,
      ({ path, name }) =>
        name !== ".svn" && !(root === svn.folder && unversioned.has(path)) && found.push(path) > 0,
    );
    return found;
  };
  const paths = changed.map(({ path }) => path)
    .concat(whole.flatMap((top) => [...below(base, top), ...below(svn.folder, top)]));
  const renames = changed.flatMap(({ path, movedFrom }): Rename[] =>
    movedFrom
      ? below(base, movedFrom).map((from) => ({ from, to: path + from.slice(movedFrom.length) }))
      : []
  );
  const removed = new Set(changed.filter(({ item }) => item === "deleted").map(({ path }) => path));
  const deleted = paths.filter((path) => covers(removed, path) || !exists(at(svn.folder, path)));
  return { paths, deleted, renames, bases: [base] };
}

/** The pristines that reverting these takes. Undefined where svn would not name them all. */
async function pristinesOf(svn: Svn, changed: Status[]): Promise<string[] | undefined> {
  const isPlain = ({ item, conflicted }: Status) =>
    !conflicted && ["modified", "normal", "added", "deleted", "missing"].includes(item);
  if (!changed.every(isPlain)) return undefined;
  const paths = changed.filter(({ path, item }) =>
    item !== "added" && (item !== "normal" || !isFolder(at(svn.folder, path)))
  ).map(({ path }) => path);
  const checksums: string[] = [];
  for (const batch of batches(outermost(paths).map(target))) {
    for (const { checksum, schedule } of await svn.info(["-R", ...batch])) {
      if (schedule === "replace") return undefined;
      if (checksum) checksums.push(checksum);
    }
  }
  return checksums;
}

export async function propertiesOf(svn: Svn, paths: string[]): Promise<Map<string, Properties>> {
  const found = new Map<string, Properties>();
  for (const batch of batches(paths.filter((path) => exists(at(svn.folder, path))).map(target))) {
    // svn warns of an unversioned path, goes on, and then exits with 1.
    const outcome = await svn.try(["proplist", "-v", "--xml", ...batch]);
    const onlyUnversioned = /E200009/.test(outcome.stderr);
    const xml = onlyUnversioned ? outcome.stdout : required("svn proplist", outcome);
    for (const [item] of xml.matchAll(/<target\b.*?<\/target>/gs)) {
      const element = rootOf(item);
      const entries = elements(element, "property").map(({ attributes, text }) => [
        attributes.name!,
        attributes.encoding === "base64" ? atob(text) : asByteString(encode(text)),
      ]);
      // svn derives this one from the file's kind.
      found.set(
        pathIn(element),
        Object.fromEntries(entries.filter(([name]) => name !== "svn:special")),
      );
    }
  }
  return found;
}

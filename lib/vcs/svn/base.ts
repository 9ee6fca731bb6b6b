import { ensureDirSync } from "@std/fs/ensure-dir";
import { at, covers, isAtOrBelow, isMisread, parentOf } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import type { Properties } from "../../files/version.ts";
import { walk } from "../../files/walk.ts";
import { setMode } from "../../files/write.ts";
import { platform } from "../../platform.ts";
import type { Snapshot } from "../delivery.ts";
import { type Info, type Item, Svn } from "./client.ts";
import { revert } from "./local_copy.ts";
import { ordinary, propertiesOf } from "./properties.ts";
import { copyMetadata, pristineOf } from "./working_copy.ts";

/** The base versions of the changed items, as a checkout would write them, with no server. */
export async function exportBase(svn: Svn, roots: string[], changed: Item[]): Promise<Snapshot> {
  const folder = svn.context.scratch();
  const tops = (items: string[]) =>
    new Set(changed.filter(({ item }) => items.includes(item)).map(({ path }) => path));
  const added = tops(["added"]);
  const whole = tops(["replaced", "deleted", "missing", "obstructed"]);
  const old = changed.filter(({ path }) =>
    !isMisread(path) && !covers(added, path) && !covers(whole, parentOf(path))
  );

  const isPlain = ({ item, conflicted }: Item) =>
    !conflicted && ["modified", "normal", "deleted", "missing"].includes(item);
  const plain = old.filter((status) =>
    isPlain(status) && (status.item !== "normal" || !isFolder(at(svn.folder, status.path)))
  );
  const infos = await svn.info(plain.map(({ path }) => path), ["-R"]);
  const files = infos.filter(({ checksum, schedule, path }) =>
    checksum && schedule !== "replace" && !covers(whole, parentOf(path))
  );
  const properties = await propertiesOf(svn, files.map(({ path }) => path), "BASE");
  const copied = new Set<string>();
  for (const parent of new Set(old.map(({ path }) => parentOf(path)))) {
    ensureDirSync(at(folder, parent));
  }
  for (const file of files) {
    const root = roots.findLast((root) => isAtOrBelow(root, file.path))!;
    if (copyPristine(at(svn.folder, root), file, properties.get(file.path) ?? {}, folder)) {
      copied.add(file.path);
    }
  }

  // Reverting a copy of the metadata writes the rest, keywords and all, at a millisecond each.
  const rest = old.filter(({ path }) => !copied.has(path));
  if (rest.length === 0) return { folder, properties: ordinary(properties) };
  const namesAll = old.every(isPlain) &&
    (await svn.garbled(rest.map(({ path }) => path))).size === 0 &&
    infos.every(({ schedule }) => schedule !== "replace");
  const checksums = infos.flatMap(({ path, checksum }) => copied.has(path) ? [] : checksum ?? []);
  await copyMetadata(svn, folder, roots, namesAll ? checksums : undefined);
  const copy = svn.at(folder, true);
  await revert(copy, rest);
  const reverted = rest.flatMap(({ path }) => whole.has(path) ? pathsBelow(folder, path) : path);
  return {
    folder,
    properties: ordinary(new Map([...properties, ...await propertiesOf(copy, reverted)])),
  };
}

/** False for a file that svn would not write just as it stores it. */
function copyPristine(root: string, { path, checksum }: Info, properties: Properties, to: string) {
  const isConverted = "svn:keywords" in properties || "svn:special" in properties ||
    (properties["svn:eol-style"] === "native" && platform.os === "windows");
  const pristine = at(root, `.svn/pristine/${pristineOf(checksum!)}`);
  if (isConverted || !exists(pristine)) return false;
  const mode = "svn:executable" in properties ? 0o755 : 0o644;
  Deno.copyFileSync(pristine, at(to, path));
  setMode(at(to, path), mode);
  return true;
}

/** The path and all that is in it, apart from metadata and the paths in `except`. */
export function pathsBelow(root: string, top: string, except = new Set<string>()): string[] {
  const found = [top];
  if (isFolder(at(root, top))) {
    walk(
      root,
      top,
      ({ path, name }) => name !== ".svn" && !except.has(path) && found.push(path) > 0,
    );
  }
  return found;
}

import { ancestorsOf, covers, nameOf, parentOf } from "../../files/paths.ts";
import { destination, type Info, type Svn, UPDATE } from "./client.ts";

/** Checks out from the server what the source has: its revisions, depths and switched paths. */
export async function checkOutLike(source: Svn, copy: Svn): Promise<void> {
  const listed = await source.info([""], ["-R"]);
  const added = new Set(
    listed.filter(({ schedule }) => schedule === "add").map(({ path }) => path),
  );
  const replaced = new Set(
    listed.filter(({ schedule }) => schedule === "replace").map(({ path }) => path),
  );
  const externals = new Set(
    (await source.status([""], ["-q", "--ignore-externals"]))
      .filter(({ isFileExternal }) => isFileExternal).map(({ path }) => path),
  );
  const items = listed.filter(({ path }) =>
    !covers(added, path) && !covers(replaced, path) && !externals.has(path)
  );
  const byPath = new Map(items.map((item) => [item.path, item]));

  const top = byPath.get("")!;
  Deno.mkdirSync(copy.folder);
  await copy.run(["checkout", "-q", "--depth", top.depth, `${top.url}@${top.revision}`, "."]);

  // Level by level, so that a folder's update does not undo its content's.
  const levels = Map.groupBy(
    items.filter(({ path }) => path),
    ({ path }) => ancestorsOf(path).length,
  );
  for (const [, level] of [...levels].sort(([a], [b]) => a - b)) {
    const updates = new Map<string, string[]>();
    for (const item of level) {
      const parent = byPath.get(parentOf(item.path))!;
      const flags = updateFlags(item, parent);
      if (flags) updates.set(flags, updates.get(flags) ?? []).get(flags)!.push(item.path);
    }
    for (const [flags, paths] of updates) await copy.runOn([...UPDATE, ...flags.split(" ")], paths);
    for (const item of level.filter((item) => isSwitched(item, byPath.get(parentOf(item.path))!))) {
      const url = `${item.url}@${item.revision}`;
      await copy.run(["switch", "-q", "--ignore-ancestry", url, destination(item.path)]);
    }
  }

  // A deletion that the user has committed is newer than the revision of its folder.
  const known = new Set(listed.map(({ path }) => path));
  const extra = (await copy.info([""], ["-R"])).map(({ path }) => path)
    .filter((path) => !known.has(path) && byPath.has(parentOf(path)));
  await copy.runOn([...UPDATE, "-r", "0"], extra);
}

function isSwitched(item: Info, parent: Info): boolean {
  return item.depth !== "exclude" &&
    decodeURIComponent(item.url) !== `${decodeURIComponent(parent.url)}/${nameOf(item.path)}`;
}

/** The options of the update that an item needs once its parent is right, if it needs one. */
function updateFlags(item: Info, parent: Info): string | undefined {
  if (item.depth === "exclude") return "--set-depth exclude";
  const ofFile = parent.depth === "empty" ? undefined : item.depth;
  const givenDepth = item.isFolder
    ? { infinity: "infinity", immediates: "empty" }[parent.depth]
    : ofFile;
  if (givenDepth === item.depth && item.revision === parent.revision) return undefined;
  return `-r ${item.revision}${item.isFolder ? ` --set-depth ${item.depth}` : ""}`;
}

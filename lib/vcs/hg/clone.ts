import { isAbsolute, join, resolve } from "@std/path";
import { at } from "../../files/paths.ts";
import { exists, textOf } from "../../files/read.ts";
import { moveTree } from "../../files/write.ts";
import { lines } from "../../text.ts";
import { isPlainPath } from "../metadata.ts";
import { anyOf, Hg } from "./client.ts";
import { NO_UPLOAD } from "./large_files.ts";

export const IGNORE_FILE = ".hg/wthook-ignore";

/** Gives `folder` a repository with the source's history and `node`, and no working files. */
export async function cloneInto(source: Hg, folder: string, node: string) {
  // hg clones only into an empty folder, and the working files may be on their way already.
  const staged = join(source.context.scratch(), "clone");
  // A clone that finds the source locked by another pulls it all, with no hard links.
  await source.context.exclusive(
    "clone",
    () => source.run(["clone", "-q", "-U", "--", ".", staged]),
  );
  moveTree(join(staged, ".hg"), join(folder, ".hg"));
  await bringSecret(source, source.at(folder), node);
}

/** A clone leaves out secret changesets, even the one that is to be its parent. */
export async function bringSecret(source: Hg, clone: Hg, node: string) {
  const [phase] = await source.log(node, "{phase}");
  if (phase === "public" || (await clone.log(anyOf([node]))).length > 0) return;
  const unshared = `::${node} and (secret() or hidden())`;
  const nodes = await source.log(unshared);
  if (nodes.length === 0) return;
  const bundle = join(source.context.scratch(), "secret.hg");
  const range = ["--rev", node, "--base", `null + parents(${unshared}) - (${unshared})`];
  await source.run(["bundle", "-q", "--hidden", "--type=none", ...range, bundle], NO_UPLOAD);
  await clone.run(["unbundle", "-q", bundle]);
  await clone.runIfAny(["phase", "--force", "--secret", anyOf(nodes)]);
}

/** Makes the clone read the user's settings, and push where the user's checkout does. */
export async function configure(user: Hg, folder: string, isSparse: boolean): Promise<void> {
  // A relative path would lead elsewhere from here. URLs, which may hold passwords, are not copied.
  const localPaths = (await user.paths()).filter(([, url]) => isAbsolute(url)).map((entry) =>
    entry.join(" = ")
  );
  const ignores = (await user.ignoreSettings()).filter(({ value }) => /^\.hg[\\/]/.test(`${value}`))
    .map(({ name, value }) => `${name.slice("ui.".length)} = ${join(user.folder, `${value}`)}`);
  const hgrc = [
    // hg trusts whatever a trusted file includes.
    ...await user.distrust() ? [] : settingsFilesOf(user.folder).map((file) => `%include ${file}`),
    ...["[paths]", ...localPaths],
    ...["[phases]", "publish = False"],
    ...["[ui]", ...ignores, `ignore.wthook = ${IGNORE_FILE}`],
    ...isSparse ? ["[extensions]", "sparse ="] : [],
  ];
  Deno.writeTextFileSync(at(folder, ".hg/hgrc"), `${hgrc.join("\n")}\n`);
  Deno.writeTextFileSync(at(folder, IGNORE_FILE), "", { append: true });
}

const otherDrafts = (node: string) => `draft() - ::${node}`;

export async function hasOtherDrafts(clone: Hg, node: string): Promise<boolean> {
  return (await clone.log(`first(${otherDrafts(node)})`)).length > 0;
}

/** A push from the clone would otherwise publish the user's other drafts. */
export async function hideOtherDrafts(clone: Hg, node: string): Promise<void> {
  if (!await hasOtherDrafts(clone, node)) return;
  await clone.runIfAny(["phase", "--force", "--secret", otherDrafts(node)]);
}

/** The subrepositories that the changeset names, with their nodes. */
export async function subrepositoriesOf(hg: Hg, node: string): Promise<[string, string][]> {
  const state = await hg.try(["cat", "--hidden", "--rev", node, "path:.hgsubstate"]);
  return lines(state.stdout).map((line) => {
    const space = line.indexOf(" ");
    return [line.slice(space + 1), line.slice(0, space)];
  });
}

/** Clones the user's subrepositories, so that the update finds them and needs no server. */
export async function cloneSubrepositories(source: Hg, folder: string, node: string) {
  for (const [path, partNode] of await subrepositoriesOf(source, node)) {
    if (!isPlainPath(path) || !exists(at(source.folder, `${path}/.hg`))) continue;
    const part = source.at(at(source.folder, path));
    const partFolder = at(folder, path);
    const [known] = await part.log(anyOf([partNode]));
    await cloneInto(part, partFolder, known ?? "null");
    await configure(part, partFolder, false);
    if (!known) continue;
    await hideOtherDrafts(source.at(partFolder), known);
    await cloneSubrepositories(part, partFolder, known);
  }
}

/** A share reads the settings of its source first. */
function settingsFilesOf(folder: string): string[] {
  const own = at(folder, ".hg");
  const source = textOf(at(own, "sharedpath"))?.trim();
  const readsSource = source && /^share-safe$/m.test(textOf(at(own, "requires")) ?? "");
  return [...readsSource ? [resolve(own, source)] : [], own].map((metadata) =>
    at(metadata, "hgrc")
  );
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { isAbsolute, join } from "@std/path";
import { at } from "../../files/paths.ts";
import { exists, namesIn } from "../../files/read.ts";
import { lines } from "../../text.ts";
import type { Tree } from "../tree.ts";
import { anyOf, exactly, Hg } from "./client.ts";
import { NO_UPLOAD } from "./large_files.ts";

export const BACKUPS = ".hg/strip-backup";

/** The heads and bookmarks that the clone began with. */
export const inheritedBy = ({ state }: Tree<{ inherited: string[] }>): string[] =>
  state.inherited ?? [];

const inheritedHeads = (inherited: string[]) =>
  inherited.filter((entry) => /^[0-9a-f]{40}$/.test(entry));

export const isRepository = (folder: string) => exists(at(folder, ".hg/requires"));

/** The changesets of a clone that were neither inherited nor are known to be anywhere else. */
export async function ownCommits(clone: Hg, user: Hg, inherited: string[], among = "not hidden()") {
  const hasUser = isRepository(user.folder);
  // Once the project is gone, the clone may be the last to hold what it inherited.
  const heads = hasUser ? inheritedHeads(inherited) : [];
  const start = hasUser && heads.length === 0 ? "public()" : `::${anyOf(heads)}`;
  const found = (await clone.log(`(${among}) - ${start}`, "{node} {phase}"))
    .map((line) => line.split(" ") as [string, string])
    .filter(([, phase]) => ["public", "draft", "secret"].includes(phase));
  if (found.length === 0) return [];

  const upstreams = (await clone.paths()).map(([, url]) => url);
  // A server is not asked. Its word is the public phase, which a push or a pull sets.
  const hasServer = upstreams.some((path) => !isAbsolute(path));
  let own = found.filter(([, phase]) => phase !== "public" || !hasServer).map(([node]) => node);
  for (const folder of [user.folder, ...upstreams.filter(isAbsolute)].filter(isRepository)) {
    if (own.length === 0) break;
    const holder = folder === user.folder ? user : user.at(folder);
    const known = new Set(await holder.log(anyOf(own)));
    own = own.filter((node) => !known.has(node));
  }
  return own;
}

/** Writes the clone's own changesets, hidden and stripped ones too, as bundles in `archive`. */
export async function preserveCommits(clone: Hg, user: Hg, inherited: string[], archive: string) {
  if (!isRepository(clone.folder)) return;
  const own = await ownCommits(clone, user, inherited, "all()");
  const backups = namesIn(at(clone.folder, BACKUPS));
  if (own.length + backups.length > 0) ensureDirSync(archive);
  if (own.length > 0) {
    // The user may rewrite drafts, so the bundle rests on public changesets alone.
    const base = `null + heads(::${anyOf(own)} and public() - ${anyOf(own)})`;
    const range = [`--rev=${anyOf(own)}`, `--base=${base}`];
    const file = join(archive, "commits.hg");
    await clone.run(["bundle", "-q", "--hidden", "--type=gzip", ...range, file], NO_UPLOAD);
  }
  for (const name of backups) {
    Deno.copyFileSync(at(clone.folder, `${BACKUPS}/${name}`), join(archive, name));
  }
}

const MOST_COMPARED = 50;

/** Leaves out the changesets whose result is on the user's default branch: rebased, grafted or folded. */
export async function withoutLanded(clone: Hg, user: Hg, own: string[]): Promise<string[]> {
  if (own.length === 0 || !isRepository(user.folder)) return own;
  const line = await clone.log(`${anyOf(own)} and ::.`);
  const paths = exactly([...new Set(await clone.log(anyOf(line), "{join(files, '\\n')}"))]);
  const [parent] = await clone.log(`max(parents(${anyOf(line)}) - ${anyOf(line)})`);
  if (paths.length === 0 || !parent) return own;
  const since = `last(present(branch('literal:default')) - ::${anyOf([parent])}, ${MOST_COMPARED})`;
  const log = ["log", `--rev=${since}`, "--template={node}\n"];
  const candidates = lines(await user.run([...log, ...paths.map((path) => `--include=${path}`)]));
  const contentIn = (hg: Hg, node: string) =>
    hg.runIfAny(["cat", "--rev", node, "--template={path}\\0{data|json}", "--", ...paths]);
  if (candidates.length === 0) return own;
  const result = await contentIn(clone, ".");
  for (const node of result === await contentIn(clone, parent) ? [] : candidates) {
    if (await contentIn(user, node) === result) return own.filter((node) => !line.includes(node));
  }
  return own;
}

export async function bookmarksOf(hg: Hg): Promise<string[]> {
  return lines(await hg.run(["bookmarks", "--template=bookmark:{bookmark}\n"]));
}

/** The revset of the tree's own changesets. */
export async function ownRevset(clone: Hg, user: Hg, tree: Tree): Promise<string> {
  const inherited = inheritedBy(tree);
  return isRepository(user.folder)
    ? anyOf(await ownCommits(clone, user, inherited))
    : `(not public() - ::${anyOf(inheritedHeads(inherited))})`;
}

/** The newest changesets in the tree's history that are not its own. */
export async function basesOf(clone: Hg, user: Hg, tree: Tree): Promise<string[]> {
  const found = await clone.log(`heads(::parents() - ${await ownRevset(clone, user, tree)})`);
  return found.length > 0 ? found : ["null"];
}

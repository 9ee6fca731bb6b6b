import * as z from "zod/mini";
import { deleteTree } from "../../files/delete.ts";
import { parseStored } from "../../files/json.ts";
import { ancestorsOf, at } from "../../files/paths.ts";
import { exists, textOf } from "../../files/read.ts";
import { delay, together } from "../../process.ts";
import { SECOND } from "../../text.ts";
import { markAsOwn } from "../ownership.ts";
import { noteBuilt } from "../spare_check.ts";
import type { Tree } from "../tree.ts";
import type { Plan, TreeRequest } from "../trees.ts";
import { advance, callerBase, freshBase } from "./base.ts";
import { anyOf, exactly, Hg } from "./client.ts";
import {
  cloneInto,
  cloneSubrepositories,
  configure,
  hasOtherDrafts,
  hideOtherDrafts,
  subrepositoriesOf,
} from "./clone.ts";
import { bookmarksOf } from "./commits.ts";
import { largeFileStores } from "./large_files.ts";
import { catchUp, checkoutConditions, historyOf } from "./spare.ts";
import { adoptFiles, deleteWorkingFiles, dirstateOf, prepareMirror } from "./working_files.ts";

const Stamp = z.object({
  node: z.string(),
  history: z.string(),
  conditions: z.string(),
  /** Unless it has drafts to hide: its heads and bookmarks. */
  inherited: z.optional(z.array(z.string())),
});

export async function planCheckout(user: Hg, request: TreeRequest): Promise<Plan> {
  const { system } = user;
  const fromCaller = request.baseRef === "head" || request.revision !== undefined;
  const caller = request.caller === user.folder ? user : user.at(request.caller);
  const fresh = fromCaller ? undefined : await freshBase(user, request);
  const source = fresh ? user : caller;
  const history = historyOf(source.folder);
  let base = fresh?.base ?? await callerBase(caller, request);
  const node = base.revision;
  const cone = request.sparsePaths;
  const rules = cone.length > 0 ? undefined : sparseRulesOf(caller.folder);
  const isSparse = cone.length > 0 || rules !== undefined;
  const hasParts = (request.forSpare || exists(at(source.folder, ".hgsub"))) &&
    (await subrepositoriesOf(source, node)).length > 0;
  const conditions = () => checkoutConditions(source, node, rules ? [textOf(rules) ?? ""] : cone);

  let inherited: string[] | undefined;

  async function update(tree: Tree): Promise<Hg> {
    await configure(user, tree.path, isSparse);
    const clone = user.at(tree.path);
    if (cone.length > 0) await narrow(clone, cone);
    if (rules) await clone.run(["debugsparse", `--import-rules=${rules}`]);
    await clone.run(
      ["update", "-q", "--clean", "--hidden", "--rev", node],
      largeFileStores(source),
    );
    markAsOwn(tree, ".hg");
    return clone;
  }

  async function build(tree: Tree): Promise<void> {
    Deno.mkdirSync(tree.path);
    const mirror = !hasParts && !isSparse && await prepareMirror(source);
    const [, mirrored] = await together([
      cloneInto(source, tree.path, node),
      mirror && mirror(tree.path),
    ]);
    if (mirrored && !await adoptFiles(user.at(tree.path), mirrored)) {
      deleteWorkingFiles(tree.path);
    }
    if (hasParts) await cloneSubrepositories(source, tree.path, node);
    const clone = await update(tree);
    if (!mirrored) return;
    for (const { path } of await clone.status("-ui")) deleteTree(at(tree.path, path));
  }

  async function adopt(tree: Tree, text: string): Promise<boolean> {
    const stamp = parseStored(text, Stamp);
    if (stamp?.conditions !== await conditions()) return false;
    const spare = user.at(tree.path);
    const isCurrent = stamp.history === history &&
      (stamp.node === node || (await spare.log(anyOf([node]))).length > 0);
    if (!isCurrent && !await catchUp(source, spare, node)) {
      // The files are still good: give them a new clone, as a cold create does.
      const dirstate = dirstateOf(tree.path);
      deleteTree(at(tree.path, ".hg"));
      await cloneInto(source, tree.path, node);
      if (
        isSparse ||
        !await adoptFiles(user.at(tree.path), { dirstate, parent: stamp.node })
      ) return false;
    } else if (isCurrent && stamp.node === node) {
      await configure(user, tree.path, isSparse);
      if (!fresh?.newer) inherited = stamp.inherited;
      return true;
    }
    await update(tree);
    return true;
  }

  async function moveToNewest(tree: Tree): Promise<void> {
    if (fresh?.newer && await advance(user.at(tree.path), fresh.newer.revision)) base = fresh.newer;
  }

  return {
    base,
    // A subrepository or a large file that the user lacks would have to come from its server.
    allowsSpares: !hasParts && largeFileStores(source).length === 0,
    build: (tree) => build(tree).then(() => moveToNewest(tree)),
    async stamp(tree) {
      // Lets hg record the times of the files that it has just written.
      await delay(SECOND);
      const spare = user.at(tree.path);
      await spare.status("-m");
      const inherited = await hasOtherDrafts(spare, node)
        ? undefined
        : await headsAndBookmarksOf(spare);
      noteBuilt(tree);
      return JSON.stringify({ node, history, conditions: await conditions(), inherited });
    },
    adopt: async (tree, text) => await adopt(tree, text) && moveToNewest(tree).then(() => true),
    async finish(tree) {
      const clone = user.at(tree.path);
      if (!inherited) await hideOtherDrafts(clone, base.revision);
      const distrust = await user.distrust();
      if (distrust) {
        system.note(
          `${distrust}, so the worktree does without it; if you trust them, name them under [trusted] in your own hgrc`,
        );
      }
      tree.remember({ inherited: inherited ?? await headsAndBookmarksOf(clone) });
      return base;
    },
  };
}

async function headsAndBookmarksOf(clone: Hg): Promise<string[]> {
  return [...await clone.log("heads(all())"), ...await bookmarksOf(clone)];
}

function sparseRulesOf(folder: string): string | undefined {
  const file = at(folder, ".hg/sparse");
  return textOf(file)?.trim() ? file : undefined;
}

/** Gives the sparse extension git's cone: the folders, and the files in the folders above them. */
async function narrow(clone: Hg, cone: string[]): Promise<void> {
  const above = new Set([".", ...cone.flatMap(ancestorsOf)]);
  const rules = [...[...above].map((path) => `rootfilesin:${path}`), ...exactly(cone)];
  await clone.run(["debugsparse", ...rules.map((rule) => `--include=${rule}`)]);
}

import * as z from "zod/mini";
import { asFailure, Failure, systemHint } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { parseStored } from "../../files/json.ts";
import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { delay } from "../../process.ts";
import { markAsOwn } from "../ownership.ts";
import { noteBuilt } from "../spare_check.ts";
import type { Base } from "../tree.ts";
import { type Plan, sourceOf, type TreeRequest } from "../trees.ts";
import { Svn, UPDATE } from "./client.ts";
import { type Copied, copyWorkingCopy, type Obstacle } from "./local_copy.ts";
import { destinationOf, moveTo } from "./server.ts";
import { checkOutLike } from "./server_copy.ts";
import { exclude, excludeOffline, foldersOutside } from "./sparse.ts";
import { stateOf } from "./working_copy.ts";

const Stamp = z.object({
  url: z.string(),
  cone: z.string(),
  roots: z.array(z.string()),
  state: z.string(),
  summary: z.optional(z.string()),
  hasExternals: z.boolean(),
});

export async function planCheckout(
  checkout: Svn,
  request: TreeRequest,
): Promise<Plan> {
  const source = request.baseRef === "head" ? checkout.at(request.caller) : checkout;
  const own = (await source.info([""]))[0]!;
  const { url, revision: ownRevision } = own;
  const cone = request.sparsePaths;
  const destination = await destinationOf(source, own, request);
  const { server, revision, label } = destination;
  const narrowing = cone.length > 0 && (request.forSpare || !await server.trouble());
  const omitted = new Set(narrowing ? foldersOutside(source.folder, cone) : []);
  let copied: Copied | undefined;

  /** The steps that need the server. */
  async function complete(copy: Svn, roots: string[], isCurrent: boolean): Promise<void> {
    if (narrowing) await exclude(copy, [...omitted]);
    if (destination.url || (revision && !isCurrent)) {
      await moveTo(copy, destination, roots.slice(1));
    }
    if (cone.length > 0 && !narrowing) {
      await excludeOffline(copy, foldersOutside(copy.folder, cone));
    }
    if (!narrowing) return;
    const absent = cone.filter((path) => !exists(at(copy.folder, path)));
    const deepen = ["-r", revision ?? ownRevision, "--parents", "--set-depth", "infinity"];
    await copy.runOn([...UPDATE, ...deepen], absent);
    await exclude(copy, foldersOutside(copy.folder, cone));
  }

  const base: Base = {
    revision: `r${revision ?? ownRevision}`,
    label,
    source: sourceOf(request),
  };
  return {
    base,
    allowsSpares: true,
    async build(tree) {
      const copy = source.at(tree.path, true);
      const result = await copyWithPatience(source, copy, omitted);
      if (typeof result !== "string") copied = result;
      else {
        const trouble = request.forSpare ? "a spare uses no server" : await server.trouble();
        if (trouble) throw cannotCopy(source.folder, result, trouble);
        await checkOutLike(source, copy);
      }
      if (!request.forSpare) await complete(copy, copied?.roots ?? [], false);
      markAsOwn(tree, ".svn");
    },
    async stamp(tree) {
      const copy = source.at(tree.path, true);
      const hasExternals = await copy.run(["propget", "-R", "svn:externals", "."]) !== "";
      const summary = (await source.summary())?.replace("M", "");
      const { roots, state } = copied!;
      // The summary is the copy's only if the source has not changed since.
      const trusted = stateOf(source.folder, roots) === state ? summary : undefined;
      const stamp = { url, cone: cone.join("\0"), roots, state, summary: trusted, hasExternals };
      noteBuilt(tree);
      return JSON.stringify(stamp);
    },
    async adopt(tree, text) {
      const stamp = parseStored(text, Stamp);
      if (stamp?.url !== url || stamp.cone !== cone.join("\0")) return false;
      if (cone.length > 0 && !narrowing) return false;
      // An update makes any two plain copies of one URL the same. Others must match exactly.
      const isPlain = (summary?: string) => /^[\d:]+M?$/.test(summary ?? "");
      const fits = stamp.state === stateOf(source.folder, stamp.roots) ||
        (revision !== undefined && isPlain(stamp.summary) && stamp.roots.length === 1 &&
          isPlain(await source.summary()));
      const copy = source.at(tree.path, true);
      if (!fits) return false;
      await complete(copy, stamp.roots, stamp.summary === revision && !stamp.hasExternals);
      return true;
    },
  };
}

const ATTEMPTS = 3;

async function copyWithPatience(source: Svn, copy: Svn, omitted: Set<string>) {
  for (let attempt = 1;; attempt++) {
    const result = await copyWorkingCopy(source, copy, omitted).catch((error): Obstacle => {
      // An update that runs meanwhile can break a copy in any of its steps.
      const { message, detail } = asFailure(error);
      if (source.system.signal?.aborted || systemHint(message + detail)) throw error;
      return "is busy";
    });
    if (typeof result !== "string") return result;
    deleteTree(copy.folder);
    if (result !== "is busy" || attempt === ATTEMPTS) return result;
    await delay(100);
  }
}

function cannotCopy(folder: string, obstacle: Obstacle, trouble: string): Failure {
  const local = {
    "holds locks": "release the locks",
    "is busy": "let the running svn end or run `svn cleanup`",
    "has edited externals": "commit or revert svn:externals",
  }[obstacle];
  return new Failure(
    `${folder} ${obstacle}, so a worktree must come from the server, but ${trouble}`,
    `connect to the server, or ${local}`,
  );
}

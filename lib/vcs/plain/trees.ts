import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { at, nameOf } from "../../files/paths.ts";
import { infoOf, modifiedAt } from "../../files/read.ts";
import { SavedSet } from "../../files/sets.ts";
import { delay } from "../../process.ts";
import type { BackendContext } from "../backend.ts";
import { MARKER } from "../ownership.ts";
import { isUnwrittenSinceBuilt, noteBuilt } from "../spare_check.ts";
import type { Base, Project, Tree } from "../tree.ts";
import { baseOption, type Moving, type TreeRequest, type Trees } from "../trees.ts";
import { listFolder, type Listing, makeWritable, type PlainTree, remember } from "./remembered.ts";
import { statusOfCopy } from "./status.ts";
import { moveCopy, planMove } from "./update.ts";
import { configNames } from "./workspace.ts";

export function open(project: Project, context: BackendContext): Trees {
  const { system } = context;
  function copyAnew(set: SavedSet, { path }: Tree): Promise<boolean> {
    deleteTree(path);
    Deno.mkdirSync(path);
    return set.copyOut(system, path);
  }

  async function survey(request: TreeRequest): Promise<[Listing, Base]> {
    if (request.revision !== undefined) {
      throw new Failure(
        "a plain copy has no revisions to start from",
        `leave out ${baseOption(request)}`,
      );
    }
    // The pause lets the check of a spare start.
    await delay(0);
    const source = request.baseRef === "head" ? request.caller : project.checkout;
    const listing = await listFolder(context, project, source, request);
    return [listing, { label: "copy", revision: listing.key, source: request.baseRef }];
  }

  return {
    async plan(request) {
      const [listing, base] = await survey(request);
      return {
        base,
        allowsSpares: true,
        async build(tree: PlainTree) {
          // Copying it checks it too.
          const set = await remember(context, project, listing, false);
          tree.keepSet(set.key);
          if (
            !await copyAnew(set, tree) &&
            !await copyAnew(await remember(context, project, listing), tree)
          ) {
            throw new Failure("clean-up took the files that were being copied", "retry");
          }
          Deno.writeTextFileSync(at(tree.path, MARKER), tree.id);
          tree.remember({ remembered: set.key, copiedAt: modifiedAt(at(tree.path, MARKER)) });
        },
        stamp(tree) {
          noteBuilt(tree);
          return Promise.resolve("");
        },
        async adopt(tree) {
          const move = await planMove(context, project, tree, listing);
          if (move) {
            await moveCopy(context, tree, {
              ...move,
              destination: move.key,
              merged: new Map(),
              bases: new Map(),
            });
          }
          return true;
        },
      };
    },
    async isUntouched(spare) {
      const isSealed = await isUnwrittenSinceBuilt(system, spare, MARKER);
      if (isSealed !== undefined) return isSealed;
      const { edited, untracked, ignored } = await statusOfCopy(context, spare);
      return edited.length + untracked.length + ignored.length === 0;
    },
    async planUpdate(tree, request) {
      const [listing, base] = await survey(request);
      if (base.revision === tree.base?.revision) return { base };
      return { base, move: await planMove(context, project, tree, listing) };
    },
    moveBase: (tree, moving: Moving<string>) => moveCopy(context, tree, moving),
    adaptIncluded(tree, copies) {
      const names = configNames(system.env);
      for (const path of copies) {
        const file = at(tree.path, path);
        const info = infoOf(file);
        if (names.includes(nameOf(path))) deleteTree(file);
        else if (info?.isFile) makeWritable(file, info);
      }
    },
  };
}

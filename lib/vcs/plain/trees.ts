import { Failure } from "../../errors.ts";
import { copyVersion } from "../../files/copy.ts";
import { deleteIfEmpty, deleteTree } from "../../files/delete.ts";
import { at, nameOf } from "../../files/paths.ts";
import { infoOf, modifiedAt } from "../../files/read.ts";
import { hasContent, type Version, versionAt } from "../../files/version.ts";
import { inTheWayOf } from "../../files/walk.ts";
import { moveTree } from "../../files/write.ts";
import { versionMerger } from "../../merge/versions.ts";
import { delay, together } from "../../process.ts";
import type { BackendContext, Base, Project } from "../backend.ts";
import { MARKER } from "../ownership.ts";
import { ensureUnedited } from "../reconcile.ts";
import { isAsSealed, seal } from "../seal.ts";
import { baseOption, type TreeRequest, type Trees, type Update } from "../trees.ts";
import {
  listFolder,
  type Listing,
  makeWritable,
  type PlainTree,
  remember,
  rememberedBy,
} from "./remembered.ts";
import { statusOfCopy } from "./status.ts";
import { configNames } from "./workspace.ts";

export function open(project: Project, context: BackendContext): Trees {
  const { system } = context;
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

  /** Merges what has changed in the folder since into the tree. */
  async function planMove(
    tree: PlainTree,
    listing: Listing,
    request: TreeRequest,
  ): Promise<Omit<Update, "base">> {
    const to = await remember(context, project, listing);
    const from = rememberedBy(context, tree) ??
      await remember(context, project, { ...listing, key: "nothing", entries: [] });
    if (from.key === to.key) return { conflicts: [] };
    const [olds, news] = [from, to].map((set) =>
      new Map(set.entries().map((entry) => [entry.path, entry]))
    );
    const paths = [...new Set([...olds!.keys(), ...news!.keys()])].sort()
      .filter((path) => olds!.get(path)?.stamp !== news!.get(path)?.stamp);
    const { merge } = versionMerger(context.scratch);
    const [steps, conflicts] = [
      [] as { path: string; before: Version; after: Version }[],
      [] as string[],
    ];
    for (const path of paths) {
      const [base, before, theirs] = await together(
        [from.files, tree.path, to.files].map((root) => versionAt(root, path)),
      );
      const { value, conflict } = await merge(base!, before!, theirs!);
      const after = conflict ? await request.mergeCarried?.(path, before!, theirs!) : value;
      if (!after) conflicts.push(path);
      else if (after.fingerprint !== before!.fingerprint) {
        steps.push({ path, before: before!, after });
      }
    }
    const comes = steps.filter(({ before, after }) =>
      after.kind !== "absent" && !hasContent(before)
    );
    const files = comes.filter(({ after }) => hasContent(after)).map(({ path }) => path);
    conflicts.push(...inTheWayOf(tree.path, files, new Set(steps.map(({ path }) => path))));
    async function carryOut(): Promise<void> {
      const drafts = context.scratch();
      for (const [index, { after }] of steps.entries()) {
        await copyVersion(system, after, at(drafts, String(index)));
      }
      await ensureUnedited(tree.path, steps);
      for (const { before, after } of steps.toReversed()) {
        if (before.kind === "folder") deleteIfEmpty(before.source);
        else if (hasContent(before) && !hasContent(after)) deleteTree(before.source);
      }
      for (const [index, { path, after }] of steps.entries()) {
        if (after.kind !== "absent") moveTree(at(drafts, String(index)), at(tree.path, path));
      }
      // An edit from before must still show, so the time of the first copy stands.
      tree.keepSet(to.key, from.key);
      tree.remember({ remembered: to.key });
    }
    return { conflicts, carryOut };
  }

  return {
    async plan(request) {
      const [listing, base] = await survey(request);
      return {
        base,
        allowsSpares: true,
        async build(tree: PlainTree) {
          const set = await remember(context, project, listing);
          tree.keepSet(set.key);
          Deno.mkdirSync(tree.path);
          if (!await set.copyOut(system, tree.path)) {
            throw new Failure("clean-up took the files that were being copied", "retry");
          }
          Deno.writeTextFileSync(at(tree.path, MARKER), tree.id);
          tree.remember({ remembered: set.key, copiedAt: modifiedAt(at(tree.path, MARKER)) });
        },
        stamp(tree) {
          seal(tree);
          return Promise.resolve("");
        },
        async adopt(tree) {
          const { conflicts, carryOut } = await planMove(tree, listing, request);
          if (conflicts.length === 0) await carryOut?.();
          return conflicts.length === 0;
        },
      };
    },
    async isUntouched(spare) {
      const isSealed = await isAsSealed(system, spare, MARKER);
      if (isSealed !== undefined) return isSealed;
      const { edited, untracked, ignored } = await statusOfCopy(context, spare);
      return edited.length + untracked.length + ignored.length === 0;
    },
    async planUpdate(tree, request) {
      const [listing, base] = await survey(request);
      return { base, ...await planMove(tree, listing, request) };
    },
    // Nothing in the tree could commit a file. But included files keep to the rules of the others.
    ignore(tree, _, copies) {
      const names = configNames(system.env);
      for (const path of copies) {
        const [file, info] = [at(tree.path, path), infoOf(at(tree.path, path))];
        if (names.includes(nameOf(path))) deleteTree(file);
        else if (info?.isFile) makeWritable(file, info);
      }
    },
  };
}

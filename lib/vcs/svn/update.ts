import { Failure } from "../../errors.ts";
import { at, covers } from "../../files/paths.ts";
import { namesIn } from "../../files/read.ts";
import type { Tree } from "../backend.ts";
import { trialCopy } from "../mirror.ts";
import { sourceOf, type TreeRequest, type Update } from "../trees.ts";
import { isChanged, Svn } from "./client.ts";
import { ignorePaths, unhide } from "./ignore.ts";
import { destinationOf, moveTo } from "./server.ts";
import { rootsOf } from "./working_copy.ts";

/** svn has no dry run of an update, so it is tried on a copy. A tree follows its own URL. */
export async function planUpdate(svn: Svn, tree: Tree, request: TreeRequest): Promise<Update> {
  const own = (await svn.info([""]))[0]!;
  const destination = await destinationOf(svn, own, { ...request, baseRef: "fresh" });
  if (!destination.revision) {
    throw new Failure(
      `cannot update: ${await destination.server.trouble()}`,
      "connect to the server, then retry",
    );
  }
  const base = {
    revision: `r${destination.revision}`,
    label: destination.label,
    source: sourceOf(request),
  };
  const statuses = await svn.status();
  const externals = rootsOf(statuses).slice(1);
  const isThere = !destination.url && externals.length === 0 &&
    (await svn.summary())?.replace(/[MSP]/g, "") === destination.revision;
  if (isThere) return { base, conflicts: [] };

  const pathsWith = (word: string) =>
    statuses.filter(({ item }) => item === word).map(({ path }) => path);
  // wthook's own lines in svn:ignore must not clash with the server's.
  async function move(copy: Svn): Promise<void> {
    // An update would bring such a file back.
    await copy.runOn(["delete", "-q"], pathsWith("missing"));
    const hidden = await unhide(copy, tree);
    try {
      // A new file that the server has gained too, as after an apply and a commit, is no obstacle.
      await moveTo(copy, destination, externals, "--force");
    } finally {
      if (copy === svn) await ignorePaths(copy, tree, hidden);
    }
  }
  const trial = svn.at(await trialCopy(svn.context, tree.path, pathsWith("ignored")), true);
  await move(trial);
  const strangers = new Set([...pathsWith("unversioned"), ...pathsWith("ignored")]);
  const conflicts = (await trial.status()).filter((status) =>
    status.conflicted || (covers(strangers, status.path) && isChanged(status))
  ).map(({ path }) => path);
  // The copy has these empty, so it cannot tell what would clash inside.
  conflicts.push(
    ...pathsWith("ignored").filter((path) => namesIn(at(trial.folder, path)).length > 0),
  );
  return { base, conflicts, carryOut: () => move(svn) };
}

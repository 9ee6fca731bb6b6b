import { Failure } from "../../errors.ts";
import { at, covers, outermost } from "../../files/paths.ts";
import { exists, namesIn } from "../../files/read.ts";
import type { Tree } from "../backend.ts";
import { trialCopy } from "../mirror.ts";
import { ensureUnedited, putInto, reconcile } from "../reconcile.ts";
import { sourceOf, type TreeRequest, type Update } from "../trees.ts";
import { exportBase, pathsBelow } from "./base.ts";
import { isChanged, Svn } from "./client.ts";
import { ignorePaths, unhide } from "./ignore.ts";
import { ordinary, propertiesOf, setProperties } from "./properties.ts";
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
  const strangers = new Set([...pathsWith("unversioned"), ...pathsWith("ignored")]);

  // Added anew, these would lose their history.
  const copies = new Set(statuses.filter(({ isCopy }) => isCopy).map(({ path }) => path));

  /** `twins` are the scheduled additions that the server has gained too. */
  async function move(copy: Svn, twins: string[]): Promise<void> {
    // An update would bring such a file back.
    await copy.runOn(["delete", "-q"], pathsWith("missing"));
    // wthook's own lines in svn:ignore must not clash with the server's.
    const hidden = await unhide(copy, tree);
    const reschedule = await setAside(copy, twins, strangers);
    try {
      // With this, a new file is no obstacle to the server's.
      await moveTo(copy, destination, externals, "--force");
    } finally {
      await reschedule();
      if (copy === svn) await ignorePaths(copy, tree, hidden);
    }
  }

  async function attempt(twins: Set<string>) {
    const trial = svn.at(await trialCopy(svn.context, tree.path, pathsWith("ignored")), true);
    await move(trial, [...twins]);
    const results = await trial.status();
    const clashing = results.filter((status) =>
      status.conflicted || (covers(strangers, status.path) && isChanged(status)) ||
      (covers(twins, status.path) &&
        (status.item === "added" ? copies.has(status.path) : isChanged(status)))
    );
    return { trial, roots: rootsOf(results), clashing };
  }

  const first = await attempt(new Set());
  const added = new Set(pathsWith("added"));
  const twins = new Set(
    outermost(first.clashing.map(({ path }) => path).filter((path) => added.has(path))),
  );
  const { trial, roots, clashing } = twins.size > 0 ? await attempt(twins) : first;
  const movedAway = statuses.filter(({ path }) => !covers(twins, path)).map((
    { movedFrom },
  ) => movedFrom);
  const { deleted = [], edited = [], stuck = [] } = Object.groupBy(
    clashing,
    ({ path, item, propertiesClash, propertiesChanged }) =>
      item === "missing" && !exists(at(tree.path, path)) && !movedAway.includes(path)
        ? "deleted"
        : ["modified", "conflicted"].includes(item) && !propertiesClash &&
            !(propertiesChanged && covers(twins, path))
        ? "edited"
        : "stuck",
  );
  const { files, conflicts } = await reconcile(
    svn.context,
    request,
    edited.map(({ path }) => path),
    {
      ours: tree.path,
      theirs: (await exportBase(trial, roots, edited)).folder,
    },
  );
  conflicts.push(
    ...stuck.map(({ path }) => path),
    // The copy has these empty, so it cannot tell what would clash inside.
    ...pathsWith("ignored").filter((path) => namesIn(at(trial.folder, path)).length > 0),
  );
  return {
    base,
    conflicts,
    async carryOut() {
      await ensureUnedited(tree.path, files);
      await move(svn, [...twins]);
      putInto(tree.path, files);
      const settled = [...deleted, ...edited].filter(({ conflicted }) => conflicted);
      await svn.runOn(["resolve", "-q", "--accept", "working"], settled.map(({ path }) => path));
    },
  };
}

/** Makes added paths unversioned. Returns what schedules them again, as far as an update has not. */
async function setAside(svn: Svn, tops: string[], strangers: Set<string>) {
  const paths = tops.flatMap((top) => pathsBelow(svn.folder, top, strangers));
  const own = ordinary(await propertiesOf(svn, paths));
  await svn.runOn(["delete", "-q", "--keep-local"], tops);
  return async () => {
    await svn.runOn(
      ["add", "-q", "--force", "--no-ignore", "--no-auto-props", "--depth", "empty"],
      paths,
    );
    const now = ordinary(await propertiesOf(svn, paths));
    await setProperties(
      svn,
      [...own].map(([path, properties]) => {
        const before = now.get(path) ?? {};
        return { path, before, after: { ...before, ...properties } };
      }),
    );
  };
}

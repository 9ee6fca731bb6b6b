import { Failure } from "../../errors.ts";
import { ancestorsOf, at, covers } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { lines } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import type { CheckoutStatus, Delivery } from "../delivery.ts";
import type { Project } from "../tree.ts";
import { exportBase } from "./base.ts";
import { branchesOf, changesIn } from "./changes.ts";
import { isChanged, isUnversioned, type Item, Svn } from "./client.ts";
import { recordConflicts } from "./conflicts.ts";
import { ownPropertiesOf } from "./ignore.ts";
import { mergeRulesOf, ordinary, propertiesOf } from "./properties.ts";
import { scheduleAhead, scheduleRest, unschedule } from "./schedule.ts";
import { rootsOf } from "./working_copy.ts";

export function open(project: Project, context: BackendContext): Delivery {
  const svn = new Svn(context, project.checkout);
  return {
    changes: (tree, status, except) =>
      changesIn(
        svn.at(tree.path),
        (status.details as Item[]).filter(({ path }) => !except.has(path)),
      ),
    properties: async (paths, tree) =>
      ordinary(
        await (tree ? ownPropertiesOf(svn.at(tree.path), tree, paths) : propertiesOf(svn, paths)),
      ),
    cannotSchedule: (paths) => svn.garbled(paths),
    repositoryIds: async (folder) =>
      lines(await svn.at(folder).run(["info", "--show-item", "repos-uuid", "."])),
    pending: async () => await changesIn(svn, await svn.status()),
    status: (paths) => statusOf(svn, paths),
    async committed(paths) {
      const statuses = await svn.status();
      const wanted = new Set(paths.flatMap((path) => [...ancestorsOf(path), path]));
      const changed = statuses.filter((status) => isChanged(status) && wanted.has(status.path));
      return await exportBase(svn, rootsOf(statuses), changed);
    },

    async mergeRules(paths) {
      const found = await propertiesOf(svn, paths);
      return new Map(paths.map((path) => [path, mergeRulesOf(found.get(path))]));
    },
    position: async () => (await svn.summary())?.replace("M", "") ?? "",
    beforeWriting: (schedule) => scheduleAhead(svn, schedule),
    afterWriting: (schedule) => scheduleRest(svn, schedule),
    undo: (schedule) => unschedule(svn, schedule),
    recordConflicts: (files) => recordConflicts(svn, files),
    forgetConflicts: async (paths) =>
      void await svn.runOn(["resolve", "-q", "--accept", "working"], paths),
  };
}

async function statusOf(svn: Svn, paths: string[]): Promise<CheckoutStatus> {
  const statuses = await svn.status();
  const where = (test: (status: Item) => boolean) =>
    new Set(statuses.filter(test).map(({ path }) => path));
  const changed = where(isChanged);
  const conflicted = where(({ conflicted }) => conflicted);
  // svn lists only the top of a folder that was deleted or moved.
  const whole = where((status) => isChanged(status) && status.item !== "normal");
  const notVersioned = where((status) => isUnversioned(status) || status.item === "deleted");
  const missing = where(({ item }) => item === "missing");
  const isVersioned = (path: string) =>
    !covers(notVersioned, path) && (missing.has(path) || exists(at(svn.folder, path)));
  return {
    versioned: new Set(paths.filter(isVersioned)),
    pending: new Set(paths.filter((path) => changed.has(path) || covers(whole, path))),
    unresolved: paths.filter((path) => covers(conflicted, path)),
    restaged: [],
    branches: await branchesOf(svn, statuses),
    obstacle: statuses.some(({ busy }) => busy)
      ? new Failure(`another svn is at work in ${svn.folder}`, "wait for it, or run `svn cleanup`")
      : undefined,
  };
}

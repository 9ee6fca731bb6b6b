import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { ancestorsOf, at, covers } from "../../files/paths.ts";
import { infoOf } from "../../files/read.ts";
import { draftOf } from "../../files/write.ts";
import { asBytes } from "../../text.ts";
import type { Properties, Scheduler, Workshop } from "../backend.ts";
import { scheduledPaths, unresolvedFailure } from "../schedule.ts";
import { destination, isChanged, type Svn, target } from "./client.ts";
import { revert } from "./local_copy.ts";
import { changesIn, propertiesOf } from "./transfer.ts";
import { outermost } from "./working_copy.ts";

export function schedulerOf(svn: Svn, workshop: Workshop): Scheduler {
  async function setProperties(path: string, from: Properties, to: Properties): Promise<void> {
    for (const name of Object.keys({ ...from, ...to }).filter((name) => from[name] !== to[name])) {
      const value = to[name];
      if (value === undefined) {
        await svn.run(["propdel", "-q", "--", name, target(path)]);
        continue;
      }
      const file = join(workshop.scratch(), "value");
      Deno.writeFileSync(file, asBytes(value));
      const encoding = name.startsWith("svn:") ? ["--encoding", "UTF-8"] : [];
      await svn.run([
        "propset",
        "-q",
        "--force",
        ...encoding,
        "-F",
        file,
        "--",
        name,
        target(path),
      ]);
    }
  }

  return {
    reachesParts: true,
    committed: async () => (await changesIn(svn, workshop)).bases[0]!,
    position: async () => (await svn.summary())?.replace("M", "") ?? "",
    async pending(paths) {
      const statuses = await svn.status([""], ["-q"]);
      if (statuses.some(({ busy }) => busy)) {
        throw new Failure(
          `another svn is at work in ${svn.folder}`,
          "wait for it, or run `svn cleanup`",
        );
      }
      const conflicted = new Set(
        statuses.filter(({ conflicted }) => conflicted).map(({ path }) => path),
      );
      const blocked = paths.find((path) => covers(conflicted, path));
      if (blocked) throw unresolvedFailure(blocked);
      const changed = statuses.filter(isChanged);
      // svn lists only the top of a folder that was deleted or moved.
      const whole = new Set(
        changed.filter(({ item }) => item !== "normal").map(({ path }) => path),
      );
      return [...changed.map(({ path }) => path), ...paths.filter((path) => covers(whole, path))];
    },
    async beforeWriting({ removed, renames }) {
      // svn cannot record a move after the fact.
      for (const { from, to } of renames) {
        await svn.run(["move", "-q", "--parents", target(from), destination(to)]);
      }
      await svn.runOn(["delete", "-q", "--keep-local"], outermost(removed));
    },
    async afterWriting({ added, removed, properties }) {
      const replaced = new Set(removed);
      await undelete(svn, added.filter((path) => !covers(replaced, path)));
      await svn.runOn(
        ["add", "-q", "--force", "--parents", "--no-ignore", "--depth", "empty"],
        added,
      );
      for (const { path, before, after } of properties) await setProperties(path, before, after);
    },
    async undo(schedule) {
      const touched = new Set(scheduledPaths(schedule));
      const statuses = await svn.status([""], ["-q"]);
      // An svn that was killed along with wthook leaves its lock behind.
      if (statuses.some(({ busy }) => busy)) await svn.run(["cleanup"]);
      await revert(svn, statuses.filter((status) => isChanged(status) && touched.has(status.path)));
      const now = await propertiesOf(svn, schedule.properties.map(({ path }) => path));
      const added = new Set([...schedule.added, ...schedule.renames.map(({ to }) => to)]);
      for (const { path, before } of schedule.properties) {
        if (!added.has(path)) await setProperties(path, now.get(path) ?? {}, before);
      }
    },
  };
}

/** Takes back the pending deletion of paths that are on disk again: `add` would cut their history. */
async function undelete(svn: Svn, paths: string[]): Promise<void> {
  const wanted = new Set(paths.flatMap((path) => [...ancestorsOf(path), path]));
  // svn shows what is in a deleted folder only once the folder is back.
  while (wanted.size > 0) {
    const deleted = (await svn.status([""], ["-q"]))
      .filter(({ path, item }) => item === "deleted" && wanted.delete(path));
    if (deleted.length === 0) return;
    for (const { path } of deleted) await undeleteOne(svn, path);
  }
}

async function undeleteOne(svn: Svn, path: string): Promise<void> {
  const file = at(svn.folder, path);
  const [present, [versioned]] = [infoOf(file)!, await svn.info([target(path)])];
  if (present.isDirectory !== versioned!.isFolder) return;
  if (present.isDirectory) return void await svn.runOn(["revert", "-q"], [path]);
  Deno.renameSync(file, draftOf(file));
  await svn.runOn(["revert", "-q"], [path]);
  if (infoOf(file)?.isSymlink !== present.isSymlink) await svn.runOn(["delete", "-q"], [path]);
  deleteTree(file);
  Deno.renameSync(draftOf(file), file);
}

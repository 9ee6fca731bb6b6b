import { ensureDirSync } from "@std/fs/ensure-dir";
import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { at, covers, parentOf } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import { walk } from "../../files/walk.ts";
import { batches, required } from "../../process.ts";
import { asBytes, asByteString, encode } from "../../text.ts";
import type { Changes, Properties, Rename, Scheduler, Workshop } from "../backend.ts";
import { scheduledPaths, unresolvedFailure } from "../schedule.ts";
import {
  destination,
  elements,
  isChanged,
  isUnversioned,
  pathIn,
  rootOf,
  type Status,
  Svn,
  target,
} from "./client.ts";
import { revert } from "./local_copy.ts";
import { fullStatus } from "./survey.ts";
import { copyMetadata, outermost, rootsOf } from "./working_copy.ts";

/** What was committed from a working copy is on the server, so its work is what is pending. */
export async function changesIn(svn: Svn, workshop: Workshop): Promise<Changes> {
  const statuses = await fullStatus(svn);
  const changed = statuses.filter(isChanged);
  const unversioned = new Set(statuses.filter(isUnversioned).map(({ path }) => path));

  // Reverting a copy of the metadata writes the base versions, keywords and all, with no server.
  const base = workshop.scratch();
  if (changed.length > 0) {
    await copyMetadata(
      svn.system,
      svn.folder,
      base,
      rootsOf(statuses),
      await pristinesOf(svn, changed),
    );
  }
  const whole = outermost(changed.filter(({ item }) => item !== "normal").map(({ path }) => path));
  const wholeSet = new Set(whole);
  for (const { path } of changed) {
    if (!covers(wholeSet, parentOf(path))) ensureDirSync(at(base, parentOf(path)));
  }
  await revert(new Svn(svn.system, base, true), changed);

  const below = (root: string, top: string) => {
    const found = [top];
    if (!isFolder(at(root, top))) return found;
    walk(
      root,
      top,
      ({ path, name }) =>
        name !== ".svn" && !(root === svn.folder && unversioned.has(path)) && found.push(path) > 0,
    );
    return found;
  };
  const paths = changed.map(({ path }) => path)
    .concat(whole.flatMap((top) => [...below(base, top), ...below(svn.folder, top)]));
  const renames = changed.flatMap(({ path, movedFrom }): Rename[] =>
    movedFrom
      ? below(base, movedFrom).map((from) => ({ from, to: path + from.slice(movedFrom.length) }))
      : []
  );
  const deleted = paths.filter((path) => !exists(at(svn.folder, path)));
  return { paths, deleted, renames, bases: [base] };
}

/** The pristines that reverting these takes. Undefined where svn would not name them all. */
async function pristinesOf(svn: Svn, changed: Status[]): Promise<string[] | undefined> {
  const isPlain = ({ item, conflicted }: Status) =>
    !conflicted && ["modified", "normal", "added", "deleted", "missing"].includes(item);
  if (!changed.every(isPlain)) return undefined;
  const paths = changed.filter(({ path, item }) =>
    item !== "added" && (item !== "normal" || !isFolder(at(svn.folder, path)))
  ).map(({ path }) => path);
  const checksums: string[] = [];
  for (const batch of batches(outermost(paths).map(target))) {
    for (const { checksum } of await svn.info(["-R", ...batch])) {
      if (checksum) checksums.push(checksum);
    }
  }
  return checksums;
}

export async function propertiesOf(svn: Svn, paths: string[]): Promise<Map<string, Properties>> {
  const found = new Map<string, Properties>();
  for (const batch of batches(paths.filter((path) => exists(at(svn.folder, path))).map(target))) {
    // svn warns of an unversioned path, goes on, and then exits with 1.
    const outcome = await svn.try(["proplist", "-v", "--xml", ...batch]);
    const onlyUnversioned = /E200009/.test(outcome.stderr);
    const xml = onlyUnversioned ? outcome.stdout : required("svn proplist", outcome);
    for (const [item] of xml.matchAll(/<target\b.*?<\/target>/gs)) {
      const element = rootOf(item);
      const entries = elements(element, "property").map(({ attributes, text }) => [
        attributes.name!,
        attributes.encoding === "base64" ? atob(text) : asByteString(encode(text)),
      ]);
      // svn derives this one from the file's kind.
      found.set(
        pathIn(element),
        Object.fromEntries(entries.filter(([name]) => name !== "svn:special")),
      );
    }
  }
  return found;
}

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
      return statuses.filter(isChanged).map(({ path }) => path);
    },
    async beforeWriting({ removed, renames }) {
      // svn cannot record a move after the fact.
      for (const { from, to } of renames) {
        await svn.run(["move", "-q", "--parents", target(from), destination(to)]);
      }
      await svn.runOn(["delete", "-q", "--keep-local"], outermost(removed));
    },
    async afterWriting({ added, properties }) {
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

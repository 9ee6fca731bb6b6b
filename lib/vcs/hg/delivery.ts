import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, infoOf } from "../../files/read.ts";
import type { MergeRules } from "../../merge/lines.ts";
import { withSlashes } from "../../platform_paths.ts";
import { lines } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { type Delivery, scheduledPaths } from "../delivery.ts";
import type { Project } from "../tree.ts";
import { branchesOf, changesIn, exported } from "./changes.ts";
import { exactly, Hg, standInOf } from "./client.ts";
import { garbledAmong } from "./code_page.ts";
import { basesOf } from "./commits.ts";
import { forgetConflicts, recordConflicts } from "./conflicts.ts";

// By default hg waits ten minutes for a lock.
const PATIENCE = ["ui.timeout=5"];

export function open(project: Project, context: BackendContext): Delivery {
  const user = new Hg(context, project.checkout);
  const isFile = (path: string) => infoOf(at(user.folder, path))?.isDirectory === false;
  const runOn = (args: string[], paths: string[]) =>
    paths.length > 0 && user.run([...args, "-q", "--", ...exactly(paths)], PATIENCE);
  return {
    async changes(tree, _, except) {
      const clone = user.at(tree.path);
      return await changesIn(clone, await basesOf(clone, user, tree), except);
    },
    pending: () => changesIn(user, ["."]),
    repositoryIds: (folder) => user.at(folder).log("roots(all())"),
    async status(paths) {
      const wanted = new Set(paths);
      const among = (found: string[]) => found.filter((path) => wanted.has(path));
      return {
        versioned: new Set(among(await user.files())),
        pending: new Set(among((await user.status("-mard")).map(({ path }) => path))),
        unresolved: among(await user.unresolved()),
        restaged: [],
        branches: await branchesOf(user),
        obstacle: exists(at(user.folder, ".hg/updatestate"))
          ? new Failure(
            `an update is unfinished in ${user.folder}`,
            "wait for it, or run `hg update`",
          )
          : undefined,
      };
    },
    committed: (paths) => exported(user, ".", paths),
    async commandForCommits({ path }) {
      const [node] = await user.at(path).log(".", "{node|short}");
      return ["hg", "pull", "--rev", node!, path];
    },
    mergeRules: (paths) => mergeRulesOf(user, paths),
    position: async () => (await user.log("parents()")).join(),
    async afterWriting({ added, removed, renames, copies }, source) {
      const isLarge = (path: string) => source !== undefined && exists(at(source, standInOf(path)));
      for (const [command, list] of [["copy", copies], ["rename", renames]] as const) {
        for (const { from, to } of list) {
          await user.run([command, "-q", "--after", "--", `./${from}`, `./${to}`], PATIENCE);
        }
      }
      const versioned = new Set(await user.files());
      await runOn(
        ["forget"],
        removed.filter((path) => versioned.has(path) && !(isFile(path) && added.includes(path))),
      );
      const fresh = added.filter((path) => isFile(path) && !versioned.has(path));
      await runOn(["add"], fresh.filter((path) => !isLarge(path)));
      await runOn(["add", "--large"], fresh.filter(isLarge));
    },
    recordConflicts: (files) => recordConflicts(user, files.map(({ path }) => path)),
    forgetConflicts: (paths) => forgetConflicts(user, paths),
    cannotSchedule: (paths) => garbledAmong(user, paths),

    async undo(schedule) {
      const touched = new Set(scheduledPaths(schedule));
      const changed = (await user.status("-ar")).map(({ path }) => path);
      await runOn(["revert", "--no-backup"], changed.filter((path) => touched.has(path)));
    },
  };
}

const STOCK_KEYWORDS = "Author Date Header Id RCSFile RCSfile Revision Source".split(" ");
const SVN_KEYWORDS = "Date Id Revision LastChangedBy LastChangedDate LastChangedRevision".split(
  " ",
);

/** What the eol and keyword extensions rewrite, where they are on. */
async function mergeRulesOf(user: Hg, paths: string[]): Promise<Map<string, MergeRules>> {
  const settings = await user.runIfAny([
    "config",
    "extensions",
    "keywordmaps",
    "keywordset",
    "merge-patterns",
  ]);
  const isOn = (name: string) =>
    new RegExp(`^extensions\\.(hgext\\.)?${name}=(?!!)`, "m").test(settings);
  const mapped = settings.match(/(?<=^keywordmaps\.)[^=]+/gm) ??
    (/^keywordset\.svn=(true|yes|on|1)$/im.test(settings) ? SVN_KEYWORDS : STOCK_KEYWORDS);
  const expanded = new Set(
    isOn("keyword") ? lines(await user.run(["kwfiles"])).map((path) => withSlashes(path)) : [],
  );
  const lineEndings = isOn("eol") && exists(at(user.folder, ".hgeol"));
  const tools = /^merge-patterns\./m.test(settings) ? await mergeToolsOf(user, paths) : undefined;
  return new Map(
    paths.map((
      path,
    ) => [path, {
      keywords: expanded.has(path) ? mapped : [],
      lineEndings,
      method: methodOf(tools?.get(path)),
    }]),
  );
}

/** The tool that `[merge-patterns]` gives each file, or else hg's plain merge. */
async function mergeToolsOf(user: Hg, paths: string[]): Promise<Map<string, string>> {
  const output = await user.run(["debugpickmergetool", "--", ...exactly(paths)], [
    "ui.merge=:merge",
  ]);
  return new Map(
    Array.from(
      output.matchAll(/^(.*) = (.*?)\r?$/gm),
      ([, path, tool]) => [withSlashes(path!), tool!],
    ),
  );
}

function methodOf(tool = ":merge"): MergeRules["method"] {
  if (/^(internal)?:merge(3|diff)?$/.test(tool)) return undefined;
  return /^(internal)?:union$/.test(tool) ? "union" : "never";
}

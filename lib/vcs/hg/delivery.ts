import * as v from "valibot";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, infoOf } from "../../files/read.ts";
import type { Conversion } from "../../merge/lines.ts";
import { withSlashes } from "../../platform.ts";
import { lines } from "../../text.ts";
import type { BackendContext, Project } from "../backend.ts";
import { type Delivery, localHistory, MOST_COMMITS, scheduledPaths } from "../delivery.ts";
import { branchesOf, changesIn, exported } from "./changes.ts";
import { anyOf, exactly, Hg, standInOf, withoutStandIn } from "./client.ts";
import { basesOf } from "./commits.ts";

// By default hg waits ten minutes for a lock.
const PATIENCE = ["ui.timeout=5"];

const Log = v.array(v.object({ node: v.string(), files: v.array(v.string()) }));

// hg's own commands record a conflict only when they merge two changesets, so there is no
// `recordConflicts`.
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
    historySince: ({ base }, paths) =>
      localHistory(async () => {
        const range = `reverse(last(::. - ::${anyOf([base!.revision])}, ${MOST_COMMITS}))`;
        const log = await user.run(["log", `--rev=${range}`, "--template=json(node, files)"]);
        return v.parse(Log, JSON.parse(log))
          .map(({ node, files }) => ({ commit: node, paths: files.map(withoutStandIn) }));
      }, (node) => exported(user, node, paths)),
    conversions: (paths) => conversionsOf(user, paths),
    position: async () => (await user.log("parents()")).join(),
    async afterWriting({ added, removed, renames, copies }, source) {
      const isLarge = (path: string) => source !== undefined && exists(at(source, standInOf(path)));
      for (const [command, list] of [["copy", copies], ["rename", renames]] as const) {
        for (const { from, to } of list) {
          await user.run([command, "-q", "--after", "--", `./${from}`, `./${to}`], PATIENCE);
        }
      }
      const versioned = new Set(await user.files());
      await runOn(["forget"], removed.filter((path) => versioned.has(path) && !isFile(path)));
      const fresh = added.filter((path) => isFile(path) && !versioned.has(path));
      await runOn(["add"], fresh.filter((path) => !isLarge(path)));
      await runOn(["add", "--large"], fresh.filter(isLarge));
    },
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
async function conversionsOf(user: Hg, paths: string[]): Promise<Map<string, Conversion>> {
  const settings = await user.runIfAny(["config", "extensions", "keywordmaps", "keywordset"]);
  const isOn = (name: string) =>
    new RegExp(`^extensions\\.(hgext\\.)?${name}=(?!!)`, "m").test(settings);
  const mapped = settings.match(/(?<=^keywordmaps\.)[^=]+/gm) ??
    (/^keywordset\.svn=(true|yes|on|1)$/im.test(settings) ? SVN_KEYWORDS : STOCK_KEYWORDS);
  const expanded = new Set(
    isOn("keyword") ? lines(await user.run(["kwfiles"])).map((path) => withSlashes(path)) : [],
  );
  const lineEndings = isOn("eol") && exists(at(user.folder, ".hgeol"));
  return new Map(
    paths.map((path) => [path, { keywords: expanded.has(path) ? mapped : [], lineEndings }]),
  );
}

import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import type { MergeRules } from "../../merge/lines.ts";
import { together } from "../../process.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { type CheckoutStatus, type Delivery, noChanges, scheduledPaths } from "../delivery.ts";
import type { Project } from "../tree.ts";
import { changesIn, exported } from "./changes.ts";
import { type Config, Git, GitProject, isTrue, nulTerminated } from "./client.ts";
import { basesOf, currentBranch } from "./commits.ts";
import { gitDirOf } from "./layout.ts";
import { UNMERGED } from "./status.ts";

export function open(project: Project, context: BackendContext): Delivery {
  const git = new GitProject(project, context);
  const { checkout } = git;
  const updateIndex = (flags: string[], entries: string[]) =>
    entries.length > 0 &&
    checkout.run(["update-index", ...flags], { input: nulTerminated(entries) });
  async function unstage(paths: string[]): Promise<void> {
    // With no paths, git would reset the whole index.
    if (paths.length === 0) return;
    const reset = ["reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"];
    await checkout.run(["--literal-pathspecs", ...reset], { input: nulTerminated(paths) });
  }
  return {
    changes: async (tree, _, except) =>
      changesIn(git, git.in(tree), await basesOf(git, tree), except),
    // A bare repository has nothing pending.
    pending: async () =>
      await checkout.answer(["rev-parse", "--is-inside-work-tree"]) === "true"
        ? await changesIn(git, checkout, ["HEAD"])
        : noChanges(),
    async repositoryIds(folder) {
      const there = checkout.at(folder);
      // A shallow clone lacks the first commits.
      const answers = await together([
        there.answer(["rev-list", "--max-parents=0", "HEAD", "--"]),
        there.answer(["config", "remote.origin.url"]),
      ]);
      return answers.flatMap((answer) => lines(answer ?? ""));
    },
    status: (paths) => statusOf(checkout, paths),
    committed: (paths) => exported(checkout, "HEAD", paths),
    async commandForCommits(tree) {
      const inTree = git.in(tree);
      const bases = (await basesOf(git, tree)).map((base) => `^${base.slice(0, 12)}`);
      const tip = await currentBranch(inTree) ?? await inTree.commit("HEAD");
      return ["git", "cherry-pick", "--no-merges", tip!, ...bases];
    },
    mergeRules: (paths) => mergeRulesOf(checkout, paths),
    position: async () => await checkout.commit("HEAD") ?? "",
    async afterWriting({ added, removed, renames }) {
      const gone = [...removed, ...renames.map(({ from }) => from)];
      await updateIndex(["--force-remove", "-z", "--stdin"], gone);
      const files = added.filter((path) => !isFolder(at(checkout.folder, path)));
      const come = [...files, ...renames.map(({ to }) => to)];
      await updateIndex(["--add", "--replace", "-z", "--stdin"], come);
    },
    undo: (schedule) => unstage(scheduledPaths(schedule)),
    forgetConflicts: unstage,

    async recordConflicts(files) {
      const entries: string[] = [];
      for (const { path, base, ours, work } of files) {
        const stages: string[] = [];
        for (const [index, { kind, source, executable }] of [base, ours, work].entries()) {
          if (kind !== "file") continue;
          const object = await checkout.run(["hash-object", "-w", `--path=${path}`, "--", source]);
          stages.push(`${executable ? 100755 : 100644} ${object.trim()} ${index + 1}\t${path}`);
        }
        // Mode 0 takes the path's present entry out.
        entries.push(stages[0]!.replace(/^\d+ (\w+) \d/, "0 $1 0"), ...stages);
      }
      await updateIndex(["-z", "--index-info"], entries);
    },
  };
}

async function statusOf(checkout: Git, paths: string[]): Promise<CheckoutStatus> {
  const { folder } = checkout;
  if (await checkout.answer(["rev-parse", "--is-inside-work-tree"]) !== "true") {
    throw new Failure(`${folder} has no working files`, "run this inside a checkout");
  }
  const [changed, files] = (await together([
    checkout.run(["--no-optional-locks", "status", "--porcelain", "-z", "-uno", "--no-renames"]),
    checkout.run(["ls-files", "-z"]),
  ])).map(nulSeparated);
  const wanted = new Set(paths);
  const pathsLike = (pattern: RegExp) =>
    changed!.filter((line) => pattern.test(line)).map((line) => line.slice(3))
      .filter((path) => wanted.has(path));
  const lock = join(gitDirOf(folder) ?? folder, "index.lock");
  return {
    versioned: new Set(files!.filter((path) => wanted.has(path))),
    pending: new Set(pathsLike(/^/)),
    unresolved: pathsLike(UNMERGED),
    restaged: pathsLike(/^[A-Z]M/),
    branches: new Map(),
    obstacle: exists(lock)
      ? new Failure(`another git is at work in ${folder}`, `wait for it, or delete ${lock}`)
      : undefined,
  };
}

async function mergeRulesOf(checkout: Git, paths: string[]): Promise<Map<string, MergeRules>> {
  const input = nulTerminated(paths);
  const [config, output] = await together([
    checkout.config(),
    checkout.run(["check-attr", "-z", "--stdin", "text", "eol", "ident", "merge"], { input }),
  ]);
  const autocrlf = config.get("core.autocrlf");
  // Three fields for each attribute: the path, its name and its value.
  const values = output.split("\0").filter((_, index) => index % 3 === 2);
  return new Map(paths.map((path, index) => {
    const [text, eol, ident, merge] = values.slice(index * 4, index * 4 + 4);
    const isAsked = text !== "unspecified" || eol !== "unspecified" || autocrlf === "input" ||
      isTrue(autocrlf);
    return [path, {
      keywords: ident === "set" ? ["Id"] : [],
      lineEndings: isAsked && text !== "unset",
      method: methodOf(merge === "unspecified" ? config.get("merge.default") : merge, config),
    }];
  }));
}

/** A driver is the project's program, so wthook does not run it. One that is not defined means nothing to git. */
function methodOf(driver: string | undefined, config: Config): MergeRules["method"] {
  if (config.has(`merge.${driver}.driver`) || driver === "unset" || driver === "binary") {
    return "never";
  }
  return driver === "union" ? "union" : undefined;
}

import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import type { Conversion } from "../../merge/lines.ts";
import { together } from "../../process.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { BackendContext, Project } from "../backend.ts";
import {
  type CheckoutStatus,
  type Delivery,
  localHistory,
  MOST_COMMITS,
  noChanges,
  scheduledPaths,
} from "../delivery.ts";
import { changesIn, exported } from "./changes.ts";
import { Git, GitProject, isTrue, nulTerminated } from "./client.ts";
import { basesOf } from "./commits.ts";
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
    historySince: ({ base }, paths) =>
      localHistory(
        () => commitsSince(checkout, base!.revision),
        (commit) => exported(checkout, commit, paths),
      ),
    conversions: (paths) => conversionsOf(checkout, paths),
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

async function commitsSince(checkout: Git, revision: string) {
  const flags = ["-z", "--name-only", "--no-renames", "--no-show-signature", "--ignore-missing"];
  const range = [`--max-count=${MOST_COMMITS}`, "HEAD", `^${revision}`, "--"];
  // No path begins with a slash.
  const log = await checkout.run(["log", ...flags, "--format=%x00/%H", ...range]);
  return log.split("\0/").slice(1).map((entry) => {
    const [commit = "", ...paths] = nulSeparated(entry.replace("\0\n", "\0"));
    return { commit, paths };
  });
}

async function conversionsOf(checkout: Git, paths: string[]): Promise<Map<string, Conversion>> {
  const input = nulTerminated(paths);
  const [config, output] = await together([
    checkout.config(),
    checkout.run(["check-attr", "-z", "--stdin", "text", "eol", "ident"], { input }),
  ]);
  const autocrlf = config.get("core.autocrlf");
  // Three fields for each attribute: the path, its name and its value.
  const values = output.split("\0").filter((_, index) => index % 3 === 2);
  return new Map(paths.map((path, index) => {
    const [text, eol, ident] = values.slice(index * 3, index * 3 + 3);
    const isAsked = text !== "unspecified" || eol !== "unspecified" || autocrlf === "input" ||
      isTrue(autocrlf);
    return [path, {
      keywords: ident === "set" ? ["Id"] : [],
      lineEndings: isAsked && text !== "unset",
    }];
  }));
}

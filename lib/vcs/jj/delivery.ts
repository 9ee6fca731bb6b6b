import { Failure } from "../../errors.ts";
import { at, foldersOf } from "../../files/paths.ts";
import { infoOf, isFolder } from "../../files/read.ts";
import { together } from "../../process.ts";
import type { BackendContext } from "../backend.ts";
import { type Changes, type Delivery, noChanges } from "../delivery.ts";
import type { Project } from "../tree.ts";
import { Jj } from "./client.ts";
import { basesRevset, commitsRevset, ownRevset } from "./commits.ts";
import { exported } from "./export.ts";
import { sparseTest } from "./stale.ts";

export function open(project: Project, context: BackendContext): Delivery {
  const user = new Jj(context, project.checkout);
  async function snapshot(): Promise<void> {
    if (!await user.snapshot()) throw user.staleFailure();
  }
  return {
    async changes(tree, { edited }, except) {
      const inTree = user.in(tree);
      return await changesIn(
        inTree,
        await inTree.log(basesRevset(await ownRevset(user, tree))),
        except,
        edited,
      );
    },
    async pending() {
      await snapshot();
      return await changesIn(user, await user.log("@-"));
    },
    repositoryIds: (folder) => new Jj(context, folder).log("roots(root()..@)"),
    async status(paths) {
      await snapshot();
      const [files, changes, conflicted] = await together([
        user.files("@"),
        user.pending(),
        user.conflicted("@"),
      ]);
      const wanted = new Set(paths);
      const folders = foldersOf(paths);
      const isPresent = await sparseTest(user);
      const away = paths.find((path) => path && !folders.has(path) && !isPresent(path));
      const among = (found: string[]) => found.filter((path) => wanted.has(path));
      return {
        versioned: new Set(among(files)),
        pending: new Set(among(changes.flatMap(({ from, path }) => [from, path]))),
        unresolved: among(conflicted),
        restaged: [],
        branches: new Map(),
        obstacle: away === undefined ? undefined : new Failure(
          `${away} is outside the sparse patterns of ${user.folder}`,
          "add it with `jj sparse set --add`, then retry",
        ),
      };
    },
    committed: (paths) => exported(user, "latest(@-)", paths),
    async commandForCommits(tree) {
      const commits = await user.in(tree).log(
        commitsRevset(await ownRevset(user, tree)),
        "commit_id.short()",
      );
      return commits.length > 0
        ? ["jj", "duplicate", ...commits, "--insert-before", "@"]
        : undefined;
    },
    async mergeRules(paths) {
      const lineEndings =
        (await user.read(["config", "get", "working-copy.eol-conversion"])).trim() !== "none";
      return new Map(paths.map((path) => [path, { keywords: [], lineEndings }]));
    },
    position: async () => (await user.log("@-")).join(),
    afterWriting: ({ added, renames }) =>
      user.track(
        [...added, ...renames.map(({ to }) => to)].filter((path) =>
          !isFolder(at(user.folder, path))
        ),
      ),
    // The next snapshot sees the files as they are put back.
    undo: () => Promise.resolve(),
  };
}

async function changesIn(
  jj: Jj,
  bases: string[],
  except = new Set<string>(),
  edited: string[] = [],
): Promise<Changes> {
  // In a stale tree, jj has not seen all of those.
  const changes = { ...noChanges(), paths: [...edited] };
  for (
    const { status, from, path } of (await together(bases.map((base) => jj.diff(base)))).flat()
  ) {
    changes.paths.push(path);
    if (status === "renamed") changes.paths.push(from);
    if (status === "renamed") changes.renames.push({ from, to: path });
    if (status === "renamed" || status === "removed") changes.deleted.push(from);
  }
  changes.paths = changes.paths.filter((path) => !except.has(path));
  changes.bases = await together(bases.map((base) => exported(jj, base, changes.paths)));
  if (bases.length > 1) {
    changes.ancestor = await exported(
      jj,
      `latest(fork_point(${bases.join(" | ")}))`,
      changes.paths,
    );
  }
  const deleted = changes.deleted.filter((path) => !infoOf(at(jj.folder, path))?.isFile);
  return { ...changes, deleted, maybeRenamed: deleted };
}

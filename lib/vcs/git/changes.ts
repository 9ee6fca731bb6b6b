import { join, SEPARATOR } from "@std/path";
import { at, isMisread } from "../../files/paths.ts";
import { infoOf, isExecutable } from "../../files/read.ts";
import { nulSeparated } from "../../text.ts";
import { type Changes, noChanges, type Snapshot } from "../delivery.ts";
import { Git, GitProject, isTrue, nulTerminated } from "./client.ts";
import { FULL_SIGHT, unmasked } from "./status.ts";

/** How the files that `git` is aimed at differ from the bases. */
export async function changesIn(
  project: GitProject,
  git: Git,
  bases: string[],
  except = new Set<string>(),
): Promise<Changes> {
  const { view } = await unmasked(git);
  // Any git branch may be a topic, so none counts as a lasting line of history.
  const changes = noChanges();
  for (const base of bases) {
    const diff = ["diff-index", "-z", "--name-status", "-M", "--ignore-submodules=dirty"];
    const found = namedChanges(await view.run([...diff, base, "--"], FULL_SIGHT));
    changes.paths = changes.paths.concat(found.paths);
    changes.deleted = changes.deleted.concat(found.deleted);
    changes.renames = changes.renames.concat(found.renames);
  }
  changes.paths = changes.paths.filter((path) => !except.has(path));
  for (const base of bases) changes.bases.push(await exported(view, base, changes.paths));
  const ancestor = bases.length > 1 && await view.answer(["merge-base", "--octopus", ...bases]);
  if (ancestor) changes.ancestor = await exported(view, ancestor, changes.paths);
  if (isTrue((await project.config()).get("core.filemode") ?? "true")) return changes;
  const staged = await view.run(["diff-index", "-z", "--cached", bases[0]!, "--"]);
  const notOnDisk = [...staged.matchAll(/:(\d+) (100\d+) [^\0]*\0([^\0]*)\0/g)].filter(
    ([, before, after, path]) => {
      const info = infoOf(at(git.folder, path!));
      return (before === "100755") !== (after === "100755") && info &&
        isExecutable(info) !== (after === "100755");
    },
  );
  return {
    ...changes,
    notOnDisk: notOnDisk.map(([, , , path]) => `the executable bit of ${path}`),
  };
}

/** The commit's versions of these paths, as a checkout would write them. */
export async function exported(git: Git, commit: string, paths: string[]): Promise<Snapshot> {
  const folder = git.context.scratch();
  const view = git.withIndex(join(git.context.scratch(), "index"));
  await view.run(["read-tree", commit], FULL_SIGHT);
  const wanted = new Set(paths.filter((path) => !isMisread(path)));
  const present = nulSeparated(await view.run(["ls-files", "-z"])).filter((path) =>
    wanted.has(path)
  );
  await view.run(["checkout-index", "-z", "--stdin", `--prefix=${folder}${SEPARATOR}`], {
    input: nulTerminated(present),
  });
  return { folder };
}

/** Reads the output of `--name-status -z`. */
export function namedChanges(output: string): Changes {
  const changes = noChanges();
  const fields = nulSeparated(output).values();
  for (const [status] of fields) {
    const path = fields.next().value!;
    changes.paths.push(path);
    if (status === "D" || status === "R") changes.deleted.push(path);
    if (status !== "R") continue;
    const to = fields.next().value!;
    changes.paths.push(to);
    changes.renames.push({ from: path, to });
  }
  return changes;
}

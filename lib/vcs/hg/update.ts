import { Failure } from "../../errors.ts";
import { namesIn } from "../../files/read.ts";
import { required } from "../../process.ts";
import { randomId } from "../../text.ts";
import type { Tree } from "../backend.ts";
import { trialCopy } from "../mirror.ts";
import { ensureUnedited, putInto, reconcile, type Reconciled } from "../reconcile.ts";
import { following, type TreeRequest, type Update } from "../trees.ts";
import { callerBase, freshBase } from "./base.ts";
import { exported } from "./changes.ts";
import { anyOf, exactly, Hg } from "./client.ts";
import { bringSecret } from "./clone.ts";
import { basesOf, bookmarksOf, inheritedBy, ownRevset } from "./commits.ts";
import { unversioned } from "./ignore.ts";
import { largeFileStores } from "./large_files.ts";

const SETTINGS = [
  "extensions.rebase=",
  "rewrite.backup-bundle=false",
  "ui.merge=:merge",
  "ui.origbackuppath=.hg/origbackups",
];

/** hg has no dry run of an update with pending changes, so it is tried on a copy. */
export async function planUpdate(user: Hg, tree: Tree, asked: TreeRequest): Promise<Update> {
  const [clone, request] = [user.at(tree.path), following(tree, asked)];
  const fresh = request.revision === undefined && request.baseRef === "fresh" &&
    await freshBase(user, request);
  const base = fresh ? fresh.newer ?? fresh.base : await callerBase(user, request);
  const node = base.revision;
  const [from] = await basesOf(clone, user, tree);
  const hasIt = asked.revision === undefined &&
    (await clone.log(`${anyOf([node])} and ::.`)).length > 0;
  if (from === node || hasIt) return { base, conflicts: [] };

  const marks = await bookmarksOf(clone);
  const isUsers = (await user.log(anyOf([node]))).length > 0;
  if (isUsers) await bringSecret(user, clone, node);
  if ((await clone.log(anyOf([node]))).length === 0) {
    await clone.run(
      ["pull", "-q", "--rev", node, ...isUsers ? ["--", user.folder] : []],
      await user.withoutHooks(),
    );
  }
  const pulled = (await bookmarksOf(clone)).filter((name) => !marks.includes(name));
  tree.remember({ inherited: [...inheritedBy(tree), node, ...pulled] });
  const roots = await clone.log(`roots(${await ownRevset(clone, user, tree)} and ::.)`);

  const settled: Reconciled[] = [];

  /** Returns the paths that clash. */
  async function move(hg: Hg): Promise<string[]> {
    const paths = exactly(settled.map(({ path }) => path));
    // hg merges only what it tracks.
    if (settled.length > 0) await hg.try(["add", "-q", "--", ...paths]);
    const pending = await hg.status("-mard");
    const missing = pending.filter(({ state }) => state === "!").map(({ path }) => path);
    const shelf = ["-q", "--name", `wthook-update-${randomId()}`];
    const rebase = ["rebase", "-q", "--tool=:merge", `--source=${anyOf(roots)}`, `--dest=${node}`];
    const steps = [
      // An update would bring such a file back.
      ...missing.length > 0 ? [["remove", "-q", "--after", "--", ...exactly(missing)]] : [],
      ...roots.length === 0
        ? [["update", "-q", "--merge", "--tool=:merge", "--rev", node]]
        : pending.length === 0
        ? [rebase]
        : [["shelve", ...shelf], rebase, ["unshelve", "--tool=:merge", ...shelf]],
    ];
    for (const args of steps) {
      const outcome = await hg.try(args, [...SETTINGS, ...largeFileStores(user)]);
      const isMerged = args[0] === "update" && outcome.code <= 1 && settled.length > 0;
      if (isMerged) {
        putInto(hg.folder, settled);
        await hg.try(["resolve", "-q", "--mark", "--", ...paths]);
        return await hg.unresolved();
      }
      if (outcome.code === 0) continue;
      const inWay = outcome.stderr.match(/^.+(?=: untracked \w+ (differs|conflicts))/gm) ?? [];
      const clashes = [...await hg.unresolved(), ...inWay];
      if (clashes.length > 0) return clashes;
      required(`hg ${args[0]}`, outcome);
    }
    return [];
  }
  const { ignored } = await unversioned(clone, namesIn(tree.path).filter((name) => name !== ".hg"));
  const attempt = async () =>
    await move(user.at(await trialCopy(user.context, tree.path, ignored)));
  let conflicts = await attempt();
  // New files stop hg before it has merged any others, so this may take two rounds.
  for (let round = 0; round < 2 && conflicts.length > 0 && roots.length === 0; round++) {
    const theirs = (await exported(clone, node, conflicts)).folder;
    const found = await reconcile(user.context, request, conflicts, { ours: tree.path, theirs });
    if (found.conflicts.length > 0) return { base, conflicts: found.conflicts };
    settled.push(...found.files);
    conflicts = await attempt();
  }
  return {
    base,
    conflicts,
    async carryOut() {
      await ensureUnedited(tree.path, settled);
      const [late] = await move(clone);
      if (late === undefined) return;
      throw new Failure(
        `${late} was edited during the update, and is in conflict`,
        `resolve it in ${tree.path}`,
      );
    },
  };
}

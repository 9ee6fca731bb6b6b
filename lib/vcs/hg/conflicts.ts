// hg records a conflict only when it merges. So it does that in a throw-away repository, and the
// user's gets the record.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { deleteTree } from "../../files/delete.ts";
import { at, parentOf } from "../../files/paths.ts";
import { exists, namesIn } from "../../files/read.ts";
import { exactly, Hg } from "./client.ts";

const STATE = ".hg/merge";
/** hg deletes it along with the record. */
const OWN_MARK = `${STATE}/wthook`;

export async function recordConflicts(user: Hg, fresh: string[]): Promise<void> {
  const isOwn = exists(at(user.folder, OWN_MARK));
  if (!isOwn && await isMerging(user)) throw new Error("hg has a merge of yours under way");
  const earlier = (await user.unresolved()).filter((path) => exists(at(user.folder, path)));
  const paths = [...new Set([...earlier, ...fresh])];
  const scratch = await user.newRepository();
  const writeAll = (text: string) => {
    for (const path of paths) {
      ensureDirSync(at(scratch.folder, parentOf(path)));
      Deno.writeTextFileSync(at(scratch.folder, path), `${text}\n`);
    }
  };
  for (const side of ["base", "worktree"]) {
    writeAll(side);
    await scratch.run(["add", "-q", "--", ...exactly(paths)]);
    await scratch.run(["commit", "-q", "--user=wthook", `--message=${side}`]);
  }
  await scratch.run(["update", "-q", "--rev=0"]);
  // hg saves this side, and may put it back.
  for (const path of paths) Deno.copyFileSync(at(user.folder, path), at(scratch.folder, path));
  await scratch.runIfAny(["update", "-q", "--merge", "--tool=:fail", "--rev=1"]);

  deleteTree(at(user.folder, STATE));
  Deno.mkdirSync(at(user.folder, STATE));
  Deno.writeTextFileSync(at(user.folder, OWN_MARK), "");
  user.system.note("hg cannot merge these files again: edit them, then run `hg resolve --mark`");
  for (const name of namesIn(at(scratch.folder, STATE))) {
    Deno.copyFileSync(at(scratch.folder, `${STATE}/${name}`), at(user.folder, `${STATE}/${name}`));
  }
}

export async function forgetConflicts(user: Hg, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await user.run(["resolve", "-q", "--mark", "--", ...exactly(paths)], [
    "commands.resolve.mark-check=none",
  ]);
  if (!await isMerging(user)) deleteTree(at(user.folder, STATE));
}

async function isMerging(user: Hg): Promise<boolean> {
  return (await user.log("parents()")).length > 1 || (await user.unresolved()).length > 0 ||
    exists(at(user.folder, ".hg/rebasestate")) ||
    exists(at(user.folder, ".hg/graftstate"));
}

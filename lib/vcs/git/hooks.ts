// All worktrees share the repository's hooks. One that names a tree's path breaks once the tree goes.
import { join } from "@std/path";
import { deleteTree } from "../../files/delete.ts";
import { infoOf, namesIn, textOf } from "../../files/read.ts";
import { withSlashes } from "../../platform_paths.ts";
import { decode } from "../../text.ts";
import type { Tree } from "../tree.ts";
import { GitProject } from "./client.ts";

export async function watchHooks(git: GitProject, tree: Tree): Promise<() => Promise<string[]>> {
  const folder = join(git.common, "hooks");
  const before = new Map(namesIn(folder).map((name) => [name, hookAt(join(folder, name))]));
  const setting = ["config", "--local", "core.hooksPath"];
  const configFile = join(git.common, "config");
  const formerPath = /hookspath/i.test(textOf(configFile) ?? "")
    ? await git.repository.answer(setting)
    : undefined;
  const namesTree = (text = "") =>
    [tree.path, withSlashes(tree.path)].some((path) => text.includes(path));

  return async () => {
    const repaired: string[] = [];
    for (const name of namesIn(folder)) {
      const file = join(folder, name);
      const former = before.get(name);
      const now = hookAt(file);
      if (!now || now.text === former?.text || !namesTree(now.text)) continue;
      deleteTree(file);
      if (former?.isLink) {
        await git.system.launcher.symlink([{ path: file, target: former.text, type: "file" }]);
      } else if (former) Deno.writeFileSync(file, former.content!, { mode: former.mode });
      repaired.push(`git hook ${name}`);
    }
    if (namesTree(textOf(configFile)) && namesTree(await git.repository.answer(setting))) {
      await git.repository.run(
        formerPath === undefined ? setting.toSpliced(2, 0, "--unset") : [...setting, formerPath],
      );
      repaired.push("core.hooksPath");
    }
    return repaired;
  };
}

function hookAt(
  file: string,
): { text: string; isLink?: boolean; content?: Uint8Array; mode?: number } | undefined {
  const info = infoOf(file);
  if (info?.isSymlink) return { text: Deno.readLinkSync(file), isLink: true };
  if (!info?.isFile) return undefined;
  const content = Deno.readFileSync(file);
  return { text: decode(content), content, mode: info.mode ?? undefined };
}

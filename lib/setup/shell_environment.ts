// Claude Code has its shell run one file before each Bash command, in that command's own folder.
// That file reads this list, which picks a tree's variables by the folder.
import { replaceFile } from "../files/write.ts";
import { withSlashes } from "../platform_paths.ts";
import { shellListOf, shellQuoted } from "../shell_list.ts";
import { exclusive } from "../state/context.ts";
import { Worktree } from "../state/worktree.ts";
import { filledIn, variablesOf } from "./environment.ts";
import { settingsOf } from "./trust.ts";

/** Takes the tree's `env` from the settings as they are now. */
export async function refreshEnvironment(worktree: Worktree<"active">): Promise<void> {
  const env = filledIn((await settingsOf(worktree)).settings.env, worktree.record);
  if (JSON.stringify(env) !== JSON.stringify(worktree.record.env ?? {})) worktree.update({ env });
  await writeShellList(worktree);
}

export function writeShellList(
  { context, store }: Pick<Worktree, "context" | "store">,
): Promise<void> {
  return exclusive(context, "shell list", () => {
    const trees = store.records().map((record) => new Worktree(context, store, record)).filter((
      one,
    ) => one.is("active"));
    const cases = trees.map((tree) => {
      const folders = shellSpellings(tree.place).map((folder) => `${shellQuoted(`${folder}/`)}*`);
      const variables = Object.entries(variablesOf(tree)).map(([name, value]) =>
        `${name}=${shellQuoted(value)}`
      );
      return `${folders.join("|")}) export ${variables.join(" ")} ;;\n`;
    });
    replaceFile(shellListOf(store.root), `case "$PWD/" in\n${cases.join("")}esac\n`);
    return Promise.resolve();
  }, store);
}

/** Git Bash spells C:\\work as /c/work. */
function shellSpellings(path: string): string[] {
  const slashed = withSlashes(path);
  return [
    ...new Set([slashed, slashed.replace(/^([a-z]):/i, (_, drive) => `/${drive.toLowerCase()}`)]),
  ];
}

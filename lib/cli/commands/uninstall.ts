import { pluginHookFiles } from "../../claude/plugin.ts";
import { readHookSettings, withoutHooks } from "../../claude/registration.ts";
import { editSettingsFile } from "../../claude/settings.ts";
import { exists } from "../../files/read.ts";
import { releaseSparesAndCache } from "../../gc/release.ts";
import { listedStateOf, pathOf } from "../../state/lookup.ts";
import { Worktree } from "../../state/worktree.ts";
import { counted } from "../../text.ts";
import type { Handler } from "../invocation.ts";
import { printLines } from "../output.ts";
import { claudeFiles } from "../subject.ts";

export const run: Handler = async (invocation, context) => {
  const { self: [executable = ""], settingsFiles, machine, flags } = invocation;
  // The project's file is the team's, so it is edited only when asked for by name.
  const targets = settingsFiles.filter(({ scope }) => scope !== "project" || flags.scope);
  const ownIn = (where: typeof targets[number]) =>
    readHookSettings(where, executable).hooks.filter(({ wthook }) => wthook);
  const edited = targets.filter((where) =>
    editSettingsFile(where, (text) => withoutHooks(text, ownIn(where)))
  );
  const remaining = claudeFiles(invocation).filter((where) => ownIn(where).length > 0);

  const plugins = pluginHookFiles(claudeFiles(invocation), machine.locations, invocation.env);
  const releases = remaining.length + plugins.length === 0 && !invocation.problem;
  if (releases) await releaseSparesAndCache(context);
  const trees = Worktree.all(context);
  const kept = trees.filter((tree) =>
    ["active", "trashed", "archived"].includes(listedStateOf(tree)!)
  )
    .map((tree) => `${tree.record.name}: ${pathOf(tree)}`);
  const stores = context.stores.filter((store) => store.exists).map(({ root }) => {
    const count = (state: string) =>
      trees.filter((tree) => tree.store.root === root && listedStateOf(tree) === state).length;
    return `${root}: ${counted(count("active"), "worktree")}, ${count("trashed")} in the trash, ${
      counted(count("spare"), "spare")
    }`;
  });
  printLines([
    ...edited.length > 0
      ? edited.map(({ file }) => `removed wthook from ${file}`)
      : ["there was no wthook entry to remove"],
    ...remaining.map(({ file, scope }) => `it is still registered in ${file} (scope ${scope})`),
    ...plugins.length > 0
      ? ["it is still a plugin: run `claude plugin uninstall wthook`, then this again"]
      : [],
    ...releases ? ["deleted the spares and the cache"] : [],
    "these remain on disk:",
    ...[...stores, ...kept, ...[machine.user.file].filter(exists), executable].map((line) =>
      `  ${line}`
    ),
  ]);
};

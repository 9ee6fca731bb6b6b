import type { Invocation } from "../cli/invocation.ts";
import { at } from "../files/paths.ts";
import { realPath } from "../files/read.ts";
import { draftOf } from "../files/write.ts";
import type { Machine } from "../project/layers.ts";
import type { Roots } from "../project/roots.ts";
import { TreeRecord } from "../state/record.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Grant } from "./protocol.ts";

/** These change no tree, and so neither run the user's commands nor touch a repository. */
const HARMLESS = ["list", "path", "trust", "init", "install", "uninstall", "doctor"];

/** The least that the command needs. */
export async function grantFor(invocation: Invocation): Promise<Grant> {
  const { command, event, flags, roots, origin, programs, env, settingsFiles, newId } = invocation;
  const isHarmless = HARMLESS.includes(command) ||
    (event && !event.hook_event_name.startsWith("Worktree"));
  const trees = isHarmless
    ? []
    : [...origin ? [{ ...origin, id: newId }] : [], ...await recordsIn(roots)];
  const write = [
    ...roots.allowed,
    ...trees.flatMap((tree) => backendOf(tree.project).entriesOf?.(tree) ?? []),
    ...command === "apply" && origin && !flags["dry-run"] ? [origin.project.checkout] : [],
    ...command === "init" && origin
      ? [".claude", ".worktreeinclude"].map((name) => at(origin.project.checkout, name))
      : [],
    ...settingsFiles.map(({ file }) => realPath(file)).flatMap((file) => [file, draftOf(file)]),
  ];
  // With such a variable set, Deno starts nothing under a narrowed grant; a system may need it.
  if (Object.keys(env).some((name) => /^(LD|DYLD)_/i.test(name))) return { write, run: true };
  const isQuiet = (command === "remove" && !flags.purge) ||
    event?.hook_event_name === "WorktreeRemove";
  const needsShell = !isHarmless && !isQuiet &&
    await hasCommands(invocation.machine, trees.map(({ project }) => project.checkout));
  // The launcher keeps the other tools to itself.
  const { shell, descendants: _, priority: __, space: ___, ...others } = programs;
  return {
    write,
    run: [...Object.values(others), needsShell && shell].filter((path) => typeof path === "string"),
  };
}

async function recordsIn(roots: Roots): Promise<TreeRecord[]> {
  const { storesOf } = await import("../state/store.ts");
  try {
    return storesOf(roots).flatMap((store) => store.records());
  } catch {
    // The worker will meet the same error, and report it.
    return [];
  }
}

async function hasCommands({ user, managed, locations }: Machine, checkouts: string[]) {
  const { readProjectLayer } = await import("../project/read_layer.ts");
  const { commandsIn } = await import("../project/effective.ts");
  try {
    const layers = [...new Set(checkouts)].map((checkout) => readProjectLayer(checkout, locations));
    return [user, managed, ...layers].some(({ values }) => commandsIn(values).length > 0);
  } catch {
    // One project's unreadable file must not cost the others their commands.
    return true;
  }
}

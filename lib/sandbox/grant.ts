import { join } from "@std/path";
import { type Invocation, onlyReads } from "../cli/invocation.ts";
import { at } from "../files/paths.ts";
import { exists, realPath } from "../files/read.ts";
import { draftOf } from "../files/write.ts";
import { isSamePath, isWithin, withSlashes } from "../platform.ts";
import type { Machine } from "../project/layers.ts";
import type { Origin } from "../project/locate.ts";
import { prefersCheckout, type Roots, whyOffLimits } from "../project/roots.ts";
import { TreeRecord } from "../state/record.ts";
import { isAmongTrees, treesFolderOf } from "../vcs/include_list.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Grant } from "./protocol.ts";

/** These change no tree, and so neither run the user's commands nor touch a repository. */
const HARMLESS = ["list", "path", "trust", "init", "install", "uninstall", "doctor"];

/** The least that the command needs. */
export async function grantFor(invocation: Invocation): Promise<Grant> {
  const { command, event, flags, roots, origin, programs, env, settingsFiles, machine } =
    invocation;
  const isHarmless = HARMLESS.includes(command) ||
    (event && !event.hook_event_name.startsWith("Worktree"));
  const records = await recordsIn(roots);
  const trees = [
    ...isHarmless
      ? records.filter((record) => "isUpdating" in record)
      : [...records, ...futureTrees(invocation, records)],
    ...await movedTrees(records, origin),
  ];
  const paths = [
    ...roots.allowed,
    ...onlyReads(invocation) ? [invocation.temporaryFolder] : [],
    ...trees.flatMap((tree) => backendOf(tree.project).entriesOf?.(tree) ?? []),
    ...trees.filter(({ inCheckout, project }) => inCheckout && !whyOffLimits(machine, project))
      .map(({ project }) => treesFolderOf(project)),
    ...command === "apply" && origin && !flags["dry-run"]
      ? applyTargets(origin, records, roots)
      : [],
    ...command === "init" && origin
      ? [".claude", ".worktreeinclude"].map((name) => at(origin.project.checkout, name))
      : [],
    ...settingsFiles.map(({ file }) => realPath(file)).flatMap((file) => [file, draftOf(file)]),
  ];
  const write = [...new Set(paths)];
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

type GrantedTree = Pick<TreeRecord, "id" | "project" | "inCheckout">;

/** The trees that this run may make: one that was asked for, or spares that lie in a repository. */
function futureTrees(
  { command, origin, machine, newIds }: Invocation,
  records: TreeRecord[],
): GrantedTree[] {
  const buildsSpares = ["warm", "background", "gc"].includes(command);
  const asked = origin ? [origin.project] : [];
  const stocked = records.filter((record) => buildsSpares && record.storedInRepository);
  return [...asked, ...stocked.map(({ project }) => project)].flatMap((project) =>
    newIds.slice(0, buildsSpares ? undefined : 1)
      .map((id) => ({ id, project, inCheckout: prefersCheckout(machine, project) }))
  );
}

async function movedTrees(records: TreeRecord[], origin?: Origin): Promise<GrantedTree[]> {
  if (!origin || records.length === 0) return [];
  const { movedProject } = await import("../state/origin.ts");
  return records.flatMap((record) => {
    const project = movedProject(record, origin.project);
    return project ? { ...record, project } : [];
  });
}

async function recordsIn(roots: Roots): Promise<TreeRecord[]> {
  if (!roots.known.some((root) => exists(join(root, ".wthook")))) return [];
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

/** A tree that is applied from inside itself goes to where it was made. */
function applyTargets({ caller, project }: Origin, records: TreeRecord[], roots: Roots): string[] {
  const isInTree = isAmongTrees(withSlashes(caller)) ||
    roots.known.some((root) => isWithin(root, caller));
  if (!isInTree) return [caller];
  const own = records.filter((record) => isSamePath(record.project.path, project.path));
  return [
    caller,
    project.checkout,
    ...own.flatMap((record) => "usedAt" in record && record.madeIn || []),
  ];
}

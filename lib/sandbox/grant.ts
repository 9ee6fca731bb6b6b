import { dirname } from "@std/path";
import { type Invocation, onlyReads } from "../cli/invocation.ts";
import { at } from "../files/paths.ts";
import { exists, realPath, upwards } from "../files/read.ts";
import { draftOf } from "../files/write.ts";
import { isSamePath, isWithin, withSlashes } from "../platform_paths.ts";
import { commandsIn } from "../project/effective.ts";
import type { Machine } from "../project/layers.ts";
import type { Origin } from "../project/locate.ts";
import { readProjectLayer } from "../project/read_layer.ts";
import { prefersCheckout, type Roots, whyOffLimits } from "../project/roots.ts";
import { guestIdOf } from "../state/built_in.ts";
import { movedProject } from "../state/origin.ts";
import { TreeRecord } from "../state/record.ts";
import { storesOf } from "../state/store.ts";
import { isAmongTrees, treesFolderOf } from "../vcs/include_list.ts";
import { backendOf } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import { forWorker, mustRunAnything } from "./programs.ts";
import type { Grant } from "./protocol.ts";

/** These change no tree, and so neither run the user's commands nor touch a repository. */
const HARMLESS = ["list", "path", "trust", "init", "install", "doctor"];

type GrantedTree = Pick<TreeRecord, "id" | "project" | "inCheckout">;

/** The least that the command needs. */
export function grantFor(invocation: Invocation): Grant {
  const { command, event, flags, roots, programs, env, machine } = invocation;
  const isHarmless = HARMLESS.includes(command) ||
    (event !== undefined && !event.hook_event_name.startsWith("Worktree"));
  const records = recordsIn(roots);
  const touched = isHarmless
    ? records.filter((record) => needsMending(record, invocation))
    : [...records, ...futureTrees(invocation, records)];
  const trees = [...touched, ...movedTrees(records, invocation.origin)];
  const projects = [...new Map(trees.map(({ project }) => [project.checkout, project])).values()];
  const isQuiet = (command === "remove" && !flags.purge) ||
    event?.hook_event_name === "WorktreeRemove";
  const needsShell = !isHarmless && !isQuiet && hasCommands(machine, projects);

  const holders = projects.filter((project) =>
    trees.some((tree) => tree.inCheckout && tree.project.checkout === project.checkout) &&
    !whyOffLimits(machine, project)
  );
  const write = [
    ...roots.allowed,
    ...trees.flatMap((tree) => backendOf(tree.project).entriesOf?.(tree) ?? []),
    ...trees.flatMap((tree) => backendOf(tree.project).settingsFoldersOf?.(tree, env) ?? []),
    ...holders.map(treesFolderOf),
    ...needsShell
      ? projects.flatMap((project) => backendOf(project).hookFolders?.(project) ?? [])
      : [],
    ...ownPaths(invocation, records),
  ];
  const run = mustRunAnything(env) ||
    forWorker({ ...programs, shell: needsShell ? programs.shell : undefined });
  return { write: [...new Set(write)], run };
}

/** Any command finishes an update that was cut short, and a session's start brings outputs back. */
function needsMending(record: TreeRecord, { event }: Invocation): boolean {
  return record.state === "active" &&
    (record.isUpdating === true ||
      (record.lacksOutputs === true && event?.hook_event_name === "SessionStart"));
}

/** What this very command writes, beside the trees. */
function ownPaths(invocation: Invocation, records: TreeRecord[]): string[] {
  const { command, event, origin, flags, roots, env, settingsFiles } = invocation;
  if (onlyReads(invocation)) return [invocation.temporaryFolder];
  if (event?.hook_event_name === "SessionStart" && env.CLAUDE_ENV_FILE) {
    return [env.CLAUDE_ENV_FILE];
  }
  // A settings file may lie in a folder that has yet to be made.
  const settings = settingsFiles.map(({ file }) => realPath(file))
    .flatMap((
      file,
    ) => [
      file,
      draftOf(file),
      ...command === "install"
        ? [...upwards(dirname(file))].filter((folder) => !exists(folder))
        : [],
    ]);
  if (!origin) return settings;
  const { project, caller } = origin;
  if (command === "apply" && !flags["dry-run"]) return applyTargets(origin, records, roots);
  if (command === "init") {
    return [
      ...settings,
      ...[".claude", ".worktreeinclude"].map((name) => at(project.checkout, name)),
    ];
  }
  const guest = command === "prepare" && guestIdOf(project, caller);
  return guest ? [caller, ...backendOf(project).entriesOf!({ id: guest, project })] : settings;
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

/** The trees that this run may make: one that was asked for, or spares that lie in a repository. */
function futureTrees(
  { command, origin, machine, newIds }: Invocation,
  records: TreeRecord[],
): GrantedTree[] {
  const buildsSpares = ["warm", "background", "gc"].includes(command);
  const asked = origin ? [origin.project] : [];
  const stocked = records.filter((record) => buildsSpares && record.storedInRepository);
  return [...asked, ...stocked.map(({ project }) => project)].flatMap((project) =>
    newIds.slice(0, buildsSpares ? undefined : 1).map((id) => ({
      id,
      project,
      inCheckout: prefersCheckout(machine, project),
    }))
  );
}

function movedTrees(records: TreeRecord[], origin?: Origin): GrantedTree[] {
  return records.flatMap((record) => {
    const project = origin && movedProject(record, origin.project);
    return project ? { ...record, project } : [];
  });
}

function recordsIn(roots: Roots): TreeRecord[] {
  try {
    return roots.known.length > 0 ? storesOf(roots).flatMap((store) => store.records()) : [];
  } catch {
    // The command will meet the same error, and report it.
    return [];
  }
}

function hasCommands({ user, managed, locations }: Machine, projects: Project[]): boolean {
  try {
    const layers = projects.map(({ checkout }) => readProjectLayer(checkout, locations));
    return [user, managed, ...layers].some(({ values }) =>
      commandsIn(values).some(({ key }) => key !== "env")
    );
  } catch {
    // One project's unreadable file must not cost the others their commands.
    return true;
  }
}

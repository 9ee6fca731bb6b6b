// The settings that make a session which starts in a tree behave like one in the checkout.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, join } from "@std/path";
import * as z from "zod/mini";
import { globsBelow, namesOfPath } from "../../files/globs.ts";
import { at, obstacleAbove, pathInside } from "../../files/paths.ts";
import { exists, infoOf } from "../../files/read.ts";
import { isWithin, withSlashes } from "../../platform_paths.ts";
import { Manifest } from "../../setup/manifest.ts";
import { Worktree } from "../../state/worktree.ts";
import { LOCAL_SETTINGS } from "../../vcs/include_list.ts";
import { hasKnownCheckout } from "../../vcs/systems.ts";
import { addToList, append, asObject } from "../json_edit.ts";
import { restrictionsIn } from "../restrictions.ts";
import { editSettingsFile, readSettings, type SettingsPath } from "../settings.ts";
import { transcriptsOf } from "../transcripts.ts";
import { instructionsFrom } from "./instructions.ts";

const MEMORY = "autoMemoryDirectory";

/**
 * Claude Code keeps one auto-memory for all of a git repository, and otherwise one for each folder.
 * This is the one that lies beside the transcript of the session that asked for the tree.
 */
function memoryFolder(
  worktree: Worktree,
  transcript: string,
  files: SettingsPath[],
): string | undefined {
  const { vcs, place, record: { project }, context: { machine: { locations } } } = worktree;
  const isChosen = [...files.map(({ file }) => file), at(place, LOCAL_SETTINGS)]
    .some((file) => MEMORY in readSettings(file, z.looseObject({}), {}));
  if (vcs.knownToClient || isChosen) return undefined;
  // A checkout that has a git beside its own system is keyed by its top.
  const transcripts = hasKnownCheckout(project.checkout)
    ? transcriptsOf(project.checkout, transcript)
    : dirname(transcript);
  const folder = join(transcripts, "memory");
  const inHome = pathInside(locations.home, folder);
  return inHome ? `~/${inHome}` : folder;
}

/** What lies above the tree but not above the checkout, and what is excluded by the checkout's own path. */
function furtherExcludes({ place, record, context }: Worktree, excludes: string[]): string[] {
  const { checkout } = record.project;
  const onlyAboveTree = instructionsFrom(dirname(dirname(place)), context.machine.locations)
    .filter(({ holder }) => !isWithin(holder, checkout))
    .map(({ holder, path }) => withSlashes(at(holder, path)));
  const moved = excludes.flatMap((glob) => {
    const inTree = globsBelow(glob, namesOfPath(place));
    return globsBelow(glob, namesOfPath(checkout)).filter((below) => !inTree.includes(below));
  });
  return [...onlyAboveTree, ...moved.map((glob) => `${withSlashes(place)}/${glob}`)];
}

export async function writeLocalSettings(
  worktree: Worktree,
  files: SettingsPath[],
  transcript?: string,
): Promise<void> {
  const { vcs, place } = worktree;
  const file = at(place, LOCAL_SETTINGS);
  const isThere = exists(file);
  if (obstacleAbove(place, LOCAL_SETTINGS) || infoOf(file)?.isFile === false) return;
  // A versioned one is not wthook's to edit.
  if (isThere && !new Manifest(worktree, place).included.has(LOCAL_SETTINGS)) return;

  const where: SettingsPath = { scope: "local", file };
  const memory = transcript && memoryFolder(worktree, transcript, files);
  const known = restrictionsIn([where]).claudeMdExcludes;
  const excludes = furtherExcludes(worktree, restrictionsIn(files).claudeMdExcludes)
    .filter((glob) => !known.includes(glob));
  if (!memory && excludes.length === 0) return;

  ensureDirSync(dirname(file));
  editSettingsFile(where, (original) => {
    const text = excludes.reduce(
      (text, glob) => addToList(text, ["claudeMdExcludes"], glob),
      asObject(original),
    );
    return memory ? append(text, [], MEMORY, memory) : text;
  });
  if (!isThere) await (await vcs.trees()).ignore?.(worktree.at(place), [LOCAL_SETTINGS], []);
}

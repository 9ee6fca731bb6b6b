import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, join } from "@std/path";
import * as v from "valibot";
import { at, obstacleAbove } from "../files/paths.ts";
import { exists, infoOf } from "../files/read.ts";
import { pathInside } from "../setup/links.ts";
import { Manifest } from "../setup/manifest.ts";
import { isAutomaticName } from "../state/names.ts";
import { Worktree } from "../state/worktree.ts";
import { LOCAL_SETTINGS } from "../vcs/include_list.ts";
import { BACKENDS } from "../vcs/systems.ts";
import { append } from "./json_edit.ts";
import { editSettingsFile, readSettings, type SettingsPath } from "./settings.ts";
import { transcriptsOf } from "./transcripts.ts";

const KEY = "autoMemoryDirectory";

/**
 * Claude Code keeps one auto-memory for all of a git repository, and otherwise one for each folder.
 * This gives the tree the one that lies beside the transcript of the session that asked for it.
 */
export async function shareMemory(
  worktree: Worktree,
  transcript: string,
  settings: SettingsPath[],
) {
  const { vcs, place, record: { name, project }, context: { machine: { locations } } } = worktree;
  const file = at(place, LOCAL_SETTINGS);
  // A subagent has its parent's.
  if (vcs.knownToClient || isAutomaticName(name) || obstacleAbove(place, LOCAL_SETTINGS)) return;
  const isCopy = infoOf(file)?.isFile && new Manifest(worktree, place).included.has(LOCAL_SETTINGS);
  const isChosen = ({ file }: SettingsPath) => KEY in readSettings(file, v.looseObject({}), {});
  if (
    (exists(file) && !isCopy) || [...settings, { scope: "local", file } as const].some(isChosen)
  ) return;
  // A checkout that has a git beside its own system is keyed by its top.
  const hasGit = BACKENDS.some(({ knownToClient, metadata }) =>
    knownToClient && exists(at(project.checkout, metadata))
  );
  const folder = join(
    hasGit ? transcriptsOf(project.checkout, transcript) : dirname(transcript),
    "memory",
  );
  const inHome = pathInside(locations.home, folder);
  ensureDirSync(dirname(file));
  editSettingsFile(
    { scope: "local", file },
    (text) => append(text.trim() ? text : "{}\n", [], KEY, inHome ? `~/${inHome}` : folder),
  );
  if (!isCopy) await (await vcs.trees()).ignore(worktree.at(place), [LOCAL_SETTINGS], []);
}

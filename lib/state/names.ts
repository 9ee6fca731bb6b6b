import { basename } from "@std/path";
import { Failure } from "../errors.ts";
import { isReservedName, pathKey } from "../platform_paths.ts";
import { digest, randomId } from "../text.ts";
import { METADATA_FOLDERS } from "../vcs/metadata.ts";

const LONGEST_NAME = 64;

/** The files that are mirrored beside a project's trees in the root, apart from those in `.claude`. */
export const MIRRORED_FILES = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".mcp.json"];

export function checkName(name: string): void {
  const isValid = name.length <= LONGEST_NAME &&
    name.split("/").every((part) => /^[\w.-]+$/.test(part) && !/^\.(\.|git)?$/i.test(part));
  if (isValid) return;
  throw new Failure(
    `"${name.slice(0, 2 * LONGEST_NAME)}" is not a valid worktree name`,
    `use up to ${LONGEST_NAME} letters, digits, ".", "_" and "-", with single "/" between parts`,
  );
}

/** A valid name never begins or ends with "/", so a "+" at either end cannot collide. */
export function folderNameOf(name: string): string {
  const flat = name.replaceAll("/", "+");
  // Such a folder would make its parent look like a checkout, or give its siblings settings.
  const isSpecial = isReservedName(flat) ||
    [...METADATA_FOLDERS, ".claude"].includes(flat.toLowerCase());
  return `${isSpecial ? "+" : ""}${flat}${flat.endsWith(".") ? "+" : ""}`;
}

export async function projectFolderOf(projectPath: string): Promise<string> {
  const readable = [...basename(projectPath).replace(/[\p{Cc}\\/:*?"<>|]/gu, "_")].slice(0, 40)
    .join("");
  return `${readable}-${(await digest(pathKey(projectPath))).slice(0, 8)}`;
}

/** Claude Code names a subagent's and a workflow's trees itself, and never removes them. */
export const isAutomaticName = (name: string): boolean =>
  /^(agent-a[0-9a-f]{7,16}$|wf_.+-\d+$)/.test(name);

export function numberedName(name: string, number: number): string {
  const suffix = `-${number}`;
  return name.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

/** Claude Code's own clean-up deletes such a tree in `.claude/worktrees`, unless it is locked. */
export const isSweptByClient = (name: string): boolean =>
  /^(agent-|wf[_-]|bridge-|job-|bg-)/.test(name);

export const MOST_SPARES = 16;

export const TREE_ID = /^wt[0-9a-f]{12}$/;

export const newTreeId = (): string => `wt${randomId()}`;

/** A name as it is typed after a command. */
export const asArgument = (name: string): string => name.startsWith("-") ? `-- ${name}` : name;

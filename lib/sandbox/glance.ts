// Every session sends events, and most have nothing to do with a worktree. This tells so at a glance,
// before anything else is loaded. In any doubt the worker decides.
import { audienceOf, isBriefingName } from "../claude/audience.ts";
import { platform } from "../platform.ts";
import { connectShell } from "../shell_list.ts";

const LARGEST_EVENT_BYTES = 1024 * 1024;

/** The event on standard input. Past the limit, only its beginning. Undefined for a terminal. */
export function readInput(): string | undefined {
  if (Deno.stdin.isTerminal()) return undefined;
  const buffer = new Uint8Array(LARGEST_EVENT_BYTES + 1);
  let size = 0;
  for (
    let read;
    size < buffer.length && (read = Deno.stdin.readSync(buffer.subarray(size))) !== null;
  ) size += read;
  const text = new TextDecoder().decode(buffer.subarray(0, size));
  if (size < buffer.length) return text;
  // A long prompt or report is the session's own business, and must not show an error.
  const name = /"hook_event_name": *"(\w+)"/.exec(text)?.[1];
  if (!isBriefingName(name)) return text;
  while (Deno.stdin.readSync(buffer) !== null);
  return JSON.stringify({ hook_event_name: name });
}

/** Does all that there is to do for the event, if it is about no worktree. */
export function isSettledAtAGlance(input = ""): boolean {
  try {
    const event = JSON.parse(input);
    if (!isBriefingName(event.hook_event_name)) return false;
    const { folder, subagents } = audienceOf(event);
    if (subagents.length > 0 || (folder && mayBeInTree(folder))) return false;
    const environmentFile = event.hook_event_name === "SessionStart" &&
      Deno.env.get("CLAUDE_ENV_FILE");
    if (!environmentFile) return true;
    const root = defaultRoot();
    if (root) connectShell(environmentFile, [root]);
    return root !== undefined;
  } catch {
    return false;
  }
}

/** Undefined if the settings may name another. */
function defaultRoot(): string | undefined {
  const config = Deno.env.get("CLAUDE_CONFIG_DIR") ||
    `${Deno.env.get(platform.homeVariable)}/.claude`;
  const namesRoot = (folder: string) =>
    isThere(`${folder}/wthook.json`) &&
    /root/i.test(Deno.readTextFileSync(`${folder}/wthook.json`));
  const isAbsolute = /^(\/|[a-z]:)/i.test(config);
  return isAbsolute && ![config, platform.managedFolder].some(namesRoot)
    ? `${config}/worktrees`
    : undefined;
}

export function mayBeInTree(folder: string): boolean {
  const names = folder.split(/[\\/]/);
  if (`${names.join("/")}/`.includes("/.claude/worktrees/")) return true;
  return names.some((_, index) => isThere([...names.slice(0, index + 1), ".wthook"].join("/")));
}

function isThere(path: string): boolean {
  try {
    Deno.lstatSync(path);
    return true;
  } catch {
    // Also on a network share, where there is no root.
    return false;
  }
}

import type { Invocation } from "../cli/invocation.ts";
import { realPath } from "../files/read.ts";
import { draftOf } from "../files/write.ts";
import { commandsIn } from "../settings/effective.ts";
import { readProjectLayer } from "../settings/layers.ts";
import { storesOf } from "../worktree/store.ts";
import type { Grant } from "./protocol.ts";

/** The least that the command needs. */
export function grantFor(invocation: Invocation): Grant {
  const { command, roots, origin, programs, env, settingsFiles } = invocation;
  const write = [
    ...roots.allowed,
    ...command === "apply" && origin && !invocation.flags["dry-run"]
      ? [origin.project.checkout]
      : [],
    ...settingsFiles.map(({ file }) => realPath(file)).flatMap((file) => [file, draftOf(file)]),
  ];
  // With such a variable set, Deno starts nothing under a narrowed grant; svn may need it.
  if (Object.keys(env).some((name) => /^(LD|DYLD)_/i.test(name))) return { write, run: true };
  const { git, svn, svnversion, svnadmin, hg, copy, processes, shell } = programs;
  const run = [
    git,
    svn,
    svnversion,
    svnadmin,
    hg,
    copy,
    processes,
    mayRunCommands(invocation) ? shell : undefined,
  ];
  return { write, run: run.filter((program) => program !== undefined) };
}

function mayRunCommands({ command, event, machine, roots, origin }: Invocation): boolean {
  const quiet = ["list", "remove", "trust", "warm", "install", "uninstall", "doctor"].includes(
    command,
  );
  if (quiet || (event && event.hook_event_name !== "WorktreeCreate")) return false;
  try {
    const projects = [origin ?? [], storesOf(roots).flatMap((store) => store.records())].flat();
    const checkouts = new Set(projects.map(({ project }) => project.checkout));
    const layers = [...checkouts].map((checkout) => readProjectLayer(checkout, machine.locations));
    return [machine.user, machine.managed, ...layers].some(({ values }) =>
      commandsIn(values).length > 0
    );
  } catch {
    // One project's unreadable file must not cost the others their commands.
    return true;
  }
}

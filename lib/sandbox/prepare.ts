import { join } from "@std/path";
import { parseEvent } from "../claude/events.ts";
import { settingsPaths } from "../claude/settings.ts";
import type { CommandLine } from "../cli/arguments.ts";
import type { Invocation } from "../cli/invocation.ts";
import { asFailure } from "../errors.ts";
import { onPath } from "../files/search_path.ts";
import { emptyLayer, type Machine } from "../project/layers.ts";
import { siteOf } from "../project/locate.ts";
import { expandHome, locationsIn } from "../project/locations.ts";
import { readOwnLayer } from "../project/read_layer.ts";
import { resolveRoots } from "../project/roots.ts";
import { MOST_SPARES, newTreeId } from "../state/names.ts";
import { randomId } from "../text.ts";
import { originOf } from "./origin.ts";
import { findPrograms } from "./programs.ts";
import type { Start } from "./protocol.ts";

/**
 * Reads all that the grant depends on, and writes nothing. What goes wrong here travels on as
 * `problem`, to be reported and logged with no more granted than was safely worked out before.
 */
export async function prepare(
  line: CommandLine,
  { input, wide: _, args: __, ...start }: Start,
): Promise<Invocation> {
  const { env } = start;
  const locations = locationsIn(env);
  const machine: Machine = {
    locations,
    user: emptyLayer(locations.config),
    managed: emptyLayer(locations.managed),
  };
  const invocation: Invocation = {
    ...line,
    ...start,
    machine,
    settingsFiles: [],
    newIds: Array.from({ length: 1 + MOST_SPARES }, newTreeId),
    temporaryFolder: join(env.TMPDIR || env.TEMP || "/tmp", `wthook-${randomId()}`),
    roots: { current: join(locations.config, "worktrees"), allowed: [], known: [] },
    wthookOnPath: line.command === "doctor" || line.command === "install"
      ? onPath("wthook", env)
      : undefined,
  };

  async function attempt(step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (error) {
      const { message, hint, detail } = asFailure(error);
      invocation.problem ??= { message, hint, detail };
    }
  }

  if (line.command === "hook") await attempt(() => invocation.event = parseEvent(input));
  await attempt(async () => {
    machine.managed = readOwnLayer(locations.managed);
    await attempt(() => machine.user = readOwnLayer(locations.config));
    const origin = invocation.origin = await originOf(invocation);
    invocation.roots = resolveRoots(machine, origin && siteOf(origin.project));
  });
  const configured = Object.entries({
    ...machine.user.values.programs,
    ...machine.managed.values.programs,
  });
  if (configured.length > 0) {
    invocation.programs = findPrograms(
      env,
      Object.fromEntries(
        configured.map(([name, path]) => [name, path && expandHome(path, locations.home)]),
      ),
    );
  }
  if (["install", "uninstall", "init"].includes(line.command)) {
    invocation.settingsFiles = filesToEdit(invocation);
  }
  return invocation;
}

function filesToEdit({ command, flags, machine, origin, cwd }: Invocation) {
  const wanted = flags.scope ?? (command === "uninstall" ? undefined : "user");
  return settingsPaths(machine.locations, [origin?.project.checkout ?? cwd])
    .filter(({ scope }) => !flags.print && scope !== "managed" && (wanted ?? scope) === scope);
}

import { basename, dirname, fromFileUrl, join } from "@std/path";
import type { CommandLine } from "../cli/arguments.ts";
import type { Invocation } from "../cli/invocation.ts";
import { asFailure } from "../errors.ts";
import { exists, topOf, unlessAbsent } from "../files/read.ts";
import { normalEnvironment } from "../platform.ts";
import { emptyLayer, type Layer, type Machine } from "../project/layers.ts";
import { siteOf } from "../project/locate.ts";
import { locationsIn } from "../project/locations.ts";
import { resolveRoots } from "../project/roots.ts";
import { MOST_SPARES, newTreeId } from "../state/names.ts";
import { randomId, SECOND } from "../text.ts";
import { mayBeInTree, originOf } from "./origin.ts";
import { RUNTIME_FLAGS } from "./permissions.ts";
import { findPrograms, onPath } from "./programs.ts";

/**
 * Reads all that the grant depends on. What goes wrong here travels on as `problem`, for the
 * worker to report and log, with no more granted than was safely worked out before. The worker cannot
 * start until this is done, so code is loaded only for what is there to read.
 */
export async function prepare(line: CommandLine): Promise<Invocation | "nothing to do"> {
  const env = normalEnvironment(Deno.env.toObject());
  const locations = locationsIn(env);
  const machine: Machine = {
    locations,
    user: emptyLayer(locations.config),
    managed: emptyLayer(locations.managed),
  };
  // A Remove can arrive in a directory that has been deleted.
  const cwd = unlessAbsent(() => Deno.cwd()) ?? topOf(locations.home);
  const invocation: Invocation = {
    ...line,
    env,
    cwd,
    machine,
    host: Deno.hostname(),
    startedAt: Date.now(),
    bootedAt: Date.now() - Deno.osUptime() * SECOND,
    self: ownCommand(),
    settingsFiles: [],
    newIds: Array.from({ length: 1 + MOST_SPARES }, newTreeId),
    temporaryFolder: join(env.TMPDIR || env.TEMP || "/tmp", `wthook-${randomId()}`),
    programs: {},
    roots: { current: join(locations.config, "worktrees"), allowed: [], known: [] },
    wthookOnPath: line.command === "doctor" || line.command === "install"
      ? onPath("wthook", env)
      : undefined,
  };
  const attempt = (step: () => Promise<unknown>) =>
    step().catch((error) => {
      const { message, hint, detail } = asFailure(error);
      invocation.problem ??= { message, hint, detail };
    });
  const read = async (layer: Layer) =>
    exists(layer.file)
      ? (await import("../project/read_layer.ts")).readOwnLayer(dirname(layer.file))
      : layer;
  if (line.command === "hook") {
    const { readEvent, isBriefing, audienceOf } = await import("../claude/events.ts");
    await attempt(() => Promise.resolve().then(() => invocation.event = readEvent()));
    // Every session sends these, and most have nothing to do with a worktree.
    const audience = isBriefing(invocation.event) && audienceOf(invocation.event);
    if (audience && audience.subagents.length === 0 && !mayBeInTree(audience.folder)) {
      return "nothing to do";
    }
  }
  await attempt(async () => {
    machine.managed = await read(machine.managed);
    await attempt(async () => machine.user = await read(machine.user));
    const origin = invocation.origin = await originOf(invocation);
    invocation.roots = resolveRoots(machine, origin && siteOf(origin.project));
  });
  invocation.programs = findPrograms(machine, env);
  if (/install$/.test(line.command)) invocation.settingsFiles = await filesToEdit(invocation);
  return invocation;
}

async function filesToEdit({ command, flags, machine, origin, cwd }: Invocation) {
  const { settingsPaths } = await import("../claude/settings.ts");
  const wanted = flags.scope ?? (command === "install" ? "user" : undefined);
  return settingsPaths(machine.locations, [origin?.project.checkout ?? cwd])
    .filter(({ scope }) => !flags.print && scope !== "managed" && (wanted ?? scope) === scope);
}

/** The words that start this wthook: the executable, or Deno with the bundle. */
function ownCommand(): string[] {
  const executable = Deno.execPath();
  if (!/^deno(\.exe)?$/i.test(basename(executable))) return [executable];
  return [executable, "run", ...RUNTIME_FLAGS, fromFileUrl(Deno.mainModule)];
}

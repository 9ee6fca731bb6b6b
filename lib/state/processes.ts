import { Failure } from "../errors.ts";
import { topOf } from "../files/read.ts";
import { isWithin, platform, type RunningProcess } from "../platform.ts";
import { run } from "../process.ts";
import type { Context } from "./context.ts";
import type { Client } from "./record.ts";

/** The processes that were running at one moment. */
export class Processes {
  private constructor(private readonly host: string, private readonly running: RunningProcess[]) {}

  static async now({ system, host, machine }: Context): Promise<Processes> {
    const tool = system.programs.processes;
    const { arguments: args, parse } = platform.processListing;
    // The exit code also complains of other users' processes, so judge the list by itself.
    const outcome = tool
      ? await run(system, [tool, ...args], {
        cwd: topOf(machine.locations.home),
        // In another locale, lsof escapes every letter outside ASCII.
        env: { ...system.env, ...platform.utf8Locale },
      })
      : undefined;
    const running = parse(outcome?.stdout ?? "");
    if (running.some(({ pid }) => pid === Deno.pid)) return new Processes(host, running);
    throw new Failure(
      "cannot tell which processes are running",
      `install ${platform.tools.processes}`,
    );
  }

  /** Undefined for a process on another host. */
  isAlive({ pid, host }: Client): boolean | undefined {
    return host === this.host ? this.running.some((process) => process.pid === pid) : undefined;
  }

  inside(folder: string): number | undefined {
    return this.running.find(({ directory }) => directory && isWithin(folder, directory))?.pid;
  }

  /** Why a tree counts as in use, if it does. */
  useOf(clients: Client[], folder: string): string | undefined {
    if (clients.some((client) => this.isAlive(client))) return "its Claude Code is running";
    const pid = this.inside(folder);
    return pid === undefined ? undefined : `process ${pid} is inside`;
  }
}

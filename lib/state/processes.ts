import { Failure } from "../errors.ts";
import { topOf } from "../files/read.ts";
import { platform, type RunningProcess } from "../platform.ts";
import { isWithin } from "../platform_paths.ts";
import { familyOf, isSameProcess, once, run } from "../process.ts";
import type { DescribedProcess, System } from "../system.ts";
import { someOf } from "../text.ts";
import type { Context } from "./context.ts";
import { type Client, TreeRecord } from "./record.ts";

/** The processes that were running at one moment. */
export class Processes {
  /** Asked for only where a name or a time is needed. */
  readonly described = once(() => this.system.launcher.describe());

  private constructor(
    private readonly system: System,
    private readonly host: string,
    private readonly running: RunningProcess[],
  ) {}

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
    if (running.some(({ pid }) => pid === Deno.pid)) return new Processes(system, host, running);
    throw new Failure(
      "cannot tell which processes are running",
      `install ${platform.tools.processes}`,
    );
  }

  /** Undefined for a process on another host. */
  isAlive({ pid, host }: Client): boolean | undefined {
    return host === this.host ? this.running.some((process) => process.pid === pid) : undefined;
  }

  /** Those that have their directory in the folder. */
  async inside(folder: string): Promise<DescribedProcess[]> {
    const pids = this.running.filter(({ directory }) => directory && isWithin(folder, directory))
      .map(({ pid }) => pid);
    if (pids.length === 0) return [];
    const described = await this.described();
    if (described.length === 0) {
      return pids.map((pid) => ({
        pid,
        parent: 0,
        startedAt: 0,
        name: "unknown",
        isMarked: false,
      }));
    }
    return described.filter(({ pid }) => pids.includes(pid));
  }

  /** What onCreate left running, with those of its descendants that are in the folder. */
  async leftoversOf(record: TreeRecord, folder: string): Promise<DescribedProcess[]> {
    const recorded = ("usedAt" in record && record.leftovers || []).filter(({ host }) =>
      host === this.host
    );
    if (recorded.length === 0) return [];
    const described = await this.described();
    const own = described.filter((now) => recorded.some((one) => isSameProcess(one, now)));
    const family = familyOf(own.map(({ pid }) => pid), described);
    return [
      ...new Set([
        ...own,
        ...(await this.inside(folder)).filter(({ pid }) => family.includes(pid)),
      ]),
    ];
  }

  /** Why a tree counts as in use, if it does. What wthook itself started there is no use. */
  async useOf(record: TreeRecord, folder: string): Promise<string | undefined> {
    if (record.state === "active" && record.clients.some((client) => this.isAlive(client))) {
      return "its Claude Code is running";
    }
    const own = await this.leftoversOf(record, folder);
    const inside = (await this.inside(folder)).filter((one) => !own.includes(one));
    if (inside.length === 0) return undefined;
    return `process ${someOf(inside.map(describeProcess))} ${
      inside.length > 1 ? "are" : "is"
    } inside`;
  }
}

export const describeProcess = ({ pid, name }: Pick<DescribedProcess, "pid" | "name">): string =>
  `${pid} (${name})`;

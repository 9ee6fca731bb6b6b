import { basename } from "@std/path";
import { topOf } from "../files/read.ts";
import { type Environment, platform } from "../platform.ts";
import { delay, familyOf, isSameProcess, start } from "../process.ts";
import type { DescribedProcess, Launcher, Programs } from "../system.ts";
import { decode, lines, SECOND } from "../text.ts";

/** Enough for git to remove its lock files. Claude Code itself waits only 1.5 s. */
const STOP_GRACE_MS = 150;
const END_GRACE_MS = 5 * SECOND;

export function processServices(
  { descendants: tool }: Programs,
  env: Environment,
): Pick<Launcher, "stop" | "describe" | "end"> {
  async function ask(...args: string[]): Promise<string> {
    if (!tool) return "";
    const options = { cwd: topOf(tool), env: { ...env, LC_ALL: "C", TZ: "UTC" } };
    return decode((await start([tool, ...args], options).output()).stdout);
  }

  async function describe(marker?: string): Promise<DescribedProcess[]> {
    if (platform.os === "windows") return [];
    const [table, environments] = await Promise.all([
      ask(
        "-A",
        ...["pid=", "ppid=", "stat=", "lstart=", "comm="].flatMap((column) => ["-o", column]),
      ),
      marker ? ask("axeww", "-o", "pid=", "-o", "command=") : "",
    ]);
    const marked = new Set(
      lines(environments).filter((line) => line.includes(marker!)).map((line) => parseInt(line)),
    );
    // A process in the state Z has ended.
    const rows = table.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(\w+ +\w+ +\d+ [\d:]+ \d+) +(.*)$/gm);
    return Array.from(rows, ([, pid, parent, time, name]) => ({
      pid: Number(pid),
      parent: Number(parent),
      startedAt: Date.parse(`${time} UTC`),
      name: basename(name!.trim()),
      isMarked: marked.has(Number(pid)),
    }));
  }

  async function stillRunning(processes: DescribedProcess[]): Promise<DescribedProcess[]> {
    return (await describe()).filter((now) => processes.some((one) => isSameProcess(one, now)));
  }

  return {
    describe,

    async stop(pid) {
      if (platform.os === "windows") return void await ask("/pid", String(pid), "/t", "/f");
      const family = familyOf([pid], await describe());
      signal(family, "SIGTERM");
      await delay(STOP_GRACE_MS);
      signal(family, "SIGKILL");
    },

    async end(processes) {
      for (const name of ["SIGTERM", "SIGKILL"] as const) {
        let left = await stillRunning(processes);
        signal(left.map(({ pid }) => pid), name);
        for (
          const deadline = Date.now() + END_GRACE_MS;
          left.length > 0 && Date.now() < deadline;
          await delay(50)
        ) {
          left = await stillRunning(left);
        }
      }
    },
  };
}

function signal(pids: number[], name: Deno.Signal): void {
  for (const pid of pids) {
    try {
      Deno.kill(pid, name);
    } catch {
      // It has ended, or now belongs to another user through sudo.
    }
  }
}

import { join } from "@std/path";
import { cpus } from "node:os";
import { lock } from "../../lib/files/lock.ts";
import { at } from "../../lib/files/paths.ts";
import { fingerprint, namesIn, textOf } from "../../lib/files/read.ts";
import { isWithin } from "../../lib/platform_paths.ts";
import { delay } from "../../lib/process.ts";
import { BACKGROUND_LOCK } from "../../lib/state/store.ts";
import { payload, type Playground } from "../playground/home.ts";
import { type Checkout, CheckoutFolder } from "../playground/projects.ts";
import { sh } from "../shell.ts";
import { Figures } from "./figures.ts";
import { filesOf } from "./trees.ts";

const SAMPLED_FILES = 300;

/** One project, with both ways of making and removing its worktrees. */
export class Rig {
  readonly figures = new Figures();
  readonly #files: string[];
  #made = 0;

  constructor(readonly playground: Playground, readonly project: Checkout) {
    this.#files = filesOf(project.path);
  }

  async usualCreate(
    project = this.project,
    path = this.playground.path(`usual-${this.#made++}`),
  ): Promise<Checkout> {
    const { vcs, path: source, server } = project;
    const commands: Record<string, string[]> = {
      git: ["git", "worktree", "add", "-q", "-b", `usual-${this.#made++}`, path],
      hg: ["hg", "clone", "-q", source, path],
      svn: ["svn", "checkout", "-q", server, path],
      jj: ["jj", "workspace", "add", path],
      none: ["cp", "-a", source, path],
    };
    if (project instanceof CheckoutFolder) {
      Deno.mkdirSync(path);
      for (const [name, member] of Object.entries(project.members)) {
        await this.usualCreate(member, join(path, name));
      }
    } else await this.playground.sh(source, ...commands[vcs]!);
    return project.at(path);
  }

  usualRemove({ path, vcs }: Checkout): Promise<string> {
    return vcs === "git"
      ? this.project.run("worktree", "remove", path)
      : this.playground.sh("/", "rm", "-rf", path);
  }

  wthook(args: string[], input?: string): Promise<string> {
    return sh(
      [...this.playground.wthookCommand, ...args],
      this.playground.options({ cwd: this.project.path, input }),
    );
  }

  #createEvent(name = `tree-${this.#made++}`): string {
    return payload("WorktreeCreate", { name, cwd: this.project.path });
  }

  async create(name?: string): Promise<Checkout> {
    return this.project.at(await this.wthook(["hook"], this.#createEvent(name)));
  }

  remove({ path }: Checkout, cwd = this.project.path): Promise<string> {
    return this.wthook(["hook"], payload("WorktreeRemove", { worktree_path: path, cwd }));
  }

  /** Creates a tree while watching the process's own peak memory, which only Linux tells. */
  async createWatched(): Promise<Checkout> {
    const { pid, result } = this.playground.background([...this.playground.wthookCommand, "hook"], {
      input: this.#createEvent(),
    });
    let peak = NaN;
    const watch = setInterval(() => {
      try {
        peak = Number(/VmHWM:\s*(\d+)/.exec(textOf(`/proc/${pid}/status`) ?? "")?.[1] ?? peak);
      } catch {
        // It has just ended.
      }
    }, 5);
    const { stdout } = await result;
    clearInterval(watch);
    this.figures.add("memory", peak / 1024);
    return this.project.at(stdout.trim());
  }

  /** The CPU time of a command with its children, in milliseconds. */
  async cpuOf(args: string[]): Promise<number> {
    const report = this.playground.path("time");
    await this.playground.sh(
      this.project.path,
      "/usr/bin/time",
      "-qo",
      report,
      "-f",
      "%U %S",
      ...this.playground.wthookCommand,
      ...args,
    );
    return 1000 *
      Deno.readTextFileSync(report).split(" ").reduce((sum, part) => sum + Number(part), 0);
  }

  /** Waits for the background to end, and returns the machine's CPU time meanwhile. */
  async settle(): Promise<number> {
    const busy = () =>
      cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
    const before = busy();
    const state = join(this.playground.root, ".wthook");
    while (namesIn(join(state, "jobs")).length > 0) await delay(20);
    (await lock(join(state, "locks", BACKGROUND_LOCK), { lasting: true })).release();
    return busy() - before;
  }

  /** The megabytes that a tree adds to the disk. `du` counts a hard-linked file once. */
  async extraDisk({ path }: Checkout): Promise<number> {
    const megabytes = async (...paths: string[]) => {
      const lines = (await this.playground.sh("/", "du", "-sk", ...paths)).split("\n");
      return parseInt(lines.at(-1)!) / 1024;
    };
    return isWithin(this.project.path, path)
      ? await megabytes(path)
      : await megabytes(this.project.path, path);
  }

  /** Fails unless the tree is a clean checkout with just the project's files. */
  async verify(tree: Checkout, included: string[] = []): Promise<void> {
    const step = Math.ceil(this.#files.length / SAMPLED_FILES);
    let isRight = await tree.status() === "" &&
      filesOf(tree.path).join() === [...this.#files, ...included].sort().join();
    for (const path of this.#files.filter((_, index) => index % step === 0)) {
      isRight &&=
        await fingerprint(at(tree.path, path)) === await fingerprint(at(this.project.path, path));
    }
    if (!isRight) throw new Error(`${tree.path} is not a correct checkout`);
  }
}

import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, join } from "@std/path";
import { deleteTree } from "../../lib/files/delete.ts";
import { lock } from "../../lib/files/lock.ts";
import { exists, isFolder, namesIn, textOf } from "../../lib/files/read.ts";
import { normalEnvironment, platform } from "../../lib/platform.ts";
import { delay } from "../../lib/process.ts";
import { BACKGROUND_LOCK } from "../../lib/state/store.ts";
import { SECOND } from "../../lib/text.ts";
import { attempt, sh, type ShellOptions, spawn } from "../shell.ts";

/** All that is taken from the real environment: what it takes to start a program. */
const INHERITED = ["PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC"];

export type Files = Record<string, string | Uint8Array>;

export function writeFiles(folder: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    ensureDirSync(dirname(join(folder, path)));
    if (typeof content === "string") Deno.writeTextFileSync(join(folder, path), content);
    else Deno.writeFileSync(join(folder, path), content);
  }
}

/** A throw-away folder with a sealed home in it, for the demo, the benchmark and the tests. */
export class Playground {
  readonly folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "wthook-" }));
  readonly home = join(this.folder, "home");
  readonly config = join(this.home, ".claude");
  readonly root = join(this.config, "worktrees");
  readonly env: Record<string, string>;
  readonly #cleanUps: (() => unknown)[] = [];

  constructor(readonly wthookCommand: string[]) {
    const real = normalEnvironment(Deno.env.toObject());
    const temporary = join(this.folder, "tmp");
    this.env = {
      ...Object.fromEntries(Object.entries(real).filter(([name]) => INHERITED.includes(name))),
      HOME: this.home,
      USERPROFILE: this.home,
      APPDATA: this.home,
      TMPDIR: temporary,
      TEMP: temporary,
      [platform.userVariable]: "tester",
      LANG: platform.utf8Locale.LC_ALL ?? "C",
      GIT_CONFIG_NOSYSTEM: "1",
      JJ_CONFIG: join(this.home, ".jj.toml"),
      HGRCPATH: join(this.home, ".hgrc"),
      DENO_NO_UPDATE_CHECK: "1",
    };
    [this.config, temporary].forEach(ensureDirSync);
    writeFiles(this.home, {
      ".gitconfig":
        "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n" +
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n",
      ".jj.toml": '[user]\nname = "Tester"\nemail = "tester@example.invalid"\n' +
        // jj fetches and pushes through git 2.41 or newer.
        `[git]\nexecutable-path = '${real.WTHOOK_TEST_JJ_GIT ?? "git"}'\n`,
      ".hgrc": "[ui]\nusername = Tester <tester@example.invalid>\n",
    });
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  options({ env, ...options }: ShellOptions = {}): ShellOptions {
    return { cwd: this.folder, ...options, clearEnv: true, env: { ...this.env, ...env } };
  }

  sh(cwd: string, ...argv: string[]): Promise<string> {
    return sh(argv, this.options({ cwd }));
  }

  wthook(args: string[], options?: ShellOptions) {
    return attempt([...this.wthookCommand, ...args], this.options(options));
  }

  hook(event: string, fields: object, options?: ShellOptions) {
    return this.wthook(["hook"], { ...options, input: payload(event, fields) });
  }

  settings(values: object): void {
    writeFiles(this.config, { "wthook.json": JSON.stringify(values) });
  }

  /** Starts a program that is stopped when the playground closes, or by `stop`. */
  background(argv: string[], options?: ShellOptions) {
    const { child, result } = spawn(argv, this.options(options));
    const stop = async () => {
      try {
        child.kill("SIGKILL");
      } catch {
        // It has ended by itself.
      }
      await child.status;
    };
    this.onClose(stop);
    return { child, result, stop, pid: child.pid };
  }

  onClose(cleanUp: () => unknown): void {
    this.#cleanUps.unshift(cleanUp);
  }

  /** Waits for wthook's background processes. One that has yet to start finds no job, and writes nothing. */
  async #endBackground(): Promise<void> {
    const state = join(this.root, ".wthook");
    const lockFile = join(state, "locks", BACKGROUND_LOCK);
    const namesRoot = !isFolder(state) ||
      /root/i.test(textOf(join(this.config, "wthook.json")) ?? "");
    if (namesRoot) return void await this.wthook(["gc"]);
    if (!exists(lockFile)) return;
    for (const job of namesIn(join(state, "jobs"))) deleteTree(join(state, "jobs", job));
    (await lock(lockFile, { lasting: true })).release();
  }

  async close(): Promise<void> {
    await this.#endBackground();
    for (const cleanUp of this.#cleanUps) await cleanUp();
    try {
      deleteTree(this.folder);
    } catch {
      // A background process that is just starting has Deno make its cache in the home folder.
      await delay(2 * SECOND);
      deleteTree(this.folder);
    }
  }
}

export function payload(event: string, fields: object): string {
  return JSON.stringify({ hook_event_name: event, session_id: "session-1", ...fields });
}

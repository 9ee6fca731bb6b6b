import { join } from "@std/path";
import { type Environment, platform } from "../../platform.ts";
import { once, type Outcome, required, run, type RunOptions } from "../../process.ts";
import type { System } from "../../system.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { Project, Tree, Workshop } from "../backend.ts";
import { unattended } from "../environment.ts";

/** Settings by their lower-case keys. */
export type Config = Map<string, string>;

export interface CallOptions extends Omit<RunOptions, "cwd"> {
  config?: string[];
  /** Hooks and file-system monitors are the project's programs, so they are off by default. */
  hooks?: boolean;
}

const NO_HOOKS = [`core.hooksPath=${platform.nullDevice}`, "core.fsmonitor=false"];
// Commits that were left behind are found through the log, so it is always kept.
const ALWAYS = [
  "core.logAllRefUpdates=true",
  "core.longpaths=true",
  "submodule.recurse=false",
  "gc.auto=0",
];

/** git, aimed at one repository or working tree. */
export class Git {
  constructor(
    readonly system: System,
    readonly folder: string,
    private readonly location: string[] = [],
    private readonly env: Environment = {},
  ) {}

  /** With both paths given, git never falls through to a repository further up. */
  static at(system: System, folder: string, gitDir: string): Git {
    return new Git(system, folder, [`--git-dir=${gitDir}`, `--work-tree=${folder}`]);
  }

  withIndex(file: string): Git {
    return new Git(this.system, this.folder, this.location, { GIT_INDEX_FILE: file });
  }

  try(args: string[], options: CallOptions = {}): Promise<Outcome> {
    const config = [...ALWAYS, ...options.hooks ? [] : NO_HOOKS, ...options.config ?? []];
    const flags = [...this.location, ...config.flatMap((setting) => ["-c", setting])];
    return run(this.system, [this.system.programs.git!, ...flags, ...args], {
      ...options,
      cwd: this.folder,
      env: { ...unattended(this.system.env), ...this.env, ...options.env },
    });
  }

  async run(args: string[], options?: CallOptions): Promise<string> {
    const command = args.find((argument) => !argument.startsWith("-"));
    return required(`git ${command}`, await this.try(args, options));
  }

  async succeeds(args: string[], options?: CallOptions): Promise<boolean> {
    return (await this.try(args, options)).code === 0;
  }

  /** The one line that a query prints, or undefined if it fails. */
  async answer(args: string[]): Promise<string | undefined> {
    const { code, stdout } = await this.try(args);
    return code === 0 ? stdout.replace(/\n$/, "") : undefined;
  }

  commit(revision: string): Promise<string | undefined> {
    return this.answer(["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{commit}`]);
  }

  /** Each commit that the ref has been at, newest first, with what took it there. */
  async reflog(ref: string): Promise<{ commit: string; action: string }[]> {
    const log = await this.answer([
      "log",
      "-g",
      "--no-show-signature",
      "--format=%H %gs",
      ref,
      "--",
    ]);
    return lines(log ?? "").map((line) => {
      const [commit = "", ...words] = line.split(" ");
      return { commit, action: words.join(" ") };
    });
  }

  /** Every key and value, in order. */
  async settings(...source: string[]): Promise<[string, string][]> {
    return nulSeparated(await this.run(["config", "-z", "--list", ...source])).map((entry) => {
      const [key = "", ...value] = entry.split("\n");
      return [key, value.length > 0 ? value.join("\n") : "true"];
    });
  }

  async config(): Promise<Config> {
    return new Map(await this.settings());
  }
}

export const nulTerminated = (paths: string[]): string => paths.map((path) => `${path}\0`).join("");

export const isTrue = (value?: string): boolean => /^(true|yes|on|1)$/i.test(value ?? "");

/** A git project, with the clients for its repository and its trees. */
export class GitProject {
  readonly system: System;
  readonly common: string;
  readonly repository: Git;
  readonly checkout: Git;

  constructor(readonly project: Project, readonly workshop: Workshop) {
    this.system = workshop.system;
    this.common = project.repository!;
    this.repository = new Git(this.system, this.common, [`--git-dir=${this.common}`]);
    this.checkout = new Git(this.system, project.checkout);
  }

  /** The settings as the user's checkout has them. */
  readonly config = once(() => this.checkout.config());

  /** git resolves a relative remote address from the top of the checkout. */
  get withRemotes(): Git {
    return new Git(this.system, this.project.checkout, [`--git-dir=${this.common}`]);
  }

  /** git names an entry after the folder that it was added at, which is the tree's id. */
  entryOf(tree: Pick<Tree, "id">): string {
    return join(this.common, "worktrees", tree.id);
  }

  in(tree: Tree): Git {
    return Git.at(this.system, tree.path, this.entryOf(tree));
  }

  /** For the tree's HEAD and refs, which outlive its files. */
  refsOf(tree: Pick<Tree, "id">): Git {
    return new Git(this.system, this.common, [`--git-dir=${this.entryOf(tree)}`]);
  }

  /** The user's own attributes or ignore file: the configured one, else git's default. */
  userFile(config: Config, key: string, name: string): string {
    const { XDG_CONFIG_HOME, HOME = this.system.env[platform.homeVariable] ?? "" } =
      this.system.env;
    return config.get(key)?.replace(/^~/, () => HOME) ??
      join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", name);
  }

  /** git fails when it lists worktrees while another git is adding one. */
  withEntries<T>(action: () => Promise<T>): Promise<T> {
    return this.workshop.exclusive("entries", action);
  }
}

import { join } from "@std/path";
import { exists } from "../../files/read.ts";
import { type Environment, platform } from "../../platform.ts";
import { once, required, run, type RunOptions, type RunResult } from "../../process.ts";
import type { System } from "../../system.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { unattended } from "../programs.ts";
import type { Project, Tree } from "../tree.ts";
import { entryOf, gitDirOf } from "./layout.ts";

/** Settings by their lower-case keys. */
export type Config = Map<string, string>;

export interface CallOptions extends Omit<RunOptions, "cwd"> {
  config?: string[];
  /** Hooks and file-system monitors are the project's programs, so they are off by default. */
  hooks?: boolean;
}

const NO_HOOKS = [
  `core.hooksPath=${platform.nullDevice}`,
  "core.fsmonitor=false",
  // From git 2.54, settings can define hooks too.
  ...["reference-transaction", "post-index-change", "post-checkout", "post-merge"]
    .map((event) => `hook.${event}.enabled=false`),
];
/** The commands in use that write a ref or an index, and so set off hooks. */
const WRITERS = new Set(
  "add branch checkout cherry-pick clone commit fetch merge read-tree rebase reset sparse-checkout status symbolic-ref update-index update-ref worktree"
    .split(" "),
);
// Commits that were left behind are found through the log, so it is always kept.
const ALWAYS = [
  "core.logAllRefUpdates=true",
  "core.longpaths=true",
  "submodule.recurse=false",
  "gc.auto=0",
];

/** Keeps git from asking a server for LFS objects, or for the blobs of a partial clone. */
export const OFFLINE = {
  config: ["protocol.allow=never", "lfs.url=offline://", "credential.helper="],
};

/** The settings under which wthook runs git, as `git config` lists them. */
export const FORCED = [...ALWAYS, ...NO_HOOKS].map((setting): [string, string] => {
  const [key, value] = setting.split("=");
  return [key!.toLowerCase(), value!];
});

/** git, aimed at one repository or working tree. */
export class Git {
  constructor(
    readonly context: BackendContext,
    readonly folder: string,
    private readonly location: string[] = [],
    private readonly env: Environment = {},
    /** git 2.54 switches a hook off only by its own name. */
    private readonly hookNames: () => Promise<string[]> = () => Promise.resolve([]),
  ) {}

  get system(): System {
    return this.context.system;
  }

  get gitDir(): string {
    return this.location[0]?.replace("--git-dir=", "") ?? gitDirOf(this.folder)!;
  }

  /** Another working tree. With `gitDir`, git never falls through to a repository further up. */
  at(folder: string, gitDir?: string): Git {
    const location = gitDir ? [`--git-dir=${gitDir}`, `--work-tree=${folder}`] : [];
    return new Git(this.context, folder, location, {}, this.hookNames);
  }

  /** A repository alone, from the same folder. */
  withGitDir(gitDir: string): Git {
    return new Git(this.context, this.folder, [`--git-dir=${gitDir}`], {}, this.hookNames);
  }

  withIndex(file: string): Git {
    const env = { GIT_INDEX_FILE: file };
    return new Git(this.context, this.folder, this.location, env, this.hookNames);
  }

  async try(args: string[], options: CallOptions = {}): Promise<RunResult> {
    const command = args.find((argument) => argument !== "--literal-pathspecs")!;
    const writes = WRITERS.has(command) && (command !== "worktree" || args[1] === "add");
    const named = writes
      ? (await this.hookNames()).map((name) => `hook.${name}.enabled=false`)
      : [];
    const config = [
      ...command === "config" ? [] : ALWAYS,
      ...options.hooks ? [] : [...NO_HOOKS, ...named],
      ...options.config ?? [],
    ];
    const flags = [...this.location, ...config.flatMap((setting) => ["-c", setting])];
    return await run(this.system, [this.system.programs.git!, ...flags, ...args], {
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
    const format = ["--no-show-signature", "--format=%H %gs"];
    const log = await this.answer(["log", "-g", ...format, ref, "--"]);
    return lines(log ?? "").map((line) => {
      const [commit = "", ...words] = line.split(" ");
      return { commit, action: words.join(" ") };
    });
  }

  /** Every key and value, in order. */
  async settings(...source: string[]): Promise<[string, string][]> {
    return nulSeparated(await this.run(["config", "-z", "--list", ...source], { hooks: true })).map(
      (entry) => {
        const [key = "", ...value] = entry.split("\n");
        return [key, value.length > 0 ? value.join("\n") : "true"];
      },
    );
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

  constructor(readonly project: Project, readonly context: BackendContext) {
    this.system = context.system;
    this.common = project.repository!;
    const hookNames = async () =>
      [...(await this.config()).keys()].flatMap((key) =>
        /^hook\.(.+)\.event$/.exec(key)?.[1] ?? []
      );
    this.checkout = new Git(context, project.checkout, [], {}, hookNames);
    this.repository = this.checkout.at(this.common).withGitDir(this.common);
  }

  /** The settings as the user's checkout has them. */
  readonly config = once(() =>
    (exists(this.project.checkout) ? this.checkout : this.repository).config()
  );

  /** git resolves a relative remote address from the top of the checkout. */
  get withRemotes(): Git {
    return this.checkout.withGitDir(this.common);
  }

  in(tree: Tree): Git {
    return this.checkout.at(tree.path, entryOf(tree));
  }

  /** For the tree's HEAD and refs, which outlive its files. */
  refsOf(tree: Pick<Tree, "id" | "project">): Git {
    return this.repository.withGitDir(entryOf(tree));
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
    return this.context.exclusive("entries", action);
  }
}

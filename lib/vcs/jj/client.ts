import { Failure } from "../../errors.ts";
import { at, foldersOf } from "../../files/paths.ts";
import { exists, modifiedAt } from "../../files/read.ts";
import { required, run, type RunOptions, type RunResult } from "../../process.ts";
import { nulSeparated } from "../../text.ts";
import type { BackendContext, Tree } from "../backend.ts";
import { GITIGNORE, walkUnignored } from "../ignore_files.ts";
import { unattended } from "../systems.ts";

export type JjTree = Tree<{
  workspace: string;
  /** The change of its base, which outlasts a rewrite. */
  change: string;
  /** When it was made, as jj reads a date. */
  since: string;
}>;

export interface FileChange {
  status: string;
  from: string;
  path: string;
}

/** jj's string literals are JSON's, apart from the escapes for control characters. */
export const literal = (text: string): string =>
  `"${
    text.replace(/["\\]/g, "\\$&").replace(/[^ -~\x80-\uffff]/g, (one) =>
      `\\x${one.charCodeAt(0).toString(16).padStart(2, "0")}`)
  }"`;

export const exactFiles = (paths: string[]): string[] =>
  paths.map((path) => `root-file:${literal(path)}`);

/** For the files, a merge counts as its newest parent. */
export const PARENT = "latest(@-)";

export const isStale = ({ stderr }: RunResult): boolean => /workspace update-stale/.test(stderr);

const FIXED = ["--no-pager", "--color=never", "--config=snapshot.auto-update-stale=false"];

/** jj, aimed at one workspace. Unless it is asked to, it leaves the working copy alone. */
export class Jj {
  /** In wthook's own trees, wthook's own calls never begin to track a file. */
  constructor(
    readonly context: BackendContext,
    readonly folder: string,
    private readonly isTree = false,
  ) {}

  in({ path }: Pick<Tree, "path">): Jj {
    return new Jj(this.context, path, true);
  }

  /** Runs a command as the user would, which snapshots the working copy. */
  try(args: string[], options: Partial<RunOptions> = {}): Promise<RunResult> {
    const { system } = this.context;
    const untracking = this.isTree && !args.includes("snapshot.auto-track")
      ? ["--config=snapshot.auto-track='none()'"]
      : [];
    const argv = [system.programs.jj!, "-R", this.folder, ...FIXED, ...untracking, ...args];
    return run(system, argv, { ...options, cwd: this.folder, env: unattended(system.env) });
  }

  async run(args: string[]): Promise<string> {
    return required(`jj ${args[0]}`, await this.try(args));
  }

  /** Runs a command on what was last snapshotted. */
  async read(args: string[], options?: Partial<RunOptions>): Promise<string> {
    return required(`jj ${args[0]}`, await this.try(["--ignore-working-copy", ...args], options));
  }

  async log(revset: string, template = "commit_id"): Promise<string[]> {
    return nulSeparated(
      await this.read([
        "log",
        "--no-graph",
        `--revisions=${revset}`,
        `--template=${template} ++ "\\0"`,
      ]),
    );
  }

  async files(revision: string): Promise<string[]> {
    return nulSeparated(
      await this.read(["file", "list", `--revision=${revision}`, '--template=path ++ "\\0"']),
    );
  }

  async conflicted(revision: string): Promise<string[]> {
    const listed = await this.log(
      `(${revision}) & conflicts()`,
      'self.conflicted_files().map(|file| file.path()).join("\\0")',
    );
    return [...new Set(listed)];
  }

  async diff(from: string, to = "@"): Promise<FileChange[]> {
    const template =
      '--template=status ++ "\\0" ++ source.path() ++ "\\0" ++ target.path() ++ "\\0"';
    const fields = nulSeparated(await this.read(["diff", `--from=${from}`, `--to=${to}`, template]))
      .values();
    return Array.from(
      fields,
      (status) => ({ status, from: fields.next().value!, path: fields.next().value! }),
    );
  }

  /** Does what `jj status` does. False if the working copy is stale. */
  async snapshot(): Promise<boolean> {
    const outcome = await this.try(["util", "snapshot", "--quiet"]);
    if (!isStale(outcome)) required("jj util snapshot", outcome);
    return outcome.code === 0;
  }

  staleFailure(): Failure {
    return new Failure(
      `the jj workspace ${this.folder} is stale`,
      "run `jj workspace update-stale` there, then retry",
    );
  }

  /**
   * Snapshots a tree. One whose commit was rewritten from another workspace is brought up to date,
   * but not if it has newer edits: jj would move those off the disk, into a divergent commit.
   */
  async sync(outputs: string[]): Promise<void> {
    if (await this.snapshot()) return;
    const recordedAt = modifiedAt(at(this.folder, ".jj/working_copy/tree_state"));
    let isEdited = false;
    walkUnignored(this.folder, {
      dialects: [GITIGNORE],
      versioned: await versionedAt(this, "@"),
      // A deletion shows only in the time of its folder.
      visit: ({ path }) =>
        !outputs.includes(path) && !(isEdited ||= modifiedAt(at(this.folder, path)) > recordedAt),
    });
    const isShort = (await this.files("@")).some((path) =>
      !path.includes("/") && !exists(at(this.folder, path))
    );
    if (isEdited || (isShort && modifiedAt(this.folder) > recordedAt)) throw this.staleFailure();
    await this.run(["workspace", "update-stale"]);
  }
}

/** The files of a revision, with the folders above them. */
export async function versionedAt(jj: Jj, revision: string): Promise<Set<string>> {
  const files = await jj.files(revision);
  return new Set([...files, ...foldersOf(files)]);
}

import { Failure } from "../../errors.ts";
import { foldersOf } from "../../files/paths.ts";
import {
  batches,
  required,
  run,
  type RunOptions,
  type RunResult,
  together,
} from "../../process.ts";
import { nulSeparated } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { unattended } from "../programs.ts";
import type { Tree } from "../tree.ts";

export type JjTree = Tree<{
  workspace: string;
  /** The changes of its base, which outlast a rewrite. Those of a merge have spaces between them. */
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

const isStale = ({ stderr }: RunResult): boolean => /workspace update-stale/.test(stderr);

/** Whether a command may add to the operation log. Writing the files of a new tree does not. */
function isOperation([first = "", second = ""]: string[]): boolean {
  const isReading = /^--(ignore-working-copy|at-operation)/.test(first);
  return isReading ? ["workspace", "abandon"].includes(second) : first !== "sparse";
}

const FIXED = [
  ...["--no-pager", "--color=never"],
  ...["snapshot.auto-update-stale", "ui.quiet", "ui.log-word-wrap"].map((key) =>
    `--config=${key}=false`
  ),
];

/** For each stale tree, the operation at which its files were last recorded. It is read as of then. */
const STALE_SINCE = new Map<string, string>();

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
    const start = () =>
      run(system, argv, { ...options, cwd: this.folder, env: unattended(system.env) });
    // After it has merged operations that ran side by side, jj can refuse a workspace that is fine.
    return isOperation(args) ? this.context.exclusive("operations", start) : start();
  }

  async run(args: string[]): Promise<string> {
    return required(`jj ${args[0]}`, await this.try(args));
  }

  /** Runs a command on what was last snapshotted. */
  async read(args: string[], options?: Partial<RunOptions>): Promise<string> {
    // The sparse patterns belong to the working copy, and to no operation.
    const operation = args[0] !== "sparse" && STALE_SINCE.get(this.folder);
    return required(
      `jj ${args[0]}`,
      await this.try(
        [operation ? `--at-operation=${operation}` : "--ignore-working-copy", ...args],
        options,
      ),
    );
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

  diff(from: string, to = "@"): Promise<FileChange[]> {
    return this.#diff([`--from=${from}`, `--to=${to}`]);
  }

  /** What the working copy has changed. For a merge, against what its parents come to together. */
  pending(commit = "@"): Promise<FileChange[]> {
    return this.#diff([`--revisions=${commit}`]);
  }

  async #diff(range: string[]): Promise<FileChange[]> {
    const template =
      '--template=status ++ "\\0" ++ source.path() ++ "\\0" ++ target.path() ++ "\\0"';
    const fields = nulSeparated(await this.read(["diff", ...range, template]))
      .values();
    return Array.from(
      fields,
      (status) => ({ status, from: fields.next().value!, path: fields.next().value! }),
    );
  }

  /** By itself, jj would pass over a file that is large or ignored. */
  async track(paths: string[]): Promise<void> {
    for (const batch of batches(exactFiles(paths))) {
      await this.run(["file", "track", "--include-ignored", "--", ...batch]);
    }
  }

  /** Does what `jj status` does. False if the working copy is stale. */
  async snapshot(): Promise<boolean> {
    const outcome = await this.try(["util", "snapshot", "--quiet"]);
    const operation = /(?:since|copy's) operation (\w+)/.exec(outcome.stderr)?.[1];
    if (this.isTree && operation) STALE_SINCE.set(this.folder, operation);
    else if (!isStale(outcome)) required("jj util snapshot", outcome);
    else if (this.isTree) throw this.staleFailure();
    return outcome.code === 0;
  }

  staleFailure(): Failure {
    return new Failure(
      `the jj workspace ${this.folder} is stale`,
      "run `jj workspace update-stale` there, squash any divergent commit that it makes back into @, and retry",
    );
  }

  async updateStale(): Promise<void> {
    STALE_SINCE.delete(this.folder);
    await this.run(["workspace", "update-stale"]);
  }
}

/** The files of the working copy's parents, with the folders above them. A snapshot may be taken meanwhile. */
export async function committedIn(jj: Jj): Promise<Set<string>> {
  const [parents, ofNewest] = await together([jj.log("@-"), jj.files("latest(@-)")]);
  const files = parents.length > 1 ? await filesOfMergedParents(jj) : ofNewest;
  return new Set([...files, ...foldersOf(files)]);
}

async function filesOfMergedParents(jj: Jj): Promise<string[]> {
  const [commit] = await jj.log("@");
  const [present, pending] = await together([jj.files(commit!), jj.pending(commit)]);
  const files = new Set(present);
  for (const { status, path } of pending) if (status !== "modified") files.delete(path);
  for (const { status, from } of pending) if (status !== "added") files.add(from);
  return [...files];
}

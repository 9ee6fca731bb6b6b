import type { Environment } from "./platform.ts";

/** Absolute paths of the programs that this run may start, by name or purpose. */
export type Programs = Record<string, string | undefined>;

export interface Link {
  path: string;
  target: string;
  type: "file" | "dir" | "junction";
}

export interface DescribedProcess {
  pid: number;
  parent: number;
  startedAt: number;
  name: string;
  /** Whether its environment holds the text that was asked for. */
  isMarked: boolean;
}

/** What the confined worker cannot do for itself, and asks of the launcher. */
export interface Launcher {
  symlink(links: Link[]): Promise<void>;
  /** Fills the new folder `to` with hard links to the unchanging files in `from`, or to those at `paths`. */
  linkUnchanging(from: string, to: string, paths?: string[]): Promise<void>;
  /** The bytes that are free on the folder's disk, or 0 if that cannot be told. */
  freeBytes(folder: string): Promise<number>;
  /** Runs the end of wthook's own command line with the terminal. Returns its exit code. */
  exec(argv: string[], cwd: string, env: Environment): Promise<number>;
  /** Shows the text in the user's pager. False if there is none. */
  page(text: string): Promise<boolean>;
  /** Ends a program that this process started, with its descendants. */
  stop(pid: number): Promise<void>;
  /** All processes. There are none on Windows, which does not tell that much. */
  describe(marker?: string): Promise<DescribedProcess[]>;
  /** Asks those to end that are still the same processes, and kills the ones that do not. */
  end(processes: DescribedProcess[]): Promise<void>;
}

/** The outside world, as the library is handed it. */
export interface System {
  env: Environment;
  programs: Programs;
  launcher: Launcher;

  /** When this machine was last started. */
  bootedAt: number;
  /** Aborted when the process is asked to stop. */
  signal?: AbortSignal;
  /** Reports something that the user should know, though nothing failed. Never a secret. */
  note(text: string): void;
  /** Names the step under way, in case it takes long. */
  progress(step: string): void;
}

import type { Environment, Tool } from "./platform.ts";

/** Absolute paths of the programs that this run may start. */
export type Programs = Partial<
  Record<Tool | "git" | "svn" | "svnversion" | "svnadmin" | "hg", string>
>;

export interface Link {
  path: string;
  target: string;
  type: "file" | "dir" | "junction";
}

/** What the confined worker cannot do for itself, and asks of the launcher. */
export interface Launcher {
  symlink(links: Link[]): Promise<void>;
  /** Fills the new folder `to` with hard links to all files of an svn pristine store, or some. */
  linkPristines(from: string, to: string, checksums?: string[]): Promise<void>;
  /** Ends a program that this process started, with its descendants. */
  stop(pid: number): Promise<void>;
}

/** The outside world, as the library is handed it. */
export interface System {
  env: Environment;
  programs: Programs;
  launcher: Launcher;
  /** False in the background, where nobody would see a refused password. */
  mayUseServer: boolean;
  /** Aborted when the process is asked to stop. */
  signal?: AbortSignal;
  /** Reports something that the user should know, though nothing failed. Never a secret. */
  note(text: string): void;
  /** Names the step under way, in case it takes long. */
  progress(step: string): void;
}

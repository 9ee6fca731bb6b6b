import type { Surroundings } from "../cli/invocation.ts";
import type { Launcher, Programs } from "../system.ts";

/** What a command may change and start. */
export interface Grant {
  write: string[];
  run: string[] | true;
}

export interface Start extends Surroundings {
  args: string[];
  /** A hook's standard input, unless that is a terminal. */
  input?: string;
  /** What the worker has until it narrows itself. */
  wide: Grant;
}

export interface Exit {
  exitCode: number;
  /** The arguments of the background process, if one is wanted. */
  background?: string[];
}

export type ToWorker =
  | { type: "start"; start: Start }
  | { type: "stop" }
  | { type: "reply"; id: number; value?: unknown; error?: string };

export type ToLauncher =
  /** Sent once, before the worker runs a command. The launcher's services keep to that grant. */
  | { type: "confined"; writable: string[] }
  /** The settings name other programs, which a worker can be granted only as it starts. */
  | { type: "restart"; programs: Programs }
  | { type: "call"; id: number; service: keyof Launcher; args: unknown[] }
  | { type: "end"; exit: Exit };

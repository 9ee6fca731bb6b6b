import type { Launcher } from "../system.ts";

/** What a command may change and start. */
export interface Grant {
  write: string[];
  run: string[] | true;
}

export interface Exit {
  exitCode: number;
  wantsBackground: boolean;
}

export type ToWorker<Task> =
  | { type: "start"; task: Task }
  | { type: "stop" }
  | { type: "reply"; id: number; value?: unknown; error?: string };

export type ToLauncher =
  | { type: "call"; id: number; service: keyof Launcher; args: unknown[] }
  | { type: "end"; exit: Exit };

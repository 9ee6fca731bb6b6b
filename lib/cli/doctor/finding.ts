import type { Context } from "../../state/context.ts";
import type { Invocation } from "../invocation.ts";

export interface Finding {
  check: string;
  /** "fail" means that worktrees will not work; "warn", not as the user would expect. */
  status: "ok" | "warn" | "fail";
  message: string;
  fix?: string;
}

export type Result = Omit<Finding, "check">;

/** A check that throws has failed, with the error's hint as its fix. */
export type Check = (invocation: Invocation, context: Context) => Result[] | Promise<Result[]>;

export const ok = (message: string): Result => ({ status: "ok", message });
export const warn = (message: string, fix: string): Result => ({ status: "warn", message, fix });
export const fail = (message: string, fix: string): Result => ({ status: "fail", message, fix });

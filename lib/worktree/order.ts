import type { Request } from "../vcs/backend.ts";
import type { Origin } from "./locate.ts";
import type { Client } from "./record.ts";
import type { settingsFor } from "./trust.ts";

/** A wish for a worktree, with Claude Code's own `worktree` settings. */
export interface Order {
  name: string;
  origin: Origin;
  baseRef: "fresh" | "head";
  revision?: string;
  sparsePaths: string[];
  symlinkDirectories: string[];
  session?: string;
  client?: Client;
  trustProject?: boolean;
}

export type TreeSettings = Awaited<ReturnType<typeof settingsFor>>;

export function requestFor(order: Order, branchTemplate?: string): Request {
  const { name, baseRef, revision, sparsePaths, origin: { caller, untrusted } } = order;
  const branch = branchTemplate?.replaceAll("{name}", name.replaceAll("/", "+"));
  return { name, baseRef, revision, sparsePaths, caller, untrusted, branch };
}

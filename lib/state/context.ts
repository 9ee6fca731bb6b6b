import { deleteTree } from "../files/delete.ts";
import { holding, lock } from "../files/lock.ts";
import { SavedSets } from "../files/sets.ts";
import type { Machine } from "../project/layers.ts";
import type { System } from "../system.ts";
import { digest, randomId } from "../text.ts";
import type { Vcs } from "../vcs/backend.ts";
import { openVcs, projectAt } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import type { Store } from "./store.ts";

/** All that one run of the life cycle is given. */
export interface Context {
  system: System;
  machine: Machine;
  /** The current root's store comes first. */
  stores: [Store, ...Store[]];
  allowedRoots: string[];
  host: string;
  user: string;
  /** What the command is about, for the log. */
  subject: string;
  /** Ids that new trees may take. Their entries in a repository have been granted. */
  newIds: string[];
  /** The scratch folders made so far. */
  scratches: string[];
  /** Says whether a background process is to be started when the command ends. */
  wantsBackground(wanted: boolean): void;
}

/** For the steps that must run to their end, such as undoing after a signal. */
export function unstoppable(context: Context): Context {
  return { ...context, system: { ...context.system, signal: undefined } };
}

/** A context whose notes also go to `keep`. */
export function withNotesTo(context: Context, keep: (text: string) => void): Context {
  const note = (text: string) => {
    keep(text);
    context.system.note(text);
  };
  return { ...context, system: { ...context.system, note } };
}

const OPENED = new WeakMap<System, Map<string, Vcs>>();

export function vcsOf(context: Context, project: Project, store = context.stores[0]): Vcs {
  const { system } = context;
  const opened = OPENED.get(system) ?? new Map();
  const key = JSON.stringify([store.root, project.checkout, project.vcs, project.members]);
  const vcs = opened.get(key) ?? openVcs(project, {
    system,
    scratch: () => scratchIn(context, store),
    sets: setsIn(context, store),
    open: (other) => vcsOf(context, other, store),
    projectAt,
    exclusive: (topic, action) => exclusive(context, `${topic} ${project.path}`, action, store),
  });
  OPENED.set(system, opened.set(key, vcs));
  return vcs;
}

/** Runs `action` while no other wthook process works on that topic in the store. */
export async function exclusive<T>(
  context: Context,
  topic: string,
  action: () => Promise<T>,
  store = context.stores[0],
) {
  const file = store.prepare().path("locks", await digest(topic));
  return await holding(await lock(file, context.system), action);
}

export const setsIn = (context: Context, store = context.stores[0]): SavedSets =>
  new SavedSets(store.path("cache"), () => scratchIn(context, store));

/** The name says whose it is, so that clean-up can tell what a crash left. */
export function scratchIn(context: Context, store: Store): string {
  const folder = store.prepare().path(
    "scratch",
    `${randomId()}-${Deno.pid}-${encodeURIComponent(context.host)}`,
  );
  Deno.mkdirSync(folder);
  context.scratches.push(folder);
  return folder;
}

export function scratchOwner(name: string): { pid: number; host: string } {
  const [, pid, ...host] = name.split("-");
  return { pid: Number(pid), host: decodeURIComponent(host.join("-")) };
}

export function deleteScratches(context: Context): void {
  try {
    for (const folder of context.scratches.splice(0)) deleteTree(folder);
  } catch {
    // The command's result stands, and a later sweep takes what is left.
  }
}

export const withoutNotes = (context: Context): Context => ({
  ...context,
  system: { ...context.system, note() {} },
});

// The part of a backend that recognises a project. It runs no program, and loads the other three
// parts only when they are needed.
import { SavedSets } from "../files/sets.ts";
import type { Environment } from "../platform.ts";
import type { System } from "../system.ts";
import type { Delivery } from "./delivery.ts";
import type { StatusReader } from "./status.ts";
import type { Project, Tree } from "./tree.ts";
import type { Trees } from "./trees.ts";

export interface Backend {
  name: string;
  title: string;
  /** Its program, which has its name. */
  program?: {
    minimumVersion: [number, number];
    installHint: string;
  };
  /** The name of its metadata at the top of a checkout. */
  metadata: string;

  /** Its folders of files that never change, from which the launcher may make hard links. */
  unchanging?: RegExp;
  /** Claude Code knows one system. With the others it sees no work, and refuses a tree below that one. */
  knownToClient: boolean;
  /** Whether a listed file is copied even when it is merely unversioned, not ignored. */
  includesUntracked: boolean;
  /** For a system that takes a file with its old size and time as unchanged: when the tree's files were written. */
  checkedOutAt?(tree: Tree): number;

  /** Tells an agent what would carry its work beyond the tree. */
  publishing(tree: Tree): string;
  /** The project whose checkout has its top at `folder`. */
  projectAt?(folder: string): Project | undefined;
  /** The folders that repositories keep for a tree. wthook is let write there. */
  entriesOf?(tree: Pick<Tree, "id" | "project">): string[];
  /** The folders among the user's settings that the system keeps for a tree. wthook is let delete them. */
  settingsFoldersOf?(tree: Pick<Tree, "id" | "project">, env: Environment): string[];
  /** The folders outside a tree that its agent's own commands write to. */
  sharedFolders?(project: Project): string[];
  /** The user's hooks, which an install in a tree can overwrite. wthook is let put them back. */
  hookFolders?(project: Project): string[];
  /** The id of the tree whose metadata is at that path. */
  idAt(path: string): string | undefined;
  /** Those of a tree's files that each mark a repository with no metadata folder. */
  markersAmong?(root: string, files: string[]): string[];
  /** When someone last committed or updated there. A mere `status` does not count. */
  lastActivity?(tree: Tree): number;
  branchOf?(tree: Tree): string | undefined;
  /** If the user has locked the tree against removal: the command that ends that. */
  unlockTreeCommand?(tree: Tree): string | undefined;
  /** The command that frees the server's locks on these files. */
  unlockFilesCommand?(files: string[]): string[];

  trees(): Promise<Part<Trees>>;
  status(): Promise<Part<StatusReader>>;
  delivery(): Promise<Part<Delivery>>;
}

/** The folder in a tree's entry that holds its spare or its trash, if the root is on another filesystem. */
export const STORAGE_IN_ENTRY = "wthook";

export interface Part<T> {
  open(project: Project, context: BackendContext): T;
}

/** A backend that is open on one project. */
export interface Vcs extends Omit<Backend, "trees" | "status" | "delivery"> {
  trees(): Promise<Trees>;
  status(): Promise<StatusReader>;
  delivery(): Promise<Delivery>;
}

/** What a backend may use. */
export interface BackendContext {
  system: System;
  /** A new empty folder on the root's filesystem, deleted when the command ends. */
  scratch(): string;
  sets: SavedSets;
  /** The backend of a member or a part, whatever its system. */
  open(project: Project): Vcs;
  projectAt(folder: string): Project | undefined;
  /** Runs `action` while no other wthook process works on that topic in the project. */
  exclusive<T>(topic: string, action: () => Promise<T>): Promise<T>;
}

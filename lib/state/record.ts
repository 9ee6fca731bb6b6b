import * as z from "zod/mini";
import { VCS_NAMES } from "../vcs/systems.ts";
import { TREE_ID } from "./names.ts";

/** The version of everything that wthook stores. Files of a newer one are left alone. */
export const FORMAT = 3;

const text = z.string();
const number = z.number();
const maybeText = z.optional(text);
const flag = z.optional(z.boolean());

export const StoredProject = z.object({
  vcs: z.enum(VCS_NAMES),
  path: text,
  checkout: text,
  repository: maybeText,
  members: z.optional(
    z.array(z.object({ path: text, vcs: z.enum(VCS_NAMES), repository: maybeText })),
  ),
});

/** A Claude Code process. Its id means something only on its own host. */
export const Client = z.object({ pid: number, host: text });
export type Client = z.infer<typeof Client>;

const WorkSummary = z.object({
  changed: number,
  commits: number,
  other: z.array(text),
  /** Why the check failed, if it did. */
  doubt: maybeText,
  /** Whether the user's checkout has all of it. */
  applied: z.boolean(),
  /** Whether the checkout got all of it, and has dropped or rewritten some. */
  changedSince: flag,
  /** Whether the tree ever held work, or started with the user's. */
  heldWork: flag,
  newIgnored: number,
});
export type WorkSummary = z.infer<typeof WorkSummary>;

export const StoredBase = z.object({
  revision: text,
  label: text,
  source: z.enum(["fresh", "head", "given", "setting", "request"]),
});
/** Nobody but the backend looks inside. */
const BackendState = z.record(text, z.unknown());

const always = {
  id: text.check(z.regex(TREE_ID)),
  project: StoredProject,
  projectFolder: text.check(z.regex(/^(?!\.\.?$|\.wthook$)[^\\/]+$/)),
  /** Empty for a spare. */
  name: text.check(z.regex(/^(?!\.\.?$)[\w./-]*$/)),
  createdAt: number,
  /** Its place is in the checkout's `.claude/worktrees`, and not in the root. */
  inCheckout: flag,
  /** No rename leads from the root to that place, so it is built and trashed in its repository. */
  storedInRepository: flag,
  base: z.optional(StoredBase),
  notes: z.array(text),
  /** In the trash it lies in a folder of this name, as `onRemove` may go by that. */
  trashFolder: z.optional(text.check(z.regex(/^(?!\.\.?$)[\w.+-]+$/))),
  /** The saved sets that it cannot do without. */
  sets: z.optional(z.array(text)),
  backend: BackendState,
};

/** From the moment that a tree has a name, for as long as it can be used. */
const named = {
  ...always,
  usedAt: number,
  slot: number,
  sessions: z.array(text),
  clients: z.array(Client),
  /** Claude Code's file for the session that asked for the tree. */
  transcript: maybeText,
  /** The folder of the project in which that session began, unless it is the top. */
  startedIn: maybeText,
  /** The folder of saved files of its last apply, while that can be undone. */
  lastApply: maybeText,
  /** The checkout or worktree that it was asked for in. */
  madeIn: maybeText,
  /** Work was once seen in it. */
  heldWork: flag,
  /** The files that an update gave conflict markers. */
  marked: z.optional(z.array(text)),
  /** Those in which it kept the agent's side of a conflict, as no markers would fit, with their fingerprints. */
  clashed: z.optional(z.record(text, text)),
  /** An update has saved its work and has yet to put all of it back. */
  isUpdating: flag,
  /** The tree holds a stranger's code. */
  untrusted: flag,
  /** The digest of the project's commands, if a hook vouched for them. */
  vouchedFor: maybeText,
  /** The project's onCreate was not approved, and so did not run. */
  setupSkipped: flag,
  /** The paths that `prepare` made, and the key of each step. */
  outputs: z.optional(z.array(text)),
  preparedAs: z.optional(z.array(text)),
  /** Those of its files that the project does not ignore. They are in place of their folders in `outputs`. */
  exposedOutputs: z.optional(z.array(text)),
  /** Stands for the included files as the steps saw them. */
  includedAs: maybeText,
  /** A step has failed, so the tree is not prepared. */
  failedStep: z.optional(z.object({ cause: text, output: text, outputFile: text })),
  awaitsOnCreate: flag,
  /** It has given up the outputs that the cache has. */
  lacksOutputs: flag,
  /** The `env` setting, with its own values put in. */
  env: z.optional(z.record(text, text)),
  /** What onCreate left running. A process id alone may be another's by now. */
  leftovers: z.optional(z.array(z.object({ pid: number, startedAt: number, host: text }))),
  /** Where its work was last applied. Whether it is still there is checked each time. */
  appliedTo: z.optional(StoredProject),
};

const removed = {
  ...named,
  removedAt: number,
  /** The tree had been deleted by hand. */
  vanished: flag,
  /** onRemove and notify have been started for this removal. */
  commandsStarted: flag,
};

const inState = <S extends string, T extends Record<string, z.ZodMiniType>>(state: S, fields: T) =>
  z.object({ state: z.literal(state), ...fields });

export const TreeRecord = z.discriminatedUnion("state", [
  inState("building", always),
  inState("spare", { ...always, stamp: text }),
  inState("creating", { ...named, movingIntoPlace: flag }),
  inState("active", {
    ...named,
    /** The last end of a session that was announced. */
    lastSessionEnd: maybeText,
    /** A removal was refused, and the user has yet to hear why. */
    refusal: z.optional(z.object({ session: maybeText, work: text })),
    /** It was removed while a program held it in its place. */
    awaitsTrash: flag,
    /** When clean-up last found work here. */
    checkedAt: z.optional(number),
  }),
  inState("leaving", { ...removed, work: z.optional(WorkSummary) }),
  inState("trashed", { ...removed, work: WorkSummary }),
  inState("restoring", { ...removed, work: WorkSummary, formerName: text }),
  inState("deleting", always),
  inState("archived", always),
]);

export type TreeRecord = z.infer<typeof TreeRecord>;
export type Placement = Pick<TreeRecord, "inCheckout" | "storedInRepository">;
export type State = TreeRecord["state"];
export type RecordIn<S extends State> = TreeRecord & { state: S };

/** In these states a tree may be in its place. */
export const PLACED = ["creating", "active", "leaving", "restoring"] as const;
export const NAMED = [...PLACED, "trashed"] as const;
export type Named = typeof NAMED[number];

/** Such a tree's path was never handed out, so it holds nobody's work. */
export const UNFINISHED = ["creating", "building"] as const;

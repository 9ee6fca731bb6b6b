import * as z from "zod/mini";
import { FORMAT } from "../files/json.ts";
import { VCS_NAMES } from "../vcs/backend.ts";

const [text, number, flag] = [z.string(), z.number(), z.boolean()];
const folderName = z.string().check(z.regex(/^(?!\.\.?$|\.wthook$)[^\\/]+$/));

export const ProjectSchema = z.object({
  vcs: z.enum(VCS_NAMES),
  path: text,
  checkout: text,
  repository: z.optional(text),
});

/** A Claude Code process. Its id means something only on its own host. */
export const Client = z.object({ pid: number, host: text });
export type Client = z.infer<typeof Client>;

const Work = z.object({
  changed: number,
  commits: number,
  other: z.array(text),
  /** Why the check failed, if it did. */
  doubt: z.optional(text),
  /** Whether all of it has been applied to the user's checkout. */
  applied: flag,
  newIgnored: number,
});
export type Work = z.infer<typeof Work>;

export const TreeRecord = z.object({
  format: z.literal(FORMAT),
  id: z.string().check(z.regex(/^wt[0-9a-f]{12}$/)),
  state: z.enum([
    "building",
    "spare",
    "creating",
    "active",
    "leaving",
    "trashed",
    "restoring",
    "deleting",
    "archived",
  ]),
  project: ProjectSchema,
  projectFolder: folderName,
  /** Empty for a spare. */
  name: z.string().check(z.regex(/^(?!\.\.?$)[\w./-]*$/)),
  createdAt: number,
  usedAt: number,
  /** What a spare was built from. */
  stamp: z.optional(text),
  /** While creating: the tree has been, or is about to be, moved to its place. */
  landing: z.optional(flag),
  base: z.optional(
    z.object({
      revision: text,
      label: text,
      source: z.enum(["fresh", "head", "given", "request"]),
    }),
  ),
  branch: z.optional(text),
  inherited: z.optional(z.array(text)),
  slot: z.optional(number),
  /** The tree holds a stranger's code. */
  untrusted: z.optional(flag),
  /** The digest of the project's commands, if a hook vouched for them. */
  vouchedFor: z.optional(text),
  /** The project's onCreate was not approved, and so did not run. */
  setupSkipped: z.optional(flag),
  notes: z.array(text),
  sessions: z.array(text),
  clients: z.array(Client),
  /** The last end of a session that was announced. */
  lastEnding: z.optional(text),
  /** A removal was refused, and the user has yet to hear why. */
  refusal: z.optional(z.object({ session: z.optional(text), work: text })),
  /** When clean-up last found work here. */
  checkedAt: z.optional(number),
  /** Set by an apply. Whether the checkout still has the work is checked each time. */
  applied: z.optional(text),
  /** Where to, if that is not the project's own checkout. */
  appliedTo: z.optional(ProjectSchema),
  removedAt: z.optional(number),
  /** The tree had been deleted by hand. */
  vanished: z.optional(flag),
  /** The git branch that it was on when it was removed. */
  attachedTo: z.optional(text),
  /** onRemove and notify have been started for this removal. */
  farewellBegun: z.optional(flag),
  /** While restoring: the name to fall back to. */
  formerName: z.optional(text),
  work: z.optional(Work),
});

export type TreeRecord = z.infer<typeof TreeRecord>;
export type State = TreeRecord["state"];

/** In these states a tree may be in its place. */
export const PLACED: State[] = ["creating", "active", "leaving", "restoring"];

/** Such a tree's path was never handed out, so it holds nobody's work. */
export function isUnfinished({ state }: TreeRecord): boolean {
  return state === "creating" || state === "building";
}

// What a path in a tree is. Nothing here looks at the disk.

export type PathKind =
  /** The agent's, and meant for a commit. */
  | "work"
  /** A private file of the user's, or one like it. It never goes into a commit. */
  | "included"
  /** As the set-up commands left it. */
  | "set up"
  /** What a tool makes again. */
  | "output"
  /** The user's draft, or their answers to Claude Code. */
  | "user's own";

export interface PathFacts {
  /** "versioned" is in the base. "scheduled" is new, and the system has been told of it. */
  tracking: "versioned" | "scheduled" | "untracked" | "ignored";
  /** How the tree got it, as that was recorded. This follows a folder that moves. */
  origin?: "draft" | "included" | "set up" | "output";
  /** Whether the agent has added nothing to what the tree got. */
  isAsGiven: boolean;
  /** Whether the user's list would include such a file. */
  isListed: boolean;
  /** Whether it is the file in which Claude Code saves permissions. */
  isLocalSettings: boolean;
}

export function kindOf(
  { tracking, origin, isAsGiven, isListed, isLocalSettings }: PathFacts,
): PathKind {
  if (origin === "draft" && isAsGiven) return "user's own";
  if (origin === "set up" && isAsGiven) return "set up";
  if (tracking === "versioned") return "work";
  if (isLocalSettings) return "user's own";
  if (origin === "included" || origin === "output") return origin;
  if (tracking === "scheduled") return "work";
  if (isListed) return "included";
  return tracking === "ignored" ? "output" : "work";
}

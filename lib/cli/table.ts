export interface Flag {
  help: string;
  /** The name of its value, if it takes one. */
  value?: string;
  choices?: string[];
}

export interface Command {
  summary: string;
  example: string;
  argument?: string;
  choices?: string[];
  isArgumentOptional?: boolean;
  /** What may follow the argument. */
  more?: "[FILE...]" | "[NAME...]" | "-- COMMAND...";
  /** Whether the argument names an existing worktree. */
  takesWorktree?: boolean;
  flags?: Record<string, Flag>;
}

const scope: Flag = {
  value: "SCOPE",
  choices: ["user", "project", "local"],
  help: "Which settings file to edit",
};
const json: Flag = { help: "Print JSON" };

/** Parsing, help and completions all come from this table. */
export const COMMANDS = {
  install: {
    summary: "Register wthook in Claude Code's settings",
    example: "wthook install --scope user",
    flags: { scope, print: { help: "Only print the JSON, such as for managed settings" } },
  },
  uninstall: {
    summary: "Take wthook out of Claude Code's settings",
    example: "wthook uninstall",
    flags: { scope },
  },
  init: {
    summary: "Write this project's first settings, from what it holds",
    example: "wthook init",
  },
  doctor: {
    summary: "Check the set-up, and name each fix",
    example: "wthook doctor",
    flags: { json },
  },
  create: {
    summary: "Make or reopen a worktree of this project, and print its path",
    example: 'cd "$(wthook create fix-login)"',
    argument: "NAME",
    flags: {
      "base": { value: "REV", help: "Start from this revision or branch" },
      "with-changes": { help: "Start with your pending edits and new files" },
    },
  },
  list: {
    summary: "Show this project's worktrees, trash and spares",
    example: "wthook list --all",
    flags: { all: { help: "Show every project's" }, json, names: { help: "Print only the names" } },
  },
  show: {
    summary: "Show all about one worktree, and how to resume its conversation",
    example: "wthook show fix-login",
    argument: "NAME",
    takesWorktree: true,
    flags: { json },
  },
  path: {
    summary: "Print the path of a worktree that exists",
    example: 'cd "$(wthook path fix-login)"',
    argument: "NAME",
    takesWorktree: true,
  },
  exec: {
    summary: "Run a command in a worktree, with its environment",
    example: "wthook exec fix-login -- npm test",
    argument: "NAME",
    takesWorktree: true,
    more: "-- COMMAND...",
  },
  prepare: {
    summary: "Give a worktree the set-up that it lacks, also one that another tool made",
    example: "wthook prepare fix-login",
    argument: "NAME|PATH",
    isArgumentOptional: true,
    takesWorktree: true,
  },
  update: {
    summary: "Bring a worktree to the newest base, and keep its work",
    example: "wthook update fix-login",
    argument: "NAME",
    takesWorktree: true,
    flags: {
      base: { value: "REV", help: "Move to this revision or branch instead" },
      markers: { help: "Update despite conflicts, with conflict markers" },
    },
  },
  diff: {
    summary: "Print a worktree's work as a unified diff",
    example: "wthook diff fix-login --stat",
    argument: "NAME|PATH",
    takesWorktree: true,
    more: "[FILE...]",
    flags: { stat: { help: "Only sum up each file" } },
  },
  apply: {
    summary: "Merge a worktree's work into the files here, as pending changes",
    example: "wthook apply fix-login --dry-run",
    argument: "NAME|PATH",
    takesWorktree: true,
    more: "[FILE...]",
    flags: {
      "dry-run": { help: "Only report what would change" },
      "undo": { help: "Take back this worktree's last apply" },
      "markers": { help: "Apply despite conflicts, with conflict markers" },
      "again": { help: "Merge all of the work, also what was applied before" },
      "into": { value: "PATH", help: "Merge into this checkout or worktree" },
      "across-branches": { help: "Apply work from another branch" },
    },
  },
  remove: {
    summary: "Remove a worktree; its work goes to the trash",
    example: "wthook remove fix-login",
    more: "[NAME...]",
    argument: "NAME|PATH",
    takesWorktree: true,
    flags: {
      stop: { help: "End the processes in it first" },
      purge: { help: "Delete it now, with its work, secrets and saved copies" },
      yes: { help: "Purge or stop without asking" },
    },
  },
  restore: {
    summary: "Bring a worktree back from the trash, and print its path",
    example: "wthook restore fix-login",
    argument: "NAME",
    takesWorktree: true,
  },
  gc: {
    summary: "Do all pending clean-up now",
    example: "wthook gc --dry-run",
    flags: { "dry-run": { help: "Only report what would go" } },
  },
  warm: {
    summary: "Fill the cache of prepare, and build spare checkouts",
    example: "wthook warm",
    flags: { force: { help: "Run the steps even if they are cached" } },
  },
  trust: { summary: "Show the project's commands, and approve them", example: "wthook trust" },
  hook: {
    summary: "Serve the Claude Code event on standard input",
    example: `echo '{"hook_event_name":"WorktreeCreate","name":"demo"}' | wthook hook`,
    flags: { "trust-project": { help: "Run the project's commands without approval" } },
  },
  completions: {
    summary: "Print a completion script",
    example: "source <(wthook completions bash)",
    argument: "SHELL",
    choices: ["bash", "zsh", "fish", "powershell"],
  },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof COMMANDS;

export const COMMAND_LIST: [string, Command][] = Object.entries(COMMANDS);

export function flagsOf(command: Command): [string, Flag][] {
  return Object.entries({ ...command.flags, help: { help: "Show this help" } });
}

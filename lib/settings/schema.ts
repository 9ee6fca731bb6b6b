import * as z from "zod/mini";

/** The description is also what an error says is allowed. */
function setting<T extends z.ZodMiniType>(schema: T, description: string) {
  const optional = z.optional(schema);
  z.globalRegistry.add(optional as z.ZodMiniType, { description });
  return optional;
}

const text = z.string().check(z.minLength(1));
const commands = (when: string) =>
  setting(z.array(text), `a list of shell commands to run ${when}`);

const overridable = {
  branch: setting(
    z.string().check(z.regex(/^[^\s~^:?*[\\]*\{name\}[^\s~^:?*[\\]*$/)),
    'a git branch name with {name} in it, such as "worktree-{name}"',
  ),
  spares: setting(z.int().check(z.gte(0), z.lte(16)), "a whole number of spare checkouts, 0 to 16"),
  onCreate: commands("in a new worktree"),
  onRemove: commands("in a worktree that has gone to the trash"),
  notify: commands("when a worktree is created, removed or kept"),
};

export const Rule = z.strictObject({
  name: z.string().check(z.regex(/^[\w./*?-]+$/)).register(z.globalRegistry, {
    description: 'a pattern of worktree names with * and ?, such as "agent-*"',
  }),
  ...overridable,
});

export const ProgramPaths = z.strictObject({
  git: setting(text, "the absolute path of git"),
  svn: setting(text, "the absolute path of svn"),
  hg: setting(text, "the absolute path of hg"),
});

/** What only the user and the administrator may set. */
const personal = {
  root: setting(text, "the path of the folder for new worktrees"),
  allowedRoots: setting(
    z.array(text),
    "a list of the folders in which wthook may write and delete",
  ),
  keepDays: setting(z.number().check(z.gte(0)), "a number of days, 0 or more"),
  timeLimitSeconds: setting(
    z.number().check(z.gte(1), z.lte(86_400)),
    "the seconds that an onRemove or notify command may take, 1 to 86400",
  ),
  programs: setting(ProgramPaths, 'an object with the paths of "git", "svn" or "hg"'),
};

export const PERSONAL_KEYS = Object.keys(personal);

export const SettingsFile = z.strictObject({
  $schema: setting(z.string(), "the address of this schema"),
  ...personal,
  ...overridable,
  rules: setting(
    z.array(Rule),
    'a list of objects, each with a "name" pattern and its own settings',
  ),
});

export type SettingsFile = z.infer<typeof SettingsFile>;
export type Overrides = Omit<z.infer<typeof Rule>, "name">;

export const COMMAND_KEYS = ["onCreate", "onRemove", "notify"] as const;
export type CommandKey = typeof COMMAND_KEYS[number];

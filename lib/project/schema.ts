import * as z from "zod/mini";
import { asList } from "../text.ts";
import { SYSTEMS, VCS_CHOICES } from "../vcs/systems.ts";

/** The description is also what an error says is allowed. */
const described = <T extends z.ZodMiniType>(schema: T, description: string): T =>
  schema.check(z.describe(description));

const setting = <T extends z.ZodMiniType>(schema: T, description: string) =>
  described(z.optional(schema), description);

export const descriptionOf = (schema: z.ZodMiniType): string | undefined =>
  z.globalRegistry.get(schema)?.description;

const text = z.string().check(z.minLength(1));
const commands = (when: string) =>
  setting(z.array(text), `a list of shell commands to run ${when}`);

export const STEP_KEYS = {
  run: described(text, "a shell command"),
  inputs: described(
    z.array(text),
    "a list of the files that decide its result, in gitignore syntax",
  ),
  outputs: described(
    z.array(text).check(z.minLength(1)),
    "a list of what it makes, in gitignore syntax",
  ),
  cache: setting(
    z.boolean(),
    "true or false, for whether its outputs are saved for later worktrees",
  ),
};
const PrepareStep = z.strictObject(STEP_KEYS);
export type PrepareStep = z.infer<typeof PrepareStep>;

const overridable = {
  branch: setting(
    z.string().check(z.regex(/^[^\s~^:?*[\\]*\{name\}[^\s~^:?*[\\]*$/)),
    'a git branch name with {name} in it, such as "worktree-{name}"',
  ),
  base: setting(text, "the revision to start from, as for --base"),
  withChanges: setting(
    z.boolean(),
    "true or false, for whether a worktree starts with your pending changes",
  ),
  spares: setting(
    z.int().check(z.gte(0), z.lte(16)),
    "a whole number of spare checkouts, 0 to 16",
  ),
  prepare: setting(
    z.array(PrepareStep),
    'a list of objects, each with "run", "inputs" and "outputs"',
  ),
  env: setting(
    z.record(
      z.string().check(z.regex(/^[A-Za-z_]\w*$/)),
      z.string().check(z.regex(/^(?![\s\S]*\{port(-|\+\d\d))[^\0]*$/)),
    ),
    "an object of variables, whose texts may hold {name}, {slot}, {port} and {port+1} to {port+9}",
  ),
  onCreate: commands("in a new worktree"),
  onRemove: commands("in a worktree that has gone to the trash"),
  notify: commands("when a worktree is created, removed or kept"),
};

export const RULE_KEYS = {
  name: described(
    z.string().check(z.regex(/^[\w./*?-]+$/)),
    'a pattern of worktree names with * and ?, such as "agent-*"',
  ),
  ...overridable,
};

export const PROGRAM_KEYS = Object.fromEntries(
  SYSTEMS.map(({ name }) => [name, setting(text, `the absolute path of ${name}`)]),
);

/** What only the user and the administrator may set. */
const personal = {
  root: setting(text, "the path of the folder for new worktrees"),
  allowedRoots: setting(
    z.array(text),
    "a list of the folders in which wthook may write and delete",
  ),
  keepDays: setting(z.number().check(z.gte(0)), "a number of days, 0 or more"),
  cacheGigabytes: setting(
    z.number().check(z.gte(0)),
    "the most that the saved outputs of prepare and the spares may take, 0 or more",
  ),
  timeLimitSeconds: setting(
    z.number().check(z.gte(1), z.lte(86_400)),
    "the seconds that an onRemove or notify command may take, 1 to 86400",
  ),
  programs: setting(
    z.strictObject(PROGRAM_KEYS),
    `an object with the paths of ${asList(SYSTEMS.map(({ name }) => `"${name}"`), "or")}`,
  ),
};

export const PERSONAL_KEYS = Object.keys(personal);

/** What only a project may set. */
const ownToProject = {
  vcs: setting(z.enum(VCS_CHOICES), asList(VCS_CHOICES.map((name) => `"${name}"`), "or")),
  members: setting(
    z.array(text).check(z.minLength(1), z.maxLength(64)),
    "a list of the checkouts in this folder, 1 to 64",
  ),
};
export const PROJECT_KEYS = Object.keys(ownToProject);

export const SETTINGS_KEYS = {
  $schema: setting(z.string(), "the address of this schema"),
  ...personal,
  ...ownToProject,
  ...overridable,
  rules: setting(
    z.array(z.strictObject(RULE_KEYS)),
    'a list of objects, each with a "name" pattern and its own settings',
  ),
};

export const SettingsFile = z.strictObject(SETTINGS_KEYS);
export type SettingsFile = z.infer<typeof SettingsFile>;
export type Overrides = Pick<SettingsFile, keyof typeof overridable>;

export const OVERRIDE_KEYS = Object.keys(overridable) as (keyof Overrides)[];
export const COMMAND_KEYS = ["prepare", "onCreate", "onRemove", "notify"] as const;
export type CommandKey = typeof COMMAND_KEYS[number];

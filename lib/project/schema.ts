import * as v from "valibot";
import { noList } from "../files/json.ts";
import { asList } from "../text.ts";
import { SYSTEMS, VCS_CHOICES } from "../vcs/systems.ts";

/** The description is also what an error says is allowed. */
const setting = <T extends v.GenericSchema>(schema: T, description: string) =>
  v.pipe(v.optional(schema), v.description(description));

const text = v.pipe(v.string(), v.minLength(1));
const commands = (when: string) =>
  setting(v.array(text), `a list of shell commands to run ${when}`);

export const STEP_KEYS = {
  run: v.pipe(text, v.description("a shell command")),
  inputs: v.pipe(
    v.array(text),
    v.description("a list of the files that decide its result, in gitignore syntax"),
  ),
  outputs: v.pipe(
    v.array(text),
    v.minLength(1),
    v.description("a list of what it makes, in gitignore syntax"),
  ),
};
const PrepareStep = v.strictObject(STEP_KEYS);
export type PrepareStep = v.InferOutput<typeof PrepareStep>;

const overridable = {
  branch: setting(
    v.pipe(v.string(), v.regex(/^[^\s~^:?*[\\]*\{name\}[^\s~^:?*[\\]*$/)),
    'a git branch name with {name} in it, such as "worktree-{name}"',
  ),
  base: setting(text, "the revision to start from, as for --base"),
  withChanges: setting(
    v.boolean(),
    "true or false, for whether a worktree starts with your pending changes",
  ),
  spares: setting(
    v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(16)),
    "a whole number of spare checkouts, 0 to 16",
  ),
  prepare: setting(
    v.array(noList(PrepareStep)),
    'a list of objects, each with "run", "inputs" and "outputs"',
  ),
  onCreate: commands("in a new worktree"),
  onRemove: commands("in a worktree that has gone to the trash"),
  notify: commands("when a worktree is created, removed or kept"),
};

export const RULE_KEYS = {
  name: v.pipe(
    v.string(),
    v.regex(/^[\w./*?-]+$/),
    v.description('a pattern of worktree names with * and ?, such as "agent-*"'),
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
    v.array(text),
    "a list of the folders in which wthook may write and delete",
  ),
  keepDays: setting(v.pipe(v.number(), v.minValue(0)), "a number of days, 0 or more"),
  cacheGigabytes: setting(
    v.pipe(v.number(), v.minValue(0)),
    "the most that the saved outputs of prepare may take, 0 or more",
  ),
  timeLimitSeconds: setting(
    v.pipe(v.number(), v.minValue(1), v.maxValue(86_400)),
    "the seconds that an onRemove or notify command may take, 1 to 86400",
  ),
  programs: setting(
    noList(v.strictObject(PROGRAM_KEYS)),
    `an object with the paths of ${asList(SYSTEMS.map(({ name }) => `"${name}"`), "or")}`,
  ),
};

export const PERSONAL_KEYS = Object.keys(personal);

/** What only a project may set. */
const ownToProject = {
  vcs: setting(v.picklist(VCS_CHOICES), asList(VCS_CHOICES.map((name) => `"${name}"`), "or")),
  members: setting(
    v.pipe(v.array(text), v.minLength(1), v.maxLength(64)),
    "a list of the checkouts in this folder, 1 to 64",
  ),
};
export const PROJECT_KEYS = Object.keys(ownToProject);

export const SETTINGS_KEYS = {
  $schema: setting(v.string(), "the address of this schema"),
  ...personal,
  ...ownToProject,
  ...overridable,
  rules: setting(
    v.array(noList(v.strictObject(RULE_KEYS))),
    'a list of objects, each with a "name" pattern and its own settings',
  ),
};

export const SettingsFile = noList(v.strictObject(SETTINGS_KEYS));
export type SettingsFile = v.InferOutput<typeof SettingsFile>;
export type Overrides = Pick<SettingsFile, keyof typeof overridable>;

export const OVERRIDE_KEYS = Object.keys(overridable) as (keyof Overrides)[];
export const COMMAND_KEYS = ["prepare", "onCreate", "onRemove", "notify"] as const;
export type CommandKey = typeof COMMAND_KEYS[number];

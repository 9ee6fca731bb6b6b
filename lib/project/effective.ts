import type { Layer, Machine } from "./layers.ts";
import {
  COMMAND_KEYS,
  type CommandKey,
  OVERRIDE_KEYS,
  type Overrides,
  type SettingsFile,
} from "./schema.ts";

/** The settings for one worktree. No `spares` means automatic. */
export type Settings = Overrides & Required<Pick<Overrides, CommandKey | "branch" | "env">>;

export interface Subject {
  /** Without a name, no rule applies. */
  name?: string;
  /** Whether the tree holds a stranger's code. */
  untrusted?: boolean;
}

/** The settings in effect, and for each the file that it came from. */
export function effectiveSettings(machine: Machine, project: Layer, { name, untrusted }: Subject) {
  const topOf = ({ file, values }: Layer) => [{ file, values: values as Overrides, pattern: "" }];
  const rulesOf = ({ file, values }: Layer) =>
    (values.rules ?? []).filter((rule) => name !== undefined && matches(rule.name, name))
      .map(({ name: pattern, ...values }) => ({ file, values, pattern }));
  const { user, managed } = machine;
  const own = [user, project];
  const ranked = [...own.map(topOf), ...own.map(rulesOf), topOf(managed), rulesOf(managed)];

  const settings: Settings = {
    branch: "worktree-{name}",
    env: {},
    prepare: [],
    onCreate: [],
    onRemove: [],
    notify: [],
  };
  const sources: Partial<Record<keyof Settings, string>> = {};
  for (const { file, values, pattern } of ranked.flat()) {
    for (const key of OVERRIDE_KEYS) {
      if (values[key] === undefined) continue;
      const runsInTree = key === "prepare" || key === "onCreate" || key === "onRemove";
      // An empty list may always switch commands off.
      if (untrusted && runsInTree && !pattern.startsWith("pr-") && values[key].length > 0) continue;
      Object.assign(settings, {
        [key]: key === "env" ? { ...settings.env, ...values.env } : values[key],
      });
      sources[key] = file;
    }
  }
  return { settings, sources };
}

/** Only "*" and "?" are special, and both match "/" too. */
function matches(pattern: string, name: string): boolean {
  const source = pattern.replaceAll(".", "\\.").replace(/\*+/g, ".*").replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(name);
}

export interface ConfiguredCommand {
  key: CommandKey | "env";
  /** The rule's name pattern, if it stands in a rule. */
  pattern?: string;
  command: string;
  inputs?: string[];
  outputs?: string[];
}

/** All that can run code. A variable can, such as NODE_OPTIONS. */
export function commandsIn(values: SettingsFile): ConfiguredCommand[] {
  return [{ ...values, name: undefined }, ...values.rules ?? []].flatMap((
    group,
  ): ConfiguredCommand[] => [
    ...COMMAND_KEYS.flatMap((key) =>
      (group[key] ?? []).map((one) => {
        const { run: command, ...files } = typeof one === "string" ? { run: one } : one;
        return { key, pattern: group.name, command, ...files };
      })
    ),
    ...Object.entries(group.env ?? {}).map(([name, value]) => ({
      key: "env" as const,
      pattern: group.name,
      command: `${name}=${value}`,
    })),
  ]);
}

export function withoutCommands({ file, values }: Layer): Layer {
  const bare = Object.fromEntries([...COMMAND_KEYS, "env"].map((key) => [key, undefined]));
  return {
    file,
    values: { ...values, ...bare, rules: values.rules?.map((rule) => ({ ...rule, ...bare })) },
  };
}

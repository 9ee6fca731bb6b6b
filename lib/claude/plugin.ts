// A release archive is also a plugin for Claude Code, and the marketplace that offers it.
import { dirname, join } from "@std/path";
import * as z from "zod/mini";
import { parseStored } from "../files/json.ts";
import { at } from "../files/paths.ts";
import { textOf } from "../files/read.ts";
import type { Environment } from "../platform.ts";
import type { Locations } from "../project/locations.ts";
import { hookSettings } from "./registration.ts";
import { readSettings, type SettingsPath } from "./settings.ts";

const NAME = "wthook";
const HOOKS_FILE = "hooks/hooks.json";
export const PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}";

/** The files that make a folder with the executable at `program` a plugin. */
export function pluginFiles(program: string, version: string): Record<string, object> {
  const description = "Ready worktrees for git, Subversion, Mercurial, Jujutsu and plain folders";
  const author = { name: "The wthook authors" };
  return {
    ".claude-plugin/plugin.json": { name: NAME, version, description, author, license: "MIT" },
    ".claude-plugin/marketplace.json": {
      name: NAME,
      description,
      owner: author,
      plugins: [{ name: NAME, source: "./", description }],
    },
    [HOOKS_FILE]: hookSettings({ command: `${PLUGIN_ROOT}/${program}`, args: ["hook"] }),
  };
}

const Enabled = z.object({ enabledPlugins: z.optional(z.record(z.string(), z.unknown())) });
const Installed = z.object({
  plugins: z.record(z.string(), z.array(z.object({ installPath: z.string() }))),
});

/** The hooks file of each wthook plugin that these settings switch on. */
export function pluginHookFiles(
  files: SettingsPath[],
  { config }: Locations,
  env: Environment,
): SettingsPath[] {
  const enabled = Object.assign(
    {},
    ...files.map(({ file }) => readSettings(file, Enabled, {}).enabledPlugins),
  );
  const folder = env.CLAUDE_CODE_PLUGIN_CACHE_DIR || join(config, "plugins");
  const installed =
    parseStored(textOf(join(folder, "installed_plugins.json")), Installed)?.plugins ?? {};
  return Object.entries(installed)
    .filter(([id]) => id.startsWith(`${NAME}@`) && enabled[id] === true)
    .flatMap(([, copies]) => copies.slice(0, 1))
    .map(({ installPath }) => ({ scope: "plugin", file: at(installPath, HOOKS_FILE) }));
}

export const pluginRootOf = ({ file }: SettingsPath): string => dirname(dirname(file));

// What decides the result of an install, beyond the files that a step lists.
import type { PrepareStep } from "../../project/schema.ts";

export interface Toolchain {
  /** Shows in a step's command or patterns that it uses this one. */
  sign: RegExp;
  /** The programs that run it, whichever of its tools the step names. */
  runtimes: string[];
  /** Files in the project that pin a version or change an install. */
  pins: string[];
  /** The same, from the home folder. */
  homeFiles: string[];
  variables: RegExp;
}

const TOOLCHAINS: Toolchain[] = [
  {
    sign: /^/,
    runtimes: [],
    pins: [".tool-versions", "mise.toml", ".mise.toml"],
    homeFiles: [".tool-versions", ".config/mise/config.toml"],
    variables: /^(CC|CXX|(C|CXX|CPP|LD)FLAGS|ARCHFLAGS|(ASDF|MISE)_\w+_VERSION)$|(^|_)SKIP(_|$)/,
  },
  {
    sign: /\b(npm|npx|pnpm|yarn|bun|node|corepack|node_modules)\b/,
    runtimes: ["node"],
    pins: [
      ".nvmrc",
      ".node-version",
      ".npmrc",
      ".yarnrc",
      ".yarnrc.yml",
      "bunfig.toml",
      "pnpm-workspace.yaml",
      ".pnpmfile.cjs",
      ".pnpmfile.mjs",
    ],
    homeFiles: [
      ...[
        ".npmrc",
        ".yarnrc",
        ".yarnrc.yml",
        ".bunfig.toml",
        ".config/pnpm/rc",
        ".config/pnpm/config.yaml",
      ],
      ...["Library/Preferences/pnpm/rc", ".volta/tools/user/platform.json", ".nodenv/version"],
    ],
    variables:
      /^(NODE_ENV|NODENV_VERSION|YARN_\w+|BUN_CONFIG_\w+|p?npm_config_(?!user_agent|cache$|loglevel)\w+)$/i,
  },
  {
    sign: /\b(uv|pip3?|python[\d.]*|poetry|pdm|pipenv|venv)\b/,
    runtimes: ["python3", "python"],
    pins: [".python-version", "uv.toml", "poetry.toml"],
    homeFiles: [
      ".config/uv/uv.toml",
      ".config/uv/.python-version",
      ".config/pip/pip.conf",
      ".pyenv/version",
    ],
    variables: /^((UV|PIP|POETRY|PDM)_\w+|PYENV_VERSION)$/,
  },
  {
    sign: /\b(bundle|gem|ruby)\b/,
    runtimes: ["ruby"],
    pins: [".ruby-version"],
    homeFiles: [".bundle/config", ".gemrc", ".rbenv/version"],
    variables: /^(BUNDLE_\w+|GEM_(HOME|PATH)|RBENV_VERSION)$/,
  },
  {
    sign: /\b(composer|php)\b/,
    runtimes: ["php"],
    pins: [".php-version"],
    homeFiles: [".config/composer/config.json", ".composer/config.json"],
    variables: /^COMPOSER_\w+$/,
  },
];

export function toolchainsOf({ run, inputs, outputs }: PrepareStep): Toolchain[] {
  const text = [run, ...inputs, ...outputs].join(" ");
  return TOOLCHAINS.filter(({ sign }) => sign.test(text));
}

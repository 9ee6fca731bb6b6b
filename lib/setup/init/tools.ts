// The package managers that `init` knows.
import type { PrepareStep } from "../../project/schema.ts";

/** A sign that something is in use: a file, and what it has to hold. */
export type Sign = [file: string, text?: RegExp];

/** What a sign adds to a step, or to `onCreate`. There, "TOOL" is the package manager. */
export interface Extra {
  sign: Sign;
  inputs?: string[];
  outputs?: string[];
  flag?: string;
  onCreate?: string;
}

export interface Tool extends PrepareStep {
  /** Any one of these will do. They are inputs too. */
  lockFiles: Sign[];
  /** Finds in the lock file the project's own archives and folders that are installed as copies. */
  copied?: RegExp;
  extras?: Extra[];
}

const NODE = {
  inputs: ["**/package.json", "/.npmrc", "/patches/"],
  outputs: ["**/node_modules"],
  copied: /\bfile:([^\s"'#:()}]+)/g,
  extras: [
    { sign: ["package.json", /"(prepare|postinstall)": *"[^"]*husky/], outputs: ["/.husky/_"] },
    { sign: ["package.json", /"@?prisma\b/], inputs: ["*.prisma"] },
    // Nothing tells which files such a script reads.
    {
      sign: ["package.json", /"postinstall": *"(?!(husky( install)?|patch-package)")/],
      onCreate: "TOOL run postinstall",
    },
  ],
} satisfies Partial<Tool>;

/** Of the tools that make the same first output, only the first that is found counts. */
export const TOOLS: Tool[] = [
  {
    ...NODE,
    lockFiles: [["pnpm-lock.yaml"]],
    run: "pnpm install --frozen-lockfile",
    inputs: [...NODE.inputs, "/pnpm-workspace.yaml", "/.pnpmfile.cjs"],
  },
  {
    ...NODE,
    lockFiles: [["yarn.lock", /^__metadata:/m]],
    run: "yarn install --immutable",
    inputs: [...NODE.inputs, "/.yarnrc.yml", "/.yarn/patches/"],
    outputs: [
      ...NODE.outputs,
      "/.pnp.*",
      "/.yarn/cache",
      "/.yarn/unplugged",
      "/.yarn/install-state.gz",
    ],
  },
  { ...NODE, lockFiles: [["yarn.lock"]], run: "yarn install --frozen-lockfile" },
  { ...NODE, lockFiles: [["bun.lock"], ["bun.lockb"]], run: "bun install --frozen-lockfile" },
  { ...NODE, lockFiles: [["package-lock.json"], ["npm-shrinkwrap.json"]], run: "npm ci" },
  {
    lockFiles: [["uv.lock"]],
    run: "uv sync --frozen --all-packages",
    inputs: ["**/pyproject.toml", "/.python-version"],
    outputs: ["/.venv", "*.egg-info"],
    copied: /\b(?:directory|path) = "([^"]+)"/g,
    // uv would take its own earlier build of such a folder.
    extras: [{ sign: ["uv.lock", /\bdirectory = "/], flag: "--reinstall" }],
  },
  {
    lockFiles: [["composer.lock"]],
    run: "composer install --no-interaction",
    inputs: ["/composer.json"],
    outputs: ["/vendor"],
    copied: /"type": "path",\s*"url": "([^"]+)"(?:(?!"dist")[^])*?"symlink": false/g,
    extras: [{
      sign: ["composer.json", /"(classmap|optimize-autoloader)/],
      onCreate: "composer dump-autoload",
    }],
  },
  {
    lockFiles: [["Gemfile.lock"]],
    run: "bundle config set --local path vendor/bundle && bundle install",
    inputs: ["/Gemfile", "*.gemspec", "/.ruby-version"],
    outputs: ["/vendor/bundle", "/.bundle"],
  },
];

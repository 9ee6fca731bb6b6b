// The package managers that `init` knows.
import type { PrepareStep } from "../../project/schema.ts";

/** A sign that something is in use: a file, and what it has to hold. */
export type Sign = [file: string, text?: RegExp];

/** What a sign adds to a step, or to `onCreate`. */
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
  /** Whether it hard-links to a store of its own, which takes less disk than a copy. */
  hasStore?: boolean;
  /** It counts only where no folder above has a step for the same outputs. */
  isLastResort?: boolean;
  extras?: Extra[];
}

const NODE = {
  inputs: ["**/package.json", "/.npmrc", "/patches/"],
  outputs: ["**/node_modules"],
  copied: /\bfile:([^\s"'#:()}]+)/g,
  extras: [
    { sign: ["package.json", /"(prepare|postinstall)": *"[^"]*husky/], outputs: ["/.husky/_"] },
    { sign: ["package.json", /"@?prisma\b/], inputs: ["*.prisma"] },
  ],
} satisfies Partial<Tool>;

/** Of the tools that make the same first output, only the first that is found counts. */
export const TOOLS: Tool[] = [
  {
    ...NODE,
    lockFiles: [["pnpm-lock.yaml"]],
    run: "pnpm install --frozen-lockfile",
    hasStore: true,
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
  {
    ...NODE,
    lockFiles: [["bun.lock"], ["bun.lockb"]],
    run: "bun install --frozen-lockfile",
    hasStore: true,
  },
  { ...NODE, lockFiles: [["package-lock.json"], ["npm-shrinkwrap.json"]], run: "npm ci" },
  {
    ...NODE,
    lockFiles: [["pnpm-workspace.yaml"]],
    run: "pnpm install --no-lockfile",
    hasStore: true,
  },
  {
    ...NODE,
    lockFiles: [["package.json", /"(devD|d)ependencies": *\{\s*"|"workspaces"/]],
    run: "npm install --no-package-lock",
    isLastResort: true,
  },
  {
    lockFiles: [["uv.lock"]],
    run: "uv sync --frozen --all-packages",
    hasStore: true,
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

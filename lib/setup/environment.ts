// The variables of a tree, for its commands and its agent.
import { DELIMITER, join } from "@std/path";
import { exists } from "../files/read.ts";
import type { Environment } from "../platform.ts";
import { isWithin } from "../platform_paths.ts";
import type { Named } from "../state/record.ts";
import { Worktree } from "../state/worktree.ts";
import { withoutRedirection } from "../vcs/programs.ts";

/** Above the usual development ports, and below those that systems hand out by themselves. */
const FIRST_PORT = 21_000;
export const PORTS_PER_TREE = 10;

export const firstPortOf = (slot: number): number => FIRST_PORT + slot * PORTS_PER_TREE;

/** The `env` setting, with the tree's own values put in. */
export function filledIn(
  env: Environment,
  { name, slot }: { name: string; slot: number },
): Environment {
  function valueOf(_: string, word: string, offset = "0"): string {
    if (word === "name") return name;
    return String(word === "slot" ? slot : firstPortOf(slot) + Number(offset));
  }
  return Object.fromEntries(
    Object.entries(env).map((
      [variable, text],
    ) => [variable, text.replace(/\{(name|slot|port(?:\+(\d))?)\}/g, valueOf)]),
  );
}

export function variablesOf({ record, place }: Worktree<Named>): Environment {
  return {
    ...record.env,
    WORKTREE_NAME: record.name,
    WORKTREE_PATH: place,
    WORKTREE_PROJECT: record.project.path,
    WORKTREE_VCS: record.project.vcs,
    WORKTREE_SLOT: String(record.slot),
    WORKTREE_PORT: String(firstPortOf(record.slot)),
  };
}

/** With one of these, a package manager would install somewhere else than in the tree. */
const REDIRECTING = new RegExp(
  `^(${
    [
      "VIRTUAL_ENV|UV_(PROJECT|PROJECT_ENVIRONMENT|WORKING_DIR|WORKING_DIRECTORY|SYSTEM_PYTHON)|PIP_(TARGET|PREFIX|USER|ROOT|PYTHON)",
      "p?npm_config_(prefix|local_prefix|global|location|dir|modules_dir|virtual_store_dir|workspace_dir)|INIT_CWD",
      "BUNDLE_(PATH|GEMFILE|APP_CONFIG|BIN)|COMPOSER|COMPOSER_(VENDOR|BIN)_DIR",
    ].join("|")
  })$`,
  "i",
);

/** The user's environment, without what would aim a command at the user's own checkout or packages. */
export function inheritedEnvironment(
  { context: { system: { env } }, record }: Worktree,
): Environment {
  const isUsersEnvironment = (folder: string) => {
    if (env.VIRTUAL_ENV && isWithin(env.VIRTUAL_ENV, folder)) return true;
    return isWithin(record.project.checkout, folder) && exists(join(folder, "..", "pyvenv.cfg"));
  };
  const kept = Object.entries(withoutRedirection(env)).filter(([name]) => !REDIRECTING.test(name));
  const path = env.PATH?.split(DELIMITER).filter((folder) => !isUsersEnvironment(folder));
  return { ...Object.fromEntries(kept), ...path && { PATH: path.join(DELIMITER) } };
}

// What is known of each system's program before any backend is loaded.
import type { Environment } from "../platform.ts";

interface Program {
  /** Those that are installed beside it. */
  helpers: string[];
  /** The variables that keep it from asking questions, and those that would aim it at another repository. */
  set?: Environment;
  unset?: RegExp;
}

export const PROGRAMS: Record<string, Program> = {
  git: {
    helpers: [],
    set: { GIT_TERMINAL_PROMPT: "0", GIT_ASKPASS: "", GCM_INTERACTIVE: "never" },
    unset:
      /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|CONFIG|IMPLICIT_WORK_TREE|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|\w+_PATHSPECS)$/,
  },
  svn: { helpers: ["svnversion", "svnadmin"] },
  hg: { helpers: [], set: { HGPLAIN: "1", HGENCODING: "UTF-8" }, unset: /^HGPLAINEXCEPT$/ },
  jj: { helpers: [] },
};

/** Without the variables that would aim a system at another repository. */
export function withoutRedirection(env: Environment): Environment {
  const isKept = (name: string) => !Object.values(PROGRAMS).some(({ unset }) => unset?.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name)));
}

/** An environment in which no system asks anything, nor any other that it starts. */
export function unattended(env: Environment): Environment {
  const { LANGUAGE: _translation, ...rest } = withoutRedirection(env);
  const ssh = { SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force" };
  return Object.assign(rest, ssh, ...Object.values(PROGRAMS).map(({ set }) => set));
}

import type { Environment } from "../platform.ts";

/** Variables that would aim git at another repository or change how it reads its arguments. */
const GIT_REDIRECTION =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|CONFIG|IMPLICIT_WORK_TREE|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|\w+_PATHSPECS)$/;

export function withoutRedirection(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !GIT_REDIRECTION.test(name)));
}

/** An environment in which neither a version-control program nor its helpers ask anything. */
export function unattended(env: Environment): Environment {
  const { LANGUAGE: _translation, HGPLAINEXCEPT: _exceptions, ...rest } = withoutRedirection(env);
  return {
    ...rest,
    GIT_TERMINAL_PROMPT: "0",
    GIT_ASKPASS: "",
    GCM_INTERACTIVE: "never",
    SSH_ASKPASS: "false",
    SSH_ASKPASS_REQUIRE: "force",
    HGPLAIN: "1",
    HGENCODING: "UTF-8",
  };
}

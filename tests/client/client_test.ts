import { KINDS } from "../support/harness.ts";
import { clientTest } from "./run.ts";
import { GIT_SCENARIOS, SCENARIOS, SVN_SCENARIOS } from "./scenarios.ts";

const PARTICULAR = { git: GIT_SCENARIOS, svn: SVN_SCENARIOS };

for (const vcs of [...KINDS, "side by side"]) {
  for (const name of Object.keys({ ...SCENARIOS, ...PARTICULAR[vcs] })) {
    clientTest(`${vcs}: ${name}`, "./scenarios.ts", vcs, name);
  }
}

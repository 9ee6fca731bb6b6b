import { assert } from "@std/assert";
import { fromFileUrl } from "@std/path";
import { REPOSITORY } from "../../scripts/compile.ts";
import { sh } from "../../scripts/shell.ts";
import { KINDS } from "../support/harness.ts";
import { isolated } from "../support/isolation.ts";
import { SCENARIOS, SVN_SCENARIOS } from "./scenarios.ts";

const script = fromFileUrl(import.meta.resolve("./scenarios.ts"));

for (const vcs of [...KINDS, "side by side"]) {
  for (const name of Object.keys({ ...SCENARIOS, ...vcs === "svn" && SVN_SCENARIOS })) {
    Deno.test(`Claude Code, ${vcs}: ${name}`, { ignore: Deno.build.os !== "linux" }, async () => {
      const claude = Deno.env.get("WTHOOK_TEST_CLAUDE");
      assert(claude, "run this through scripts/run test, which installs the pinned Claude Code");
      // No key and no setting of this machine gets through.
      const env = Object.fromEntries(
        Object.entries(Deno.env.toObject()).filter(([name]) =>
          ["PATH", "DENO_DIR", "WTHOOK_TEST_JJ_GIT"].includes(name)
        ),
      );
      const command = [Deno.execPath(), "run", "-qA", "--cached-only", script, claude, vcs, name];
      await sh(isolated("timeout", "120", ...command), { cwd: REPOSITORY, clearEnv: true, env });
    });
  }
}

import { assert, assertEquals } from "@std/assert";
import { fromFileUrl } from "@std/path";
import { REPOSITORY } from "../../scripts/compile.ts";
import { attempt } from "../../scripts/shell.ts";
import { isolated } from "../support/isolation.ts";

/** Defines a test that runs a script of this folder where only loopback exists. */
export function clientTest(title, script, ...args) {
  Deno.test(`Claude Code, ${title}`, { ignore: Deno.build.os !== "linux" }, async () => {
    const claude = Deno.env.get("WTHOOK_TEST_CLAUDE");
    assert(claude, "run this through scripts/run test, which installs the pinned Claude Code");
    // No key and no setting of this machine gets through.
    const passed = [
      "PATH",
      "DENO_DIR",
      "WTHOOK_TEST_JJ_GIT",
      "WTHOOK_TEST_SUBJECT",
      "WTHOOK_TEST_TEMPLATES",
    ];
    const env = Object.fromEntries(
      Object.entries(Deno.env.toObject()).filter(([name]) => passed.includes(name)),
    );
    const command = [
      Deno.execPath(),
      "run",
      "-qA",
      "--cached-only",
      fromFileUrl(import.meta.resolve(script)),
      claude,
      ...args,
    ];
    const { code, stderr } = await attempt(isolated("timeout", "240", ...command), {
      cwd: REPOSITORY,
      clearEnv: true,
      env: { ...env, NO_COLOR: "1" },
    });
    assertEquals(code, 0, stderr);
  });
}

import { assertEquals } from "@std/assert";
import { bundle, compile } from "../../scripts/compile.ts";
import { attempt } from "../../scripts/shell.ts";
import {
  IS_BUNDLE,
  posix,
  serve,
  snapshot,
  succeeded,
  writeFiles,
  WTHOOK,
} from "../support/harness.ts";

posix("with the gate bypassed, Deno itself denies all that is outside the roots", async (world) => {
  const script = await bundle("tests/support/bypass.ts", world.path("bundle"));
  const command = IS_BUNDLE ? WTHOOK.with(-1, script) : [world.path("bypass")];
  if (!IS_BUNDLE) await compile(script, command[0]);
  writeFiles(world.folder, { "outside/file": "keep\n" });
  let requests = 0;
  const env = {
    OUTSIDE: world.path("outside"),
    URL: serve(world, () => new Response(`${++requests}`)),
  };

  for (const libraries of [{}, { LD_LIBRARY_PATH: world.path("lib") }]) {
    const outcomes = JSON.parse(
      succeeded(
        await attempt([...command, "gc"], world.options({ env: { ...env, ...libraries } })),
      ),
    );
    const write = "Requires write access";
    const net = "Requires net access";
    assertEquals(outcomes, {
      inside: "done",
      delete: write,
      renameFrom: write,
      renameTo: write,
      write,
      dotDot: write,
      fetch: net,
      connect: net,
      shell: libraries.LD_LIBRARY_PATH ? "done" : "Requires run access",
      symlink: "refusing",
      hardLink: "refusing",
    });
  }
  assertEquals([snapshot(world.path("outside")), requests], [{ file: "keep\n" }, 0]);
});

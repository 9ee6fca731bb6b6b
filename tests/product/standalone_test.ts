import { assert, assertEquals } from "@std/assert";
import { basename } from "@std/path";
import { EXECUTABLE } from "../../scripts/compile.ts";
import { payload } from "../../scripts/playground/home.ts";
import { attempt } from "../../scripts/shell.ts";
import { exists, linux, pathIn, snapshot, succeeded } from "../support/harness.ts";
import { isolated } from "../support/isolation.ts";

linux.each(
  "a lone copy works with no network and nothing but the system's program on PATH",
  async (world, project) => {
    const program = await world.sh(world.folder, "sh", "-c", `command -v ${project.vcs}`);
    Deno.mkdirSync(world.path("bin"));
    Deno.symlinkSync(program, world.path("bin", basename(program)));
    Deno.copyFileSync(EXECUTABLE, world.path("wthook"));
    const run = (args, input) =>
      attempt(
        isolated("env", `PATH=${world.path("bin")}`, world.path("wthook"), ...args),
        world.options({ input }),
      );

    const path = pathIn(
      await run(["hook"], payload("WorktreeCreate", { name: "task", cwd: project.path })),
    );
    assertEquals(snapshot(path), snapshot(project.path));
    succeeded(await run(["hook"], payload("WorktreeRemove", { worktree_path: path })));
    succeeded(await run(["gc"]));
    assert(!exists(path));
    assertEquals(world.recordFiles(), []);
  },
  { svnserve: true },
);

// Where a tree lies, and what Claude Code needs of it there.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { basename, dirname } from "@std/path";
import { namesIn } from "../../lib/files/read.ts";
import { attempt } from "../../scripts/shell.ts";
import { mount } from "../support/disks.ts";
import {
  AGENT,
  editLine,
  exists,
  failed,
  linux,
  pathIn,
  posix,
  succeeded,
  test,
  WTHOOK,
} from "../support/harness.ts";

const claudeSettings = (project, values, name = "settings.json") =>
  project.write({ [`.claude/${name}`]: JSON.stringify(values) });

test.git(
  "a tree lies where Claude Code's own would, and nothing else of wthook's does",
  async (world, project) => {
    world.settings({ spares: 1 });
    const tree = await world.create(project, "a/b");
    tree.write({ "work.txt": "" });
    await world.remove(await world.create(project, "gone"));
    await world.gc();
    assertEquals([tree.path, await project.status()], [project.file(".claude/worktrees/a+b"), ""]);
    assertEquals(namesIn(dirname(tree.path)).sort(), [".gitignore", "a+b"]);
    await project.run("clean", "-xdf");
    await world.gc();
    assertEquals([exists(tree.file("work.txt")), await project.status()], [true, ""]);
  },
);

posix.git(
  "where that folder will not do, the tree lies in the root, and says why",
  async (world, project) => {
    async function assertOutside(name, why) {
      const { stdout, stderr } = await world.tryCreate(project, name);
      assertStringIncludes(stdout, world.root);
      assertMatch(stderr, why);
    }
    world.settings({ allowedRoots: [world.root] });
    await assertOutside("capped", /outside "allowedRoots"/);
    world.settings({});
    Deno.mkdirSync(world.path("elsewhere"));
    Deno.symlinkSync(world.path("elsewhere"), project.file(".claude"));
    await assertOutside("linked", /through a link/);
    assertEquals(namesIn(world.path("elsewhere")), []);
    Deno.removeSync(project.file(".claude"));
    await project.publish({ ".claude/worktrees/README.md": "" });
    await assertOutside("versioned", /under version control/);
  },
);

linux.git(
  "a project on another filesystem gets its spare and its trash by rename",
  async (world, source) => {
    const { folder } = await mount(world, "-t", "tmpfs", "tmpfs");
    const project = await source.colleague(`${basename(folder)}/project`);
    world.settings({ spares: 1 });
    succeeded(await world.cli(project, "warm"));
    const inode = Deno.statSync((await world.list())[0].path).ino;
    const tree = await world.create(project);
    tree.write({ "work.txt": "" });
    await world.remove(tree);
    await world.gc();
    const trashed = (await world.list()).find(({ state }) => state === "trashed");
    assertEquals([Deno.statSync(trashed.path).ino, await project.status()], [inode, ""]);
    assertEquals(await (await world.restore(project)).status(), "?? work.txt");
  },
);

test.git("a project that has moved takes its trees and its trash along", async (world, project) => {
  (await world.create(project)).write({ "work.txt": "active" });
  const old = await world.create(project, "old");
  old.write({ "work.txt": "trashed" });
  await world.remove(old);
  await world.gc();
  const moved = project.at(world.path("moved"));
  Deno.renameSync(project.path, moved.path);
  assertMatch(await world.gc(), /kept .*its project is not where it was/);
  assertEquals(succeeded(await world.cli(moved, "apply", "task")), "A work.txt\n");
  assertEquals(await (await world.restore(moved, "old")).status(), "?? work.txt");
});

test.git(
  "a subagent's tree stays locked against Claude Code's sweep, and the user's lock is another",
  async (world, project) => {
    const tree = await world.create(project, AGENT);
    assertMatch(await project.run("worktree", "list", "--porcelain"), /locked held by wthook/);
    await project.run("worktree", "unlock", tree.path);
    await project.run("worktree", "lock", tree.path);
    failed(await world.tryRemove(tree), /is locked/);
    await project.run("worktree", "unlock", tree.path);
    await world.remove(tree);
  },
);

posix.git(
  "npm in a tree without a manifest never reaches the user's packages",
  async (world, project) => {
    project.write({
      "package.json": "{}",
      "package-lock.json": '{"lockfileVersion": 3, "packages": {}}',
      "node_modules/mine/index.js": "",
    });
    const tree = await world.create(project);
    await attempt(["npm", "ci", "--offline"], world.options({ cwd: tree.path }));
    assert(exists(project.file("node_modules/mine/index.js")));
  },
);

posix.every("the sandbox's placeholders are no work", async (world, project) => {
  const tree = await world.create(project);
  for (const path of [".bashrc", ".gitmodules", ".mcp.json", ".claude/hooks"]) {
    tree.write({ [path]: "" });
    Deno.chmodSync(tree.file(path), 0o444);
  }
  tree.write({ ".zshrc": "" });
  assertEquals(succeeded(await world.cli(project, "apply", "task")), "A .zshrc\n");
});

linux.every(
  "what only reads works with a read-only store, and apply says what it lacks",
  async (world, project) => {
    editLine(await world.create(project), 5, "agent");
    await world.gc();
    const sandbox = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", world.state(), world.state()];
    const inSandbox = (...args) =>
      attempt([...sandbox, ...WTHOOK, ...args], world.options({ cwd: project.path }));
    for (const args of [["list"], ["show", "task"]]) {
      assertMatch(
        succeeded(await inSandbox(...args)),
        /1 changed/,
      );
    }
    assertMatch(succeeded(await inSandbox("diff", "task")), /\+line 5 agent/);
    pathIn(await inSandbox("path", "task"));
    failed(await inSandbox("apply", "task"), /read-only here[^]*outside the sandbox/);
  },
);

posix.except("git")(
  "a file that a deny rule covers is left out, and its absence is no work",
  async (world, project) => {
    claudeSettings(project, {
      permissions: { deny: ["Read(/**/.env)", "Read(/docs/**)", "Read(./README.md)"] },
    });
    project.write({ ".worktreeinclude": ".env\n", ".env": "secret\n" });
    const result = await world.tryCreate(project, "task");
    const tree = project.at(pathIn(result));
    assertEquals([".env", "docs/guide.txt", "README.md"].map((path) => exists(tree.file(path))), [
      false,
      false,
      true,
    ]);
    assertMatch(result.stderr, /\.env was left out.*"Read\(\/\/.*\/\*\*\/\.env\)"/);
    assertEquals([await world.workOf(), succeeded(await world.cli(project, "apply", "task"))], [
      "none",
      "",
    ]);
  },
);

test.jj(
  "doctor fails, and the agent is told, until init has let the sandbox in",
  async (world, project) => {
    succeeded(await world.cli(project, "install"));
    claudeSettings(project, { sandbox: { enabled: true } });
    const tree = await world.create(project);
    const briefing = async () => (await world.hook("SubagentStart", { cwd: tree.path })).stdout;
    assertMatch(
      (await world.cli(project, "doctor")).stdout,
      /fail +access[^]*additionalDirectories/,
    );
    assertMatch(await briefing(), /wthook init/);
    succeeded(await world.cli(project, "init"));
    const { permissions, sandbox } = JSON.parse(project.read(".claude/settings.local.json"));
    assertEquals([permissions.additionalDirectories, sandbox.filesystem.allowWrite], [[
      dirname(tree.path),
    ], [project.file(".jj"), project.file(".git")]]);
    succeeded(await world.cli(project, "doctor"));
    assertNotMatch(await briefing(), /wthook init/);
  },
);

test.git("wthook steps aside for a project's own Create hook", async (world, project) => {
  succeeded(await world.cli(project, "install"));
  claudeSettings(project, {
    hooks: { WorktreeCreate: [{ hooks: [{ type: "command", command: "./new-tree" }] }] },
  });
  assertEquals([succeeded(await world.tryCreate(project, "task")), await world.list()], ["", []]);
});

test.git("a root in a folder that is kept in git ignores itself", async (world, project) => {
  await world.sh(world.config, "git", "init", "-q");
  await world.create(project);
  assertEquals(await world.sh(world.config, "git", "status", "--porcelain"), "?? wthook.json");
});

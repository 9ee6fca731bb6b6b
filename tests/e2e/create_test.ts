import {
  assert,
  assertEquals,
  assertMatch,
  assertNotEquals,
  assertStringIncludes,
} from "@std/assert";
import { basename, dirname, join } from "@std/path";
import { deleteTree } from "../../lib/files/delete.ts";
import { payload } from "../../scripts/playground/home.ts";
import { attempt } from "../../scripts/shell.ts";
import {
  eventually,
  exists,
  failed,
  MANY_FILES,
  modeOf,
  pathIn,
  posix,
  snapshot,
  test,
  writeFiles,
  WTHOOK,
} from "../support/harness.ts";

for (const [size, files] of [["small", {}], ["large", MANY_FILES]]) {
  test.except("none")(
    `a ${size} tree is clean whatever is pending in the checkout, which is left alone`,
    async (world, project) => {
      const clean = snapshot(project.path);
      project.write({ "README.md": "edited\n", "added/deep/new.txt": "new\n" });
      await project.addAll();
      await project.move("docs/guide.txt", "docs/moved.txt");
      Deno.removeSync(project.file("src/main.txt"));
      project.write({
        "stray.txt": "stray\n",
        "src/debug.log": "ignored\n",
        "build/out": "ignored\n",
      });
      const before = [snapshot(project.path), await project.status()];

      const tree = await world.create(project);
      assertEquals(snapshot(tree.path), clean);
      assertEquals(await tree.status(), "");
      assert(!exists(tree.file("added")));
      assertMatch(
        basename(dirname(tree.path)),
        project.vcs === "git" ? /^worktrees$/ : /-project-[0-9a-f]{8}$/,
      );
      tree.write({ "src/main.txt": "changed in the tree\n" });
      await world.remove(tree);
      await world.gc();
      assertEquals([snapshot(project.path), await project.status()], before);
    },
    { files },
  );
}

test.every("the same name gives the same tree with its work", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "README.md": "work\n" });
  assertEquals(pathIn(await world.cli(project, "create", "task")), tree.path);
  assertEquals(tree.read("README.md"), "work\n");
  failed(await world.tryCreate(project, "TASK"), /letter case/);
});

test.except("folder")(
  "a subfolder and another worktree lead to the same project",
  async (world, project) => {
    const first = await world.create(project.at(project.file("src")), "first");
    const second = await world.create(first.at(first.file("docs")), "second");
    assertEquals(dirname(second.path), dirname(first.path));
    assertEquals((await world.list()).map((item) => item.project), [project.path, project.path]);
  },
);

test.each(
  "CLAUDE_PROJECT_DIR names a project below the git folder that cwd names",
  async (world, project) => {
    const outer = await world.project("git");
    const inner = await project.colleague("git-project/inner");
    await world.create(outer, "task", { env: { CLAUDE_PROJECT_DIR: inner.path } });
    assertEquals((await world.list()).map(({ vcs, project }) => [vcs, project]), [[
      project.vcs,
      inner.path,
    ]]);
  },
  { systems: ["svn", "hg"] },
);

test.every("awkward names give separate working trees", async (world, project) => {
  const names = [
    "feat/a",
    "feat-a",
    "feat",
    "-x",
    "a.lock",
    "a..b",
    ".hid",
    "con",
    "x.",
    "x",
    ".hg",
    "007",
  ];
  const trees = await Promise.all(names.map((name) => world.create(project, name)));
  assertEquals(new Set(trees.map(({ path }) => path)).size, names.length);
  assertEquals(basename(trees[0].path), "feat+a");
  assertEquals(
    (await world.list()).map(({ name, hasWork }) => [name, hasWork]).sort(),
    names.map((name) => [name, false]).sort(),
  );
  assertEquals(pathIn(await world.cli(project, "create", "--", "-x")), trees[3].path);
  assertEquals(pathIn(await world.cli(project, "create", "007")), trees.at(-1).path);
});

test.git("bad names and bad events are refused before any change", async (world, project) => {
  for (
    const name of [
      "../x",
      "/abs",
      "a//b",
      "",
      ".git",
      "a/..",
      "x".repeat(65),
      "a b",
      "a\x1b[2J",
      "a\n",
    ]
  ) {
    const result = await world.tryCreate(project, name);
    failed(result, /not a valid worktree name/);
    assert(!result.stderr.includes("\x1b"));
  }
  const hook = (input) => world.wthook(["hook"], { cwd: project.path, input });
  failed(await hook(""), /no event/);
  failed(await hook("{}"), /"hook_event_name" must be one of/);
  failed(await hook("[]"), /"hook_event_name"/);
  failed(await hook("name=x"), /not JSON/);
  failed(await hook(payload("WorktreeCreate", { name: 7 })), /"name" must be/);
  failed(await hook(payload("WorktreeRemove", {})), /"worktree_path" must be/);
  failed(
    await hook(payload("WorktreeCreate", { name: "x", pad: "x".repeat(1 << 20) })),
    /larger than 1 MB/,
  );
  assertEquals(await world.list(), []);
  pathIn(
    await hook(`\ufeff${payload("WorktreeCreate", { name: "x", prompt_id: { new: [1] } })}\r\n`),
  );
});

test.every(
  "an empty folder at the path is used, and a foreign one is refused",
  async (world, project) => {
    const siblings = dirname((await world.create(project)).path);
    Deno.mkdirSync(join(siblings, "empty"));
    writeFiles(siblings, { "foreign/mine.txt": "mine\n" });
    assertEquals((await world.create(project, "empty")).read("README.md"), "readme\n");
    failed(await world.tryCreate(project, "foreign"), /already exists/);
    assertEquals(snapshot(join(siblings, "foreign")), { "mine.txt": "mine\n" });
  },
);

test("no project gives a cause and a next step", async (world) => {
  failed(
    await world.tryCreate({ path: world.folder }, "task"),
    /not in a git, Subversion, Mercurial or Jujutsu project/,
  );
});

test.except("none", "folder")(
  "a missing program gives a cause and a next step",
  async (world, project) => {
    const result = await world.tryCreate(project, "task", { env: { PATH: world.path("tmp") } });
    failed(result, new RegExp(`the ${project.vcs} program was not found`));
    if (project.vcs === "svn") assertStringIncludes(result.stderr, "TortoiseSVN");
  },
);

test.each("a root below a git checkout is refused", async (world, project) => {
  await world.sh(world.home, "git", "init", "-q");
  failed(await world.tryCreate(project, "task"), /is inside the git checkout .*\n.*refuses/);
  world.settings({ root: world.path("elsewhere") });
  assertEquals(dirname(dirname((await world.create(project)).path)), world.path("elsewhere"));
}, { systems: ["svn", "hg"] });

posix.every(
  "inherited git variables, a foreign locale, aliases and LD_LIBRARY_PATH have no effect",
  async (world, project) => {
    const other = await world.project("git", {}, { name: "other" });
    writeFiles(world.home, {
      ".hgrc":
        "[alias]\nstatus = !false\nlog = !false\n[defaults]\nupdate = -r null\n[ui]\nverbose = true\n",
    });
    const env = {
      GIT_DIR: other.file(".git"),
      GIT_INDEX_FILE: world.path("index"),
      GIT_WORK_TREE: other.path,
      LC_ALL: "C",
      LANGUAGE: "de",
      HGPLAINEXCEPT: "alias,i18n",
      LD_LIBRARY_PATH: world.path("lib"),
    };
    const tree = await world.create(project, "task", { env });
    assertEquals(snapshot(tree.path), snapshot(project.path));
    assertEquals((await world.tryRemove(tree, { cwd: tree.path }, { env })).code, 0);
    await world.assertNothingLeft();
    assertEquals(await other.run("branch", "--format=%(refname:short)"), "main");
  },
  { files: { "日本語 é.txt": "名前\n" } },
);

posix.every(
  "SIGTERM undoes this create, with what it started, and no other",
  async (world, project) => {
    const other = await world.create(project, "other");
    world.settings({
      onCreate: [
        `sleep 60 & echo $! > ${world.path("draft")}; mv ${world.path("draft")} ${
          world.path("pid")
        }; wait`,
      ],
    });
    const { child, result } = world.background([...WTHOOK, "hook"], {
      input: payload("WorktreeCreate", { name: "task", cwd: project.path }),
    });
    await eventually(() => exists(world.path("pid")), "onCreate");
    child.kill("SIGTERM");
    failed(await result, /stopped by a signal/);
    assert(!exists(join(dirname(other.path), "task")));
    assertEquals(world.recordFiles().length, 1);
    const state = await attempt([
      "ps",
      "-o",
      "stat=",
      "-p",
      Deno.readTextFileSync(world.path("pid")).trim(),
    ]);
    assertMatch(state.stdout.trim(), /^(Z.*)?$/);
    if (project.vcs === "git") assertEquals(await project.run("branch", "--list", "*task"), "");
  },
);

posix.except("none")(
  "projects of one name in different places do not collide, whatever their path holds",
  async (world, project) => {
    const twin = await project.colleague(`a b'$(x)%{y}é/${basename(project.path)}`);
    const one = await world.create(project);
    const two = await world.create(twin);
    assertNotEquals(one.path, two.path);
    assertEquals(modeOf(world.state()), 0o700);
    deleteTree(twin.path);
    assertEquals((await world.list()).length, 2);
  },
);

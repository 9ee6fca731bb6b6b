import { attempt } from "../../scripts/shell.ts";
import { assert, assertEquals, assertMatch } from "@std/assert";
import { namesIn } from "../../lib/files/read.ts";
import { delay } from "../../lib/process.ts";
import {
  exists,
  failed,
  linux,
  modeOf,
  pathIn,
  posix,
  snapshot,
  succeeded,
  test,
  UNPRIVILEGED,
  writeFiles,
  WTHOOK,
} from "../support/harness.ts";

test.none(
  "a folder is copied only where P4CONFIG or the settings say so",
  async (world, project) => {
    Deno.renameSync(project.file(".p4config"), project.file("my.p4"));
    failed(await world.tryCreate(project, "task"), /"vcs": "none"/);
    const tree = await world.create(project.at(project.file("src")), "task", {
      env: { P4CONFIG: "my.p4" },
    });
    assertEquals([tree.read("README.md"), exists(tree.file("my.p4"))], ["readme\n", false]);

    project.write({
      ".claude/wthook.json": '{"vcs": "none"}',
      "CVS/Root": "server",
      "src/$tf/state": "",
    });
    const plain = await world.create(project, "plain");
    assertEquals([exists(plain.file("CVS")), exists(plain.file("src/$tf"))], [false, false]);
    plain.write({ "README.md": "agent\n" });
    assert(!(await world.cli(project, "apply", "plain")).stderr.includes("p4"));

    writeFiles(world.home, { ".p4config": "", "notes/a.txt": "" });
    failed(await world.tryCreate({ path: `${world.home}/notes` }, "task"), /is not in a/);
  },
);

test.none("the P4CONFIG file stays behind even if it is listed", async (world, project) => {
  project.write({
    ".p4ignore": ".*\n",
    ".worktreeinclude": ".*\n",
    ".env": "",
    ".gen/.p4config": "",
    ".gen/a": "",
  });
  Deno.chmodSync(project.file(".gen/a"), 0o444);
  const tree = await world.create(project);
  assertEquals([
    exists(tree.file(".env")),
    exists(tree.file(".p4config")),
    exists(tree.file(".gen/.p4config")),
  ], [true, false, false]);
  tree.write({ ".gen/a": "writable" });
  assert(modeOf(tree.file(".gen/a")) & 0o200);
});

test.none(".p4ignore is read as Perforce reads it, beside .gitignore", async (world, project) => {
  const kept = [
    "Game/Source/a.cpp",
    "deep/top.txt",
    "keep.obj",
    "out/readme.html",
    "src/sub/y.tmp",
  ];
  const left = [
    "Game/big.pak",
    "top.txt",
    "a.obj",
    "x/test/deep/a.txt",
    "out/index.html",
    "src/x.tmp",
    "lib/gen/a",
    "#note",
  ];
  project.write({
    ...Object.fromEntries([...kept, ...left].map((path) => [path, ""])),
    ".p4ignore":
      "# Comment\r\n*.obj\r!keep.obj\r\n/top.txt\r\nGame/\r\n!*.cpp\r\ntest/**.txt\r\nout\\\r\n!readme.html\r\n\\#note\r\n",
    "src/.gitignore": "/*.tmp\n",
    "lib/.p4ignore": "gen/\n",
  });
  const tree = await world.create(project);
  assertEquals([...kept, ...left].filter((path) => exists(tree.file(path))), kept);
  assertEquals(await world.workOf(), "none");
});

posix.none(
  "files are writable in the tree, and after apply only the changed ones are",
  async (world, project) => {
    for (const path of ["README.md", "src/main.txt", "docs/guide.txt"]) {
      Deno.chmodSync(
        project.file(path),
        0o444,
      );
    }
    Deno.symlinkSync(project.file("src"), project.file("link"));
    const tree = await world.create(project);
    assertEquals([modeOf(tree.file("README.md")), Deno.realPathSync(tree.file("link"))], [
      0o644,
      tree.file("src"),
    ]);
    tree.write({ "README.md": "agent\n", "icon@2x.png": "" });
    Deno.removeSync(tree.file("docs/guide.txt"));
    const { stderr } = await world.cli(project, "apply", "task");
    assertEquals(stderr.match(/p4 reconcile.*/g), [
      `p4 reconcile ${project.file("README.md")} ${project.file("docs/guide.txt")}`,
      `p4 reconcile -f ${project.file("icon@2x.png")}`,
    ]);
    assertEquals([modeOf(project.file("README.md")), modeOf(project.file("src/main.txt"))], [
      0o644,
      0o444,
    ]);
  },
);

posix.none(
  "trees share what they remember, which lasts as long as they do",
  async (world, project) => {
    await delay(50);
    const first = await world.create(project, "first");
    await world.create(project, "same");
    project.write({ "README.md": "newer\n" });
    await world.create(project, "second");
    const inodes = (path) =>
      new Set(
        namesIn(world.state("cache")).map((key) =>
          Deno.statSync(world.state("cache", key, "files", path)).ino
        ),
      );
    assertEquals([inodes("README.md").size, inodes("src/main.txt").size], [2, 1]);
    assert(!inodes("src/main.txt").has(Deno.statSync(first.file("src/main.txt")).ino));

    first.write({ "README.md": "readmE\n" });
    await world.remove(first);
    for (const key of namesIn(world.state("cache"))) {
      Deno.utimeSync(
        world.state("cache", key, "about.json"),
        1,
        1,
      );
    }
    await world.gc();
    assertMatch(succeeded(await world.cli(project, "diff", "first")), /^-readme\n\+readmE/m);
    for (const name of ["first", "same", "second"]) {
      succeeded(
        await world.cli(project, "remove", name, "--purge", "--yes"),
      );
    }
    assertEquals(namesIn(world.state("cache")), []);
  },
);

linux.none(
  "a folder past the limit is refused before anything is copied",
  async (world, project) => {
    const before = snapshot(project.path);
    await world.sh(project.path, "truncate", "-s", "501G", "huge.pak");
    failed(await world.tryCreate(project, "task"), /more than 500 GB/);
    Deno.removeSync(project.file("huge.pak"));
    assertEquals([namesIn(world.state("cache")), snapshot(project.path)], [[], before]);
  },
);

test.git(
  "a file with a P4CONFIG name does not hide the checkout around it",
  async (world, project) => {
    const tree = await world.create(project.at(project.file("tools")));
    assert(exists(tree.file(".git")));
  },
  { files: { "tools/p4config": "P4PORT=x\n" } },
);

linux.none("each create names what it cannot read", async (world, project) => {
  await delay(50);
  for (const path of ["docs", "README.md"]) Deno.chmodSync(project.file(path), 0);
  await delay(50);
  for (const name of ["first", "second"]) {
    const result = await attempt(
      [...UNPRIVILEGED, ...WTHOOK, "create", name],
      world.options({ cwd: project.path }),
    );
    pathIn(result);
    assertEquals(result.stderr.match(/\S+(?= was not copied)/g), ["docs", "README.md"]);
  }
});

test.none("a listed file is the user's own, even if nothing ignores it", async (world, project) => {
  project.write({ ".worktreeinclude": "*.pem\n", "src/key.pem": "secret\n" });
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  assertEquals(Object.keys(snapshot(world.root)).filter((path) => path.endsWith(".pem")), []);
  const tree = await world.create(project);
  tree.write({ "src/key.pem": `${tree.read("src/key.pem")}agent\n` });
  const result = await world.cli(project, "apply", "task");
  assertMatch(result.stderr, /left in the worktree alone: src\/key.pem/);
  assertEquals([succeeded(result), project.read("src/key.pem")], ["", "secret\n"]);
});

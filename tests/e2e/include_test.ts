import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { attempt } from "../../scripts/shell.ts";
import {
  exists,
  failed,
  IGNORED,
  IS_WINDOWS,
  linux,
  modeOf,
  pathIn,
  posix,
  snapshot,
  test,
  UNPRIVILEGED,
  writeFiles,
  WTHOOK,
} from "../support/harness.ts";

/** What the tree has beyond the project's versioned files. */
async function extras(world, project, versioned, name = "task", options = {}) {
  const tree = await world.create(project, name, options);
  const paths = Object.keys(snapshot(tree.path)).filter((path) => !(path in versioned));
  return { tree, paths: paths.sort() };
}

test.every(
  "listed and ignored files arrive, and no ignored folder is searched unasked",
  async (world, project) => {
    const versioned = snapshot(project.path);
    project.write({
      ".worktreeinclude": ".ENV*\nbuild/keep/**/x\n*.log\n!noise.log\nstray.txt\n",
      ".env": "A=1\n",
      "src/.env": "B=2\n",
      "node_modules/p/.env": "no\n",
      "build/keep/deep/x": "x\n",
      "build/other/x": "no\n",
      "a.log": "a\n",
      "noise.log": "no\n",
      "stray.txt": "s\n",
    });
    const { tree, paths } = await extras(world, project, versioned);
    assertEquals(paths.filter((path) => path !== ".worktreeinclude"), [
      ".env",
      "a.log",
      "build/keep/deep/x",
      "src/.env",
      ...["git", "hg"].includes(project.vcs) ? [] : ["stray.txt"],
    ]);
    assertEquals([tree.read(".env"), await world.workOf()], ["A=1\n", "none"]);
  },
);

test.except("none")(
  "CRLF and a byte order mark make no difference; UTF-16 is named as the cause",
  async (world, project) => {
    const versioned = snapshot(project.path);
    project.write({
      ".worktreeinclude": "\ufeff.env\r\n# comment\r\n\r\na.log  \r\n",
      ".env": "",
      "a.log": "",
    });
    assertEquals((await extras(world, project, versioned)).paths, [".env", "a.log"]);
    project.write({ ".worktreeinclude": new Uint8Array([0xff, 0xfe, 0x2e, 0, 0x65, 0]) });
    failed(await world.tryCreate(project, "other"), /worktreeinclude is not UTF-8/);
    assertEquals(await world.states(), ["task active"]);
  },
);

posix.every(
  "links stay links, modes are kept, and any name arrives under LC_ALL=C",
  async (world, project) => {
    const names = ["build/é è.txt", "build/日本語/-設定@2.txt", "build/[a]*.txt", "-x@y.log"];
    project.write({
      ...Object.fromEntries(names.map((name) => [name, name])),
      ".worktreeinclude": "build/\n.env\n*.log\n",
      ".env": "secret\n",
      "build/private/run.sh": "#!/bin/sh\n",
    });
    for (
      const [path, mode] of [[".env", 0o600], ["build/private", 0o700], [
        "build/private/run.sh",
        0o755,
      ]]
    ) Deno.chmodSync(project.file(path), mode);
    const links = {
      "build/to-file": "../README.md",
      "build/to-folder": "private",
      "build/dangling": "nowhere",
    };
    for (const [path, target] of Object.entries(links)) {
      Deno.symlinkSync(
        target,
        project.file(path),
      );
    }
    writeFiles(world.folder, { "shared.txt": "shared\n" });
    Deno.symlinkSync("../shared.txt", project.file("outside.log"));

    const tree = await world.create(project, "task", { env: { LC_ALL: "C" } });
    for (const name of names) assertEquals(tree.read(name), name);
    for (const [path, target] of Object.entries(links)) {
      assertEquals(
        Deno.readLinkSync(tree.file(path)),
        target,
      );
    }
    assertEquals(tree.read("outside.log"), "shared\n");
    assertEquals(
      [".env", "build/private", "build/private/run.sh"].map((path) => modeOf(tree.file(path))),
      [0o600, 0o700, 0o755],
    );
    assertEquals([await tree.status(), await world.workOf()], ["", "none"]);
  },
);

test.except("none", "folder")(
  "a file that is versioned on the base is not overwritten",
  async (world, project) => {
    const colleague = await project.colleague("colleague");
    colleague.write({ "shared.log": "versioned\n" });
    await colleague.add("shared.log");
    await colleague.publish();
    if (project.vcs === "hg") await project.run("pull", "-q");
    if (project.vcs === "jj") await project.run("git", "fetch");
    project.write({ ".worktreeinclude": "*.log\n", "shared.log": "local\n" });
    const tree = await world.create(project);
    assertEquals([tree.read("shared.log"), await tree.status()], ["versioned\n", ""]);
  },
);

posix.except("none")("nothing is written through a versioned link", async (world, project) => {
  Deno.mkdirSync(world.path("outside"));
  const colleague = await project.colleague("colleague");
  Deno.symlinkSync(world.path("outside"), colleague.file("conf"));
  await colleague.publish({});
  if (project.vcs === "hg") await project.run("pull", "-q");
  project.write({ ".worktreeinclude": "conf/.env\n", "conf/.env": "secret\n" });
  await world.create(project);
  assertEquals(snapshot(world.path("outside")), {});
});

test.except("none")(
  "all 600 matches in an ignored folder arrive; nested checkouts and virtualenvs do not",
  async (world, project) => {
    const versioned = snapshot(project.path);
    const data = Array.from({ length: 600 }, (_, index) => `data/a_${index}.txt`);
    project.write({
      ...Object.fromEntries(data.map((path) => [path, path])),
      ".worktreeinclude": "data/a_*.txt\n.venv/\nbuild/\n",
      "data/b.txt": "",
      ".venv/pyvenv.cfg": "",
      "build/nested/a": "",
    });
    await world.sh(project.file("build/nested"), "git", "init", "-q");
    const { paths } = await extras(world, project, versioned);
    assertEquals(paths, data.sort());
    assertStringIncludes((await world.list())[0].notes.join(), "onCreate");
  },
  { ignored: [...IGNORED, "data", ".venv"] },
);

test.except("none")(
  "Claude's own files come unlisted, and are ignored where that can be private",
  async (world, project) => {
    const versioned = snapshot(project.path);
    const own = [".claude/commands/a.md", ".claude/settings.json", "CLAUDE.local.md", "CLAUDE.md"];
    project.write({
      ...Object.fromEntries(own.map((path) => [path, "{}"])),
      ".claude/settings.local.json": "{}",
      ".claude/worktrees/old/file": "",
      ".mcp.json": "{}",
    });
    const { tree, paths } = await extras(world, project, versioned);
    assertEquals(
      paths,
      [...own, ...project.vcs === "git" && !IS_WINDOWS ? [] : [".claude/settings.local.json"]]
        .filter((path) => project.vcs !== "git" || path !== "CLAUDE.local.md").sort(),
    );
    if (project.vcs !== "svn") assertEquals(await tree.status(), "");
    tree.write({ ".claude/settings.local.json": '{"permissions":{}}' });
    assertEquals(await world.workOf(), "none");

    await project.ignore([...IGNORED, ".mcp.json"]);
    assert(exists((await world.create(project, "second")).file(".mcp.json")));
  },
);

test.git(
  "add-everything commits no copied file where the base does not ignore it",
  async (world, project) => {
    project.write({
      ".gitignore": "*.key\n",
      ".worktreeinclude": "*.key\n",
      "a [1].key": "secret",
      "src/b.key": "secret",
    });
    const config = project.read(".git/config");
    const tree = await world.create(project);
    await tree.addAll();
    assertEquals([await tree.status(), tree.read("src/b.key")], ["", "secret"]);
    await world.remove(tree);
    await world.gc();
    assertEquals(project.read(".git/config"), config);
  },
  { ignored: [] },
);

posix.except("none")(
  "symlinkDirectories links what exists, wins over an include, and is not work",
  async (world, project) => {
    world.claudeSettings({ symlinkDirectories: ["node_modules/", "absent", "src"] });
    project.write({ ".worktreeinclude": "node_modules\n", "node_modules/p/index.js": "p\n" });
    const tree = await world.create(project);
    assertEquals(Deno.readLinkSync(tree.file("node_modules")), project.file("node_modules"));
    assert(!exists(tree.file("absent")) && Deno.lstatSync(tree.file("src")).isDirectory);
    assertEquals(await tree.status(), "");
    await world.remove(tree, { cwd: tree.path });
    await world.assertNothingLeft();
    assertEquals(project.read("node_modules/p/index.js"), "p\n");
  },
);

test.git("a checkout of the home folder does not bring Claude's credentials", async (world) => {
  const home = (await world.project("git", {}, { name: "unused" })).at(world.home);
  await home.run("init", "-q");
  await home.run("add", ".gitconfig");
  await home.commit();
  writeFiles(world.config, { ".credentials.json": "secret" });
  for (const env of [{}, { CLAUDE_CONFIG_DIR: world.path("other") }]) {
    assertEquals(Object.keys(snapshot((await world.create(home, "task", { env })).path)), [
      ".gitconfig",
    ]);
    await world.wthook(["gc"], { env });
  }
});

posix.except("folder")("a linked .claude comes along as a link", async (world, project) => {
  writeFiles(world.folder, { "shared/settings.json": "{}" });
  Deno.symlinkSync(world.path("shared"), project.file(".claude"));
  assertEquals(
    Deno.readLinkSync((await world.create(project)).file(".claude")),
    world.path("shared"),
  );
});

linux.every("a folder or a file that cannot be read fails no create", async (world, project) => {
  project.write({
    ".worktreeinclude": ".env\n*.log\nbuild\n",
    ".env": "",
    "closed.log": "",
    "volume/a": "",
    "build/volume/a": "",
  });
  const closed = ["closed.log", "volume", "build/volume"].map((path) => project.file(path));
  for (const path of closed) Deno.chmodSync(path, 0);
  const result = await attempt(
    [...UNPRIVILEGED, ...WTHOOK, "create", "task"],
    world.options({ cwd: project.path }),
  );
  assert(exists(project.at(pathIn(result)).file(".env")));
  for (const path of ["closed.log", "build/volume"]) assertStringIncludes(result.stderr, path);
});

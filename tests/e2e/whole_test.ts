// A tree has all that its checkout has, or names what it lacks.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { basename, dirname, join } from "@std/path";
import { namesIn } from "../../lib/files/read.ts";
import { delay } from "../../lib/process.ts";
import { sideBySide } from "../../scripts/playground/projects.ts";
import {
  editLine,
  exists,
  failed,
  FILES,
  linux,
  modeOf,
  pathIn,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

const notesOf = async (world, project, name = "task") => {
  const result = await world.tryCreate(project, name);
  return { tree: project.at(pathIn(result)), notes: result.stderr };
};

posix.every("instructions come along with what they import and link to", async (world, project) => {
  const personal = {
    "CLAUDE.md": "Not `@code.log`\n@docs/more.md\n",
    "docs/more.md": "@../deeper.log\n",
    "deeper.log": "deeper\n",
    "src/CLAUDE.md": "nested\n",
    "agents.log": "linked\n",
  };
  project.write({ ...personal, "code.log": "" });
  Deno.symlinkSync("agents.log", project.file("AGENTS.md"));
  const tree = await world.create(project);
  for (const [path, text] of Object.entries(personal)) assertEquals(tree.read(path), text, path);
  assertEquals([tree.read("AGENTS.md"), exists(tree.file("code.log")), await world.workOf()], [
    "linked\n",
    false,
    "none",
  ]);
});

posix.each(
  "an included file comes with its link's target, and a database with its journal",
  async (world, project) => {
    project.write({
      ".worktreeinclude": ".env\ndata.log\n",
      "real.log": "KEY=1\n",
      "data.log": "db",
      "data.log-wal": "latest",
    });
    Deno.symlinkSync("real.log", project.file(".env"));
    const tree = await world.create(project);
    assertEquals([tree.read(".env"), tree.read("data.log-wal"), await world.workOf()], [
      "KEY=1\n",
      "latest",
      "none",
    ]);
  },
  { systems: ["git", "svn"] },
);

posix.git(
  "a dependency beside the project is named, and a step's link to it is mended",
  async (world, project) => {
    writeFiles(world.path("sibling"), { "index.js": "sibling\n" });
    const run =
      "mkdir node_modules && ln -s ../../sibling node_modules/sibling && ln -s ../../nowhere node_modules/lost";
    world.settings({ prepare: [{ run, inputs: ["/package.json"], outputs: ["/node_modules"] }] });
    for (const name of ["built", "cached"]) {
      const { tree, notes } = await notesOf(world, project, name);
      assertEquals(tree.read("node_modules/sibling/index.js"), "sibling\n");
      assertMatch(notes, /package.json refers to \.\.\/sibling[^]*nowhere: node_modules\/lost/);
    }
  },
  { files: { "package.json": '{"dependencies": {"sibling": "file:../sibling"}}' } },
);

posix("a member that is a link is named, and never leads to the user's files", async (world) => {
  const project = await sideBySide(world, { api: "git" }, FILES);
  Deno.symlinkSync((await world.project("git")).path, project.file("web"));
  const { tree, notes } = await notesOf(world, project);
  assertMatch(notes, /web was not copied, as it is a link to a checkout/);
  assert(!exists(tree.file("web")));
});

linux.every("an edit that keeps a file's size and time is work", async (world, project) => {
  await world.sh(project.path, "touch", "-d", "1 hour ago", "README.md");
  await project.status();
  const tree = await world.create(project);
  assertEquals(await world.workOf(), "none");
  // git compares change times in whole seconds.
  await delay(1100);
  await world.sh(
    tree.path,
    "sh",
    "-c",
    'echo README > "$TMPDIR/new"; touch -r README.md "$TMPDIR/new"; cp -p "$TMPDIR/new" README.md',
  );
  assertEquals(succeeded(await world.cli(project, "apply", "task")), "M README.md\n");
});

test.except("none", "folder")("a rename is one change", async (world, project) => {
  const tree = await world.create(project);
  await tree.move("src/main.txt", "src/renamed.txt");
  if (project.vcs === "jj") await tree.addAll();
  assertEquals(await world.workOf(), "1 changed");
});

test.jj("a tree on a merge has both parents, and follows them", async (world, project) => {
  const sides = [];
  for (const name of ["left", "right", "third"]) {
    await project.run("new", "main");
    await project.commit({ [`${name}.txt`]: `${name}\n` });
    sides.push(await project.revision());
  }
  await project.run("new", sides[0], sides[1]);
  project.write({ "right.txt": "draft\n" });
  const parentsOf = async (one) =>
    (await one.run("log", "--no-graph", "-r@-", '-Tcommit_id ++ " "')).split(" ").sort();
  const tree = project.at(pathIn(await world.cli(project, "create", "task", "--with-changes")));
  assertEquals([await parentsOf(tree), snapshot(tree.path), await world.workOf()], [
    await parentsOf(project),
    snapshot(project.path),
    "none",
  ]);
  assertEquals((await world.sh(project.path, "git", "worktree", "list")).split("\n").length, 1);

  tree.write({ "left.txt": "agent\n" });
  await project.run("rebase", "-r@", ...sides.map((side) => `--onto=${side}`));
  succeeded(await world.cli(project, "update", "task"));
  assertEquals([await parentsOf(tree), tree.read("third.txt")], [
    await parentsOf(project),
    "third\n",
  ]);
  assertEquals(succeeded(await world.cli(project, "apply", "task")), "M left.txt\n");
});

posix.jj("LFS pointers are named", async (world, project) => {
  const git = (...args) => world.sh(project.path, "git", ...args);
  await git("lfs", "install", "--local");
  project.write({ ".gitattributes": "*.bin filter=lfs -text\n", "large.bin": "content\n" });
  await git("add", ".");
  await git("commit", "-qm", "Add a large file");
  world.claudeSettings({ baseRef: "head" });
  const { tree, notes } = await notesOf(world, project);
  assertMatch(tree.read("large.bin"), /^version https/);
  assertMatch(notes, /LFS pointers .* in place of large.bin/);
});

test.jj("a tree's folder among jj's settings goes with it", async (world, project) => {
  project.write({ ".worktreeinclude": "secret.txt\n", "secret.txt": "" });
  const tree = await world.create(project);
  const folder = dirname(await tree.run("config", "path", "--workspace"));
  assertEquals([exists(join(folder, "config.toml")), await tree.status()], [true, ""]);
  succeeded(await world.cli(project, "remove", "task", "--purge", "--yes"));
  assertEquals(namesIn(dirname(folder)), []);
});

const submit = (project, ...paths) =>
  paths.forEach((path) => Deno.chmodSync(project.file(path), 0o444));

posix.none(
  "submitted files are copied whatever ignores them, and doubts are named",
  async (world, project) => {
    project.write({
      "build/vendor/lib.h": "one\n",
      "build/vendor/open.h": "",
      "build/out/main.o": "",
    });
    assertMatch(
      (await notesOf(world, project, "allwrite")).notes,
      /left out as ignored and writable: build;/,
    );

    submit(project, "build/vendor/lib.h", "README.md");
    const { tree, notes } = await notesOf(world, project);
    assertMatch(notes, /writable: build\/vendor\/open.h;/);
    assertEquals([namesIn(tree.file("build")), await world.workOf()], [["vendor"], "none"]);
    tree.write({ "build/vendor/lib.h": "two\n" });
    assertEquals(succeeded(await world.cli(project, "apply", "task")), "M build/vendor/lib.h\n");
    assertEquals((await world.create(project, "later")).read("build/vendor/lib.h"), "two\n");

    succeeded(await world.cli(project, "apply", "task", "--undo"));
    assertEquals([project.read("build/vendor/lib.h"), modeOf(project.file("build/vendor/lib.h"))], [
      "one\n",
      0o444,
    ]);
  },
);

posix.none(
  "P4IGNORE is split at colons, and files above the workspace count",
  async (world, project) => {
    writeFiles(world.folder, { "second.txt": `/${basename(project.path)}/above.txt\n` });
    project.write({
      "first.txt": "own.txt\n",
      "own.txt": "",
      "above.txt": "",
      "src/above.txt": "",
    });
    const tree = await world.create(project, "task", { env: { P4IGNORE: "first.txt:second.txt" } });
    assertEquals(["own.txt", "above.txt", "src/above.txt"].map((path) => exists(tree.file(path))), [
      false,
      false,
      true,
    ]);
  },
);

test.none(
  "p4 is given a known file by its escaped name, and a new one by its own",
  async (world, project) => {
    (await world.create(project)).write({ "old@2x.png": "edited", "new@2x.png": "" });
    const { stderr } = await world.cli(project, "apply", "task");
    assertMatch(stderr, /reconcile \S*old%402x.png"?\n.*reconcile -f \S*new@2x.png/);
  },
  { files: { "old@2x.png": "" } },
);

test.hg("a tree of a share has the settings of the share's source", async (world, project) => {
  Deno.writeTextFileSync(project.file(".hg/hgrc"), "\n[ui]\nusername = Source\n", { append: true });
  const share = project.at(world.path("share"));
  await project.run("--config=extensions.share=", "share", "-q", ".", share.path);
  assertEquals(
    await (await world.create(share)).run("config", "ui.username"),
    await share.run("config", "ui.username"),
  );
  assertEquals(await share.run("config", "ui.username"), "Source");
});

posix.hg("a git subrepository is work only once it has changed", async (world, project) => {
  Deno.writeTextFileSync(world.env.HGRCPATH, "[subrepos]\ngit:allowed = true\n", { append: true });
  world.env.GIT_ALLOW_PROTOCOL = "file";
  const library = await world.project("git");
  await world.sh(project.path, "git", "clone", "-q", library.server, "part");
  project.write({ ".hgsub": `part = [git]${library.server}\n` });
  await project.add(".hgsub");
  await project.commit();
  world.claudeSettings({ baseRef: "head" });
  const tree = await world.create(project);
  assertEquals(await world.workOf(), "none");
  await library.at(tree.file("part")).commit({ "new.txt": "" });
  assertEquals(await world.workOf(), "1 commit");
});

test.hg(
  "hg refuses to commit markers until they are resolved, or undone",
  async (world, project) => {
    editLine(await world.create(project), 5, "agent");
    editLine(project, 5, "user");
    const before = await stateOf(project);
    for (const end of ["undo", "resolve"]) {
      assertEquals((await world.cli(project, "apply", "task", "--markers")).code, 1);
      await assertRejects(() => project.commit(), Error, "unresolved");
      if (end === "resolve") break;
      succeeded(await world.cli(project, "apply", "task", "--undo"));
      assertEquals([await stateOf(project), await project.run("resolve", "--list")], [before, ""]);
    }
    project.write({ "src/main.txt": "resolved\n" });
    await project.run("resolve", "-q", "--mark", "src/main.txt");
    await project.commit();
    assertEquals([await project.status(), await project.run("log", "-r.", "-T{p2.rev}")], [
      "",
      "-1",
    ]);
  },
);

test.git(
  "doctor shows a failure only in its own project, and no setting that is not set",
  async (world, project) => {
    const other = await world.project("git", {}, { name: "other" });
    failed(await world.cli(other, "create", "task", "--base", "missing"), /knows no commit/);
    assertMatch((await world.cli(other, "doctor")).stdout, /warn +log .*knows no commit/);
    const { stdout } = await world.cli(project, "doctor");
    assertNotMatch(stdout, /knows no commit/);
    assertEquals(stdout.match(/(?<=settings +)\S.*=/g), ["spares ="]);
  },
);

test.each("update names the branch, and says so once that is deleted", async (world, project) => {
  const isGit = project.vcs === "git";
  const base = isGit ? "origin/topic" : "^/topic";
  await (isGit
    ? project.run("push", "-q", "origin", "HEAD:topic")
    : project.run("copy", "-qm", "Branch", "^/trunk", base));
  succeeded(await world.cli(project, "create", "task", "--base", base));
  assertStringIncludes(succeeded(await world.cli(project, "update", "task")), `on ${base} `);
  await (isGit
    ? world.sh(project.server, "git", "branch", "-D", "topic")
    : project.run("delete", "-qm", "Drop", base));
  failed(await world.cli(project, "update", "task"), /hint: if it was deleted or renamed/);
}, { systems: ["git", "svn"] });

test.hg("the conflicts of two applies are both recorded", async (world, project) => {
  for (const [name, path] of [["one", "README.md"], ["two", "docs/guide.txt"]]) {
    (await world.create(project, name)).write({ [path]: "agent\n" });
    project.write({ [path]: "user\n" });
    assertEquals((await world.cli(project, "apply", name, "--markers")).code, 1);
  }
  assertEquals(await project.run("resolve", "--list"), "U README.md\nU docs/guide.txt");
});

test.each("commits that hold an included file are not offered", async (world, project) => {
  project.write({ ".worktreeinclude": ".env\n", ".env": "secret\n" });
  const tree = await world.create(project);
  await tree.add(".env");
  await tree.commit({ "new.txt": "" });
  const result = await world.cli(project, "apply", "task");
  assertEquals(succeeded(result), "A new.txt\n");
  assertMatch(result.stderr, /added your included \.env/);
  assertNotMatch(result.stderr, /take the commits/);
}, { systems: ["git", "hg", "jj"] });

test.git(
  "a draft that comes back with an apply is named as the user's own",
  async (world, project) => {
    project.write({ "README.md": "draft\n" });
    succeeded(await world.cli(project, "create", "task", "--with-changes"));
    await project.revert();
    assertMatch(
      (await world.cli(project, "apply", "task")).stderr,
      /your own changes to README.md/,
    );
  },
);

posix.git(
  "a large project's nested instructions come along, apart from those in ignored folders",
  async (world, project) => {
    const folders = ["a", "b", "c"].map((name) => `${name}/deep`);
    await project.publish(
      Object.fromEntries(
        folders.flatMap((folder) =>
          Array.from({ length: 300 }, (_, index) => [`${folder}/${index}`, ""])
        ),
      ),
    );
    for (const folder of folders) {
      project.write({ [`${folder}/CLAUDE.md`]: "", [`${folder}/build/CLAUDE.md`]: "" });
    }
    const found = Object.keys(snapshot((await world.create(project)).path)).filter((path) =>
      path.endsWith("CLAUDE.md")
    );
    assertEquals(
      found.sort(),
      folders.map((folder) => `${folder}/CLAUDE.md`),
    );
  },
);

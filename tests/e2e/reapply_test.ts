// What apply does when more has happened than one set of edits on each side.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import {
  editLine,
  exists,
  failed,
  IS_WINDOWS,
  numbered,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  untilConflict,
  writeFiles,
  writeScript,
} from "../support/harness.ts";

const apply = (world, project, name = "task") => world.cli(project, "apply", name);

test.except("none")(
  "a rename can be applied, renamed again and reversed",
  async (world, project) => {
    const tree = await world.create(project);
    for (const [from, to] of [["README.md", "b.md"], ["b.md", "c.md"], ["c.md", "README.md"]]) {
      await tree.move(from, to);
      editLine(tree, 2, to);
      succeeded(await apply(world, project));
      assertEquals(snapshot(project.path), snapshot(tree.path), to);
    }
  },
);

test.svn(
  "applying again brings nothing that the tree took in from upstream",
  async (world, project) => {
    const tree = await world.create(project);
    const colleague = await project.colleague("colleague");
    editLine(tree, 2, "tree");
    succeeded(await apply(world, project));
    editLine(colleague, 28, "server");
    await colleague.publish();
    await tree.update();
    assertEquals(succeeded(await apply(world, project)), "");
  },
);

test.except("none")(
  "what only the user's own list ignores is work, but is not carried",
  async (world, project) => {
    writeFiles(world.home, {
      ".config/git/ignore": "*.secret\n",
      ".subversion/config": "[miscellany]\nglobal-ignores = *.secret\n",
      ".hgrc": `[ui]\nignore = ${world.path("home", "ignore")}\n`,
      "ignore": "glob:*.secret\n",
    });
    (await world.create(project)).write({ "src/a.secret": "", "new.txt": "" });
    const result = await apply(world, project);
    assertEquals([succeeded(result), await world.workOf()], ["A new.txt\n", "2 changed"]);
    assertMatch(result.stderr, /left in the worktree alone: src\/a.secret/);
  },
  // On Windows, svn takes its settings from the real profile.
  { systems: IS_WINDOWS ? ["git", "hg"] : undefined },
);

test.each("an unresolved conflict in the tree stops an apply", async (world, project) => {
  const tree = await world.create(project);
  const colleague = await project.colleague("colleague");
  await colleague.publish({ "README.md": "theirs\n" });
  tree.write({ "README.md": "mine\n" });
  const update = {
    git: ["pull", "--rebase", "--autostash", "origin", "main"],
    svn: ["update", "--accept", "postpone"],
    hg: ["pull", "-u", "--config", "ui.merge=:merge"],
  };
  await untilConflict(tree, ...update[tree.vcs]);
  failed(await apply(world, project), /worktree has an unresolved conflict in README.md/);
  assertEquals(await project.status(), "");
});

test.except("none")(
  "a new file that the user has too is scheduled all the same",
  async (world, project) => {
    for (const checkout of [project, await world.create(project)]) {
      checkout.write({ "same.txt": "same\n" });
    }
    succeeded(await apply(world, project));
    assertMatch(await project.status(), /^A +same.txt$/);
  },
);

test.git(
  "line endings that git converts make no conflict, and the user's stay",
  async (world, project) => {
    await project.run("config", "core.autocrlf", "true");
    editLine(await world.create(project), 2, "tree");
    succeeded(await apply(world, project));
    assertEquals(project.read("src/main.txt"), numbered(30).replace("line 2\n", "line 2 tree\n"));
  },
);

test.git("a staged version that a rename would lose stops an apply", async (world, project) => {
  await (await world.create(project)).move("src/main.txt", "moved.txt");
  editLine(project, 1, "staged");
  await project.addAll();
  editLine(project, 1, "on disk");
  failed(await apply(world, project), /staged another version/);
});

test.svn(
  "an expanded keyword is no conflict, but a property on a deleted file is",
  async (world, project) => {
    await project.run("propset", "-q", "svn:keywords", "Id", "id.txt");
    await project.publish();
    const tree = await world.create(project);
    editLine(tree, 1, "tree", "id.txt");
    editLine(project, 9, "user", "id.txt");
    await project.publish();
    succeeded(await apply(world, project));
    assertMatch(project.read("id.txt"), /^\$Id: id.txt 4 .*\nline 1 tree\n[^]*line 9 user/);

    await tree.run("delete", "-q", "README.md");
    await project.run("propset", "-q", "mine", "x", "README.md");
    failed(await apply(world, project), /README.md: deleted in the worktree, but its properties/);
  },
  { files: { "id.txt": `$Id$\n${numbered(9)}` } },
);

posix.each(
  "a cut-short apply that the user has committed since is not undone",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "new.txt": "new\n", "README.md": "edited\n" });
    await world.create(project, "idle");
    await world.gc();
    writeScript(
      world.path("wrapper"),
      `case " $* " in *" add "* | *" --replace "*) kill -9 $PPID; exit;; esac; exec ${project.vcs} "$@"`,
    );
    world.settings({ programs: { [project.vcs]: world.path("wrapper") } });
    await apply(world, project);
    world.settings({});
    assertMatch((await world.cli(project, "list")).stderr, /was cut short/);
    await project.commit({});
    assertMatch((await apply(world, project, "idle")).stderr, /has moved on/);
    assert(exists(project.file("new.txt")) && await project.status() === "");
  },
  { systems: ["git", "svn"] },
);

test.svn("a property can be applied, changed again and taken back", async (world, project) => {
  const tree = await world.create(project);
  await project.run("propset", "-q", "mine", "kept", "README.md");
  const steps = [["propset", "stage", "one"], ["propset", "stage", "two"], ["propdel", "stage"]];
  for (const step of steps) {
    await tree.run(...step, "README.md", "docs");
    project.write({ "README.md": step.join() });
    succeeded(await apply(world, project));
    const stages = (copy) => copy.run("proplist", "-v", "docs");
    assertEquals(await stages(project), await stages(tree));
  }
  assertEquals(await project.run("proplist", "-qv", "README.md"), "  mine\n    kept");
});

test.svn(
  "a deleted folder goes from the repository though ignored files stay in it",
  async (world, project) => {
    const tree = await world.create(project);
    await tree.run("delete", "docs", "src");
    project.write({ "docs/deep/build.log": "log\n", "src/notes.txt": "mine\n" });
    succeeded(await apply(world, project));
    const status = await project.status();
    assertEquals([succeeded(await apply(world, project)), await project.status()], ["", status]);
    await project.commit();
    assertEquals(await project.run("list", "-R", project.server), "README.md\nsrc/");
    assertEquals(succeeded(await apply(world, project)), "");
    assertEquals(
      project.read("docs/deep/build.log") + project.read("src/notes.txt"),
      "log\nmine\n",
    );
  },
  { files: { "docs/deep/page.txt": "page\n" } },
);

const marks = (copy, path = "src/main.txt") => copy.read(path).match(/(?<=^line \d+ ).+/gm) ?? [];

test.except("none")(
  "what the tree takes back goes, beside others' edits and also once committed",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 2, "committed");
    succeeded(await apply(world, project));
    await project.commit();
    for (const [line, text] of [[10, "debug"], [16, "fix"]]) editLine(tree, line, text);
    succeeded(await apply(world, project));
    editLine(project, 28, "mine");

    tree.write({ "src/main.txt": tree.read("src/main.txt").replace(" debug", "") });
    succeeded(await apply(world, project));
    assertEquals(marks(project), ["committed", "fix", "mine"]);
    tree.write({ "src/main.txt": numbered(30) });
    succeeded(await apply(world, project));
    assertEquals(marks(project), ["mine"]);
  },
);

test.svn("a take-back is carried after the tree was updated", async (world, project) => {
  const tree = await world.create(project);
  const colleague = await project.colleague("colleague");
  for (const [line, text] of [[2, "debug"], [10, "fix"]]) editLine(tree, line, text);
  succeeded(await apply(world, project));
  editLine(colleague, 28, "server");
  await colleague.publish();
  await tree.update();
  tree.write({ "src/main.txt": tree.read("src/main.txt").replace(" debug", "") });
  succeeded(await apply(world, project));
  assertEquals(marks(project), ["fix"]);
});

test.each(
  "deletions and renames that are taken back leave a clean checkout",
  async (world, project) => {
    if (project.vcs === "svn") {
      await project.run("propset", "kept", "yes", "README.md", "docs");
      await project.publish();
    }
    const tree = await world.create(project);
    const clean = snapshot(project.path);
    const rounds = [
      [["rm", ...project.vcs === "git" ? ["-r"] : [], "docs", "README.md"]],
      [["mv", "README.md", "b.md"], ["mv", "b.md", "c.md"]],
      [["mv", "docs", "manual"]],
    ];
    for (const commands of rounds) {
      for (const command of commands) {
        await tree.run(...command);
        succeeded(await apply(world, project));
        if (command.includes("c.md")) assertEquals(await project.status(), await tree.status());
      }
      await tree.revert();
      for (const name of ["c.md", "manual"]) deleteTree(tree.file(name));
      succeeded(await apply(world, project));
      assertEquals([snapshot(project.path), await project.status()], [clean, ""], commands.join());
    }
  },
  { files: { "docs/deep/page.txt": "page\n" } },
);

test.each(
  "a file that the tree stopped tracking is named, and keeps the tree",
  async (world, project) => {
    const tree = await world.create(project);
    const forget = { git: ["rm", "--cached"], svn: ["rm", "--keep-local"], hg: ["forget"] };
    await tree.run(...forget[tree.vcs], "README.md");
    editLine(tree, 2, "edit");
    const result = await apply(world, project);
    assertEquals([result.code, result.stdout], [1, "M src/main.txt\n"]);
    assertMatch(result.stderr, /left in the worktree alone: the removal of README.md/);
    assertMatch(await world.gc(), /it has work/);
  },
);

test.svn("a replaced file that is then missing is a deletion", async (world, project) => {
  const tree = await world.create(project);
  await tree.delete("README.md");
  tree.write({ "README.md": "new\n" });
  await tree.run("add", "README.md");
  deleteTree(tree.file("README.md"));
  assertEquals(succeeded(await apply(world, project)), "D README.md\n");
});

test.svn("a folder with a property of the user's is not deleted", async (world, project) => {
  await (await world.create(project)).delete("docs");
  await project.run("propset", "mine", "kept", "docs");
  failed(await apply(world, project), /docs: deleted in the worktree, but its properties changed/);
});

test.svn("a new folder is taken back though ignored files stay in it", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "new/a.txt": "" });
  succeeded(await apply(world, project));
  project.write({ "new/build.log": "" });
  deleteTree(tree.file("new"));
  succeeded(await apply(world, project));
  assertEquals(await project.run("status", "-q"), "");
});

test.except("none")(
  "a file that gets its name back after a commit is not lost",
  async (world, project) => {
    const tree = await world.create(project);
    for (const [from, to] of [["README.md", "b.md"], ["b.md", "c.md"], ["c.md", "README.md"]]) {
      await tree.move(from, to);
      succeeded(await apply(world, project));
      assertEquals(snapshot(project.path), snapshot(tree.path), to);
      if (to === "b.md") await project.commit();
    }
  },
);

test.except("none")(
  "committed work that moves is moved, and what is taken back goes",
  async (world, project) => {
    const tree = await world.create(project);
    const withCall = (line) => numbered(30).replace(`line ${line}\n`, "$&call();\n");
    tree.write({ "src/main.txt": withCall(5), "n.txt": "new\n", "gone.txt": "gone\n" });
    succeeded(await apply(world, project));
    await project.commit();
    tree.write({ "src/main.txt": withCall(20) });
    Deno.renameSync(tree.file("n.txt"), tree.file("m.txt"));
    deleteTree(tree.file("gone.txt"));
    const result = await apply(world, project);
    assertEquals(succeeded(result), "D gone.txt\nR n.txt => m.txt\nM src/main.txt\n");
    assertEquals(snapshot(project.path), snapshot(tree.path));
  },
);

posix.except("folder")(
  "copies and links that move with their folder are not carried",
  async (world, project) => {
    world.claudeSettings({ symlinkDirectories: ["src/deps"] });
    await project.publish({ ".worktreeinclude": "src/key.json\n" });
    await project.ignore(["src/key.json"]);
    project.write({ "src/key.json": "secret", "src/deps/a.js": "" });
    const tree = await world.create(project);
    Deno.renameSync(tree.file("src"), tree.file("lib"));
    if (project.vcs !== "svn") await tree.addAll();
    succeeded(await apply(world, project));
    assertEquals(Object.keys(snapshot(project.file("lib"))), ["main.txt"]);
  },
);

test.every("ignored files in a new folder are not carried", async (world, project) => {
  (await world.create(project)).write({
    "app/index.js": "",
    "app/node_modules/p/a.js": "",
    "app/a.log": "",
  });
  assertEquals([succeeded(await apply(world, project)), await world.workOf()], [
    "A app/index.js\n",
    "1 changed (applied)",
  ]);
});

posix.git("a mode that is only in the index is named as left behind", async (world, project) => {
  await project.run("config", "core.fileMode", "false");
  const tree = await world.create(project);
  await tree.run("update-index", "--chmod=+x", "README.md");
  await tree.commit();
  failed(
    await apply(world, project),
    /left in the worktree alone: the executable bit of README.md/,
  );
});

test.except("none", "folder")(
  "a file or a folder can move below its own name",
  async (world, project) => {
    const tree = await world.create(project);
    for (const name of ["README.md", "src"]) {
      await tree.move(name, "between");
      if (project.vcs === "svn") await tree.run("mkdir", name);
      else Deno.mkdirSync(tree.file(name));
      await tree.move("between", `${name}/old`);
    }
    succeeded(await apply(world, project));
    await project.publish();
    assertEquals(snapshot((await project.colleague("result")).path), snapshot(tree.path));
  },
);

test.svn(
  "a rename inside a moved folder takes the user's edit along, and none of wthook's lines",
  async (world, project) => {
    project.write({ ".worktreeinclude": "a.key\n", "src/a.key": "" });
    const tree = await world.create(project);
    await tree.move("src", "lib");
    await tree.move("lib/main.txt", "lib/e.txt");
    await tree.run("mkdir", "empty");
    editLine(project, 2, "user");
    assertEquals(succeeded(await apply(world, project)), "A empty\nR src/main.txt => lib/e.txt\n");
    assertEquals([marks(project, "lib/e.txt"), await project.run("proplist", "lib")], [
      ["user"],
      "",
    ]);
  },
);

test.svn("work in a folder that the user has excluded gets a next step", async (world, project) => {
  const tree = await world.create(project);
  await project.run("update", "--set-depth", "exclude", "src");
  tree.write({ "src/new.txt": "" });
  failed(await apply(world, project), /hint: if you have excluded that folder/);
  assertEquals(await project.status(), "");
});

test.git("another agent's lookalike is not taken for a tree's work", async (world, project) => {
  editLine(await world.create(project), 5, "return user is admin");
  editLine(await world.create(project, "other"), 5, "return True");
  succeeded(await apply(world, project));
  await project.revert();
  succeeded(await apply(world, project, "other"));
  failed(await apply(world, project), /changed since[^]*src\/main.txt/);
  await world.gc();
  assertEquals(await world.states(), ["other trashed", "task active"]);
});

test.every(
  "work that was merely reverted comes back, also after an earlier commit",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "first");
    succeeded(await apply(world, project));
    await project.commit();
    const committed = project.read("src/main.txt");
    editLine(tree, 6, "second");
    succeeded(await apply(world, project));
    project.write({ "src/main.txt": project.vcs === "none" ? numbered(30) : committed });
    assertEquals([succeeded(await apply(world, project)), marks(project)], ["M src/main.txt\n", [
      "first",
      "second",
    ]]);
  },
);

test.each("each system's merge rules hold", async (world, project) => {
  if (project.vcs === "svn") {
    await project.run("propset", "-q", "svn:mime-type", "application/x-data", "src/main.txt");
  }
  if (project.vcs === "git") {
    project.write({ ".gitattributes": "main.txt merge=binary\nguide.txt merge=union\n" });
  }
  if (project.vcs === "hg") {
    project.write({
      ".hg/hgrc": `${
        project.read(".hg/hgrc")
      }\n[merge-patterns]\n**main.txt = :fail\n**guide.txt = :union\n`,
    });
  } else await project.publish({});
  const tree = await world.create(project);
  editLine(tree, 2, "tree");
  editLine(project, 20, "user");
  failed(await apply(world, project), /main.txt: changed on both sides, and marked/);
  if (project.vcs === "svn") return;
  tree.write({ "docs/guide.txt": "guide\ntree\n" });
  project.write({ "docs/guide.txt": "guide\nuser\n" });
  succeeded(await world.cli(project, "apply", "task", "docs"));
  assertEquals(project.read("docs/guide.txt"), "guide\nuser\ntree\n");
});

test.git("a new folder is not included for the name of one that was", async (world, project) => {
  await project.publish({ "app/index.js": "", ".gitignore": "/app/local/\n" });
  project.write({ ".worktreeinclude": "app/local/\n", "app/local/store.js": "secret\n" });
  const tree = await world.create(project);
  deleteTree(tree.file("app"));
  await tree.commit({ "lib/local/store.js": "work\n" });
  const { stdout, stderr } = await apply(world, project);
  assertMatch(stdout, /^A lib\/local\/store.js$/m);

  succeeded(await world.cli(project, "apply", "task", "--undo"));
  await project.run(...stderr.match(/(?<=^ {2}git ).*/m)[0].replaceAll('"', "").split(" "));
  assertEquals(
    [await project.run("log", "-1", "--format=%s"), project.read("lib/local/store.js")],
    ["Change", "work\n"],
  );
});

test.git(
  "an untouched file with CRLF under a text attribute is no work",
  async (world, project) => {
    await project.publish({ "dos.txt": "one\r\ntwo\r\n" });
    project.write({ ".gitattributes": "*.txt text\n" });
    await project.add(".gitattributes");
    await project.run("commit", "-qm", "Attributes");
    await project.run("push", "-q");
    Deno.utimeSync(
      (await world.create(project)).file("dos.txt"),
      new Date(),
      new Date(Date.now() + 5000),
    );
    assertEquals(await world.workOf(), "none");
  },
);

test.every("run in a worktree, apply gathers another's work there", async (world, project) => {
  const before = await stateOf(project);
  const parent = await world.create(project, "parent");
  const helper = await world.create(project, "helper");
  editLine(helper, 5, "helper");
  helper.write({ "new.txt": "new\n" });
  succeeded(await apply(world, parent, "helper"));
  editLine(helper, 6, "more");
  succeeded(await world.cli(project, "apply", "helper", "--into", parent.path));
  assertEquals([marks(parent), await stateOf(project), await world.workOf("helper")], [
    ["helper", "more"],
    before,
    "2 changed (applied)",
  ]);
  succeeded(await apply(world, parent, "parent"));
  assertEquals([marks(project), project.read("new.txt")], [["helper", "more"], "new\n"]);
});

test.git("apply and update follow the user's own linked worktree", async (world, project) => {
  world.claudeSettings({ baseRef: "head" });
  const dev = project.at(world.path("dev"));
  await project.run("worktree", "add", "-qb", "dev", dev.path);
  const tree = await world.create(dev);
  await dev.commit({ "dev.txt": "" });
  await project.commit({ "main.txt": "" });
  editLine(tree, 5, "agent");
  succeeded(await world.cli(project, "update", "task"));
  succeeded(await apply(world, dev));
  assertEquals([
    exists(tree.file("dev.txt")),
    exists(tree.file("main.txt")),
    marks(dev),
    marks(project),
  ], [true, false, ["agent"], []]);
});

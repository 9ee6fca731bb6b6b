import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import { asBytes } from "../../lib/text.ts";
import { sh } from "../../scripts/shell.ts";
import {
  editLine,
  exists,
  failed,
  modeOf,
  numbered,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  writeFiles,
  writeScript,
} from "../support/harness.ts";

const diff = async (world, project, ...flags) =>
  succeeded(await world.cli(project, "diff", "task", ...flags));
const apply = (world, project, ...flags) => world.cli(project, "apply", "task", ...flags);

test.except("none")(
  "two trees, the user and the server all change one file; one commit has it all",
  async (world, project) => {
    const one = await world.create(project, "one");
    const two = await world.create(project, "two");
    editLine(one, 2, "one");
    if (project.vcs !== "svn") await one.commit();
    editLine(two, 10, "two");
    two.write({ "new/deep/file.txt": "new\n" });
    const colleague = await project.colleague("colleague");
    editLine(colleague, 28, "server");
    await colleague.publish();
    editLine(project, 20, "user");
    await project.update();
    const before = await stateOf(two);
    for (const name of ["one", "two"]) succeeded(await world.cli(project, "apply", name));
    await project.publish();

    const result = await project.colleague("result");
    const expected = numbered(30).replace("line 2\n", "line 2 one\n").replace("line 10", "$& two")
      .replace("line 20", "$& user").replace("line 28", "$& server");
    assertEquals([
      result.read("src/main.txt"),
      result.read("new/deep/file.txt"),
      await project.status(),
    ], [expected, "new\n", ""]);
    assertEquals(await stateOf(two), before);
  },
);

async function changeEverything(tree) {
  await tree.move("src/main.txt", "src/renamed @1.txt");
  editLine(tree, 1, "renamed", "src/renamed @1.txt");
  await tree.delete("old");
  Deno.removeSync(tree.file("docs/guide.txt"));
  tree.write({
    "sjis.txt": asBytes("\x93\xfa\x96\x7b\r\nb\r\nc\r\nd\r\ne\r\n"),
    "日本語/-empty": "",
    "no-eol.txt": "end",
  });
  writeScript(tree.file("run.sh"), "true");
  Deno.symlinkSync("README.md", tree.file("link"));
  if (tree.vcs === "svn") await tree.run("propset", "-q", "svn:executable", "on", "README.md");
  else Deno.chmodSync(tree.file("README.md"), 0o755);
}
const ORIGINALS = {
  "old/a/b.txt": "b\n",
  "sjis.txt": "a\r\nb\r\nc\r\nd\r\ne\r\n",
  "image.bin": "\0one",
};

posix.except("folder")(
  "every kind of change is carried, scheduled, and applied only once",
  async (world, project) => {
    project.write({ ".worktreeinclude": ".env\n", ".env": "mine\n" });
    const tree = await world.create(project);
    await changeEverything(tree);
    tree.write({ "image.bin": "\0two", ".env": "theirs\n" });
    if (project.server) Deno.removeSync(project.file(".worktreeinclude"));
    editLine(project, 30, "user");
    project.write({ "sjis.txt": asBytes("a\r\nb\r\nc\r\nd\r\n\x8c\xea\r\n") });
    Deno.chmodSync(project.file("sjis.txt"), 0o600);

    const before = await stateOf(project);
    assertStringIncludes(
      succeeded(await apply(world, project, "--dry-run")),
      "R src/main.txt => src/renamed @1.txt",
    );
    assertEquals(await stateOf(project), before);
    const result = await apply(world, project);
    assertMatch(result.stderr, /left in the worktree alone: .env\n/);
    const expected = {
      ...snapshot(tree.path),
      ".env": "mine\n",
      "sjis.txt": "\x93\xfa\x96\x7b\r\nb\r\nc\r\nd\r\n\x8c\xea\r\n",
      "src/renamed @1.txt": tree.read("src/renamed @1.txt").replace("line 30", "$& user"),
    };
    assertEquals([
      snapshot(project.path),
      modeOf(project.file("sjis.txt")),
      exists(project.file("old")),
    ], [expected, 0o600, false]);
    assertEquals(
      snapshot(/saved in (.*)/.exec(result.stderr)[1])["src/main.txt"],
      before[0]["src/main.txt"],
    );

    const after = await stateOf(project);
    assertEquals([succeeded(await apply(world, project)), await stateOf(project)], ["", after]);
    if (!project.server) return;
    await project.publish();
    assertEquals(
      { ...snapshot((await project.colleague("result")).path), ".env": "mine\n" },
      expected,
    );
    const log = {
      git: ["log", "--follow", "--oneline"],
      svn: ["log", "-q"],
      hg: ["log", "-qf"],
    }[project.vcs];
    // jj follows no renames in its log.
    if (!log) return;
    const history = await project.run(
      ...log,
      "src/renamed @1.txt" + (project.vcs === "svn" ? "@" : ""),
    );
    assertEquals(history.split("\n").filter((line) => !line.startsWith("-")).length, 2);
  },
  { files: ORIGINALS },
);

posix.except("none")(
  "diff is a patch of all the work, changes nothing, and works in the trash",
  async (world, project) => {
    project.write({ "CLAUDE.local.md": "included\n" });
    const tree = await world.create(project);
    assertEquals(await diff(world, project), "");
    if (project.vcs !== "svn") {
      await tree.commit({
        "committed.txt": "c\n",
        "CLAUDE.local.md": "included\n",
      });
    }
    await changeEverything(tree);
    const before = await stateOf(tree);
    const { bytes } = await world.cli(project, "diff", "task");
    assertEquals(await stateOf(tree), before);
    assertMatch(
      await diff(world, project, "--stat"),
      / src\/main.txt => src\/renamed @1.txt +\| \+1 -1\n[^]* \d+ files changed/,
    );

    const plain = await project.colleague("plain");
    deleteTree(plain.file(`.${project.vcs}`));
    await sh(
      ["git", "apply", "--whitespace=nowarn"],
      world.options({ cwd: plain.path, input: bytes }),
    );
    assertEquals({ ...snapshot(plain.path), "CLAUDE.local.md": "included\n" }, before[0]);
    await world.remove(tree);
    assertEquals((await world.cli(project, "diff", "task")).bytes, bytes);
  },
  { files: ORIGINALS },
);

test.except("none", "folder")(
  "what the tree took in from upstream is not its work",
  async (world, project) => {
    if (project.vcs !== "svn") await project.commit({ "users.txt": "" });
    world.claudeSettings({ baseRef: "head" });
    const tree = await world.create(project);
    const colleague = await project.colleague("colleague");
    editLine(colleague, 28, "server");
    await colleague.publish({ "upstream.txt": "" });
    editLine(tree, 2, "tree");
    if (project.vcs === "svn") await tree.update();
    else await tree.commit();
    if (project.vcs === "git") {
      await tree.run("pull", "-q", "--no-rebase", "--no-edit", "origin", "main");
      await tree.run("push", "-q", "origin", "HEAD:review");
    }
    if (project.vcs === "hg") {
      for (const step of [["pull", "-q"], ["merge", "-q"], ["commit", "-m", "Merge"]]) {
        await tree.run(...step);
      }
    }
    assertEquals((await diff(world, project)).match(/^[-+].*/gm), [
      "--- a/src/main.txt",
      "+++ b/src/main.txt",
      "-line 2",
      "+line 2 tree",
    ]);
    succeeded(await apply(world, project));
    assertEquals([project.read("src/main.txt"), exists(project.file("upstream.txt"))], [
      numbered(30).replace("line 2\n", "line 2 tree\n"),
      false,
    ]);
  },
);

test.every("a conflict changes nothing, unless markers are asked for", async (world, project) => {
  const tree = await world.create(project);
  editLine(tree, 5, "tree");
  tree.write({ "new.txt": "", "image.bin": "\0tree" });
  Deno.removeSync(tree.file("README.md"));
  editLine(project, 5, "user");
  project.write({ "README.md": "user\n", "image.bin": "\0user" });
  const before = await stateOf(project);
  failed(
    await apply(world, project),
    /3 conflicts; nothing was changed\n +README.md: deleted.*\n +image.bin: a binary.*\n +src\/main.txt/,
  );
  assertEquals(await stateOf(project), before);

  assertEquals((await apply(world, project, "--markers")).code, 1);
  const marked = numbered(30).replace(
    "line 5\n",
    "<<<<<<< checkout\nline 5 user\n=======\nline 5 tree\n>>>>>>> worktree\n",
  );
  const expected = { ...before[0], "src/main.txt": marked, "new.txt": "" };
  // svn keeps the three versions beside a file in conflict.
  const files = () =>
    Object.fromEntries(
      Object.entries(snapshot(project.path)).filter(([path]) => !path.startsWith("src/main.txt.")),
    );
  assertEquals(files(), expected);
  await apply(world, project, "--markers");
  assertEquals([files(), (await world.list())[0].applied], [expected, false]);
}, { files: ORIGINALS });

test.every(
  "later work is applied on top, and applied work keeps no tree alive",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "first");
    tree.write({ "mistake.txt": "" });
    succeeded(await apply(world, project));
    editLine(tree, 5, "second");
    Deno.removeSync(tree.file("mistake.txt"));
    assertMatch(await world.gc(), /it has work/);
    succeeded(await apply(world, project));
    assertEquals(snapshot(project.path), snapshot(tree.path));

    project.write({ "src/main.txt": numbered(30) });
    succeeded(await apply(world, project));
    assertEquals([snapshot(project.path), await world.workOf()], [
      snapshot(tree.path),
      "1 changed (applied)",
    ]);
    await world.remove(tree, { cwd: tree.path });
    await world.restore(project);
    assertMatch(await world.gc(), /it has work/);
    succeeded(await apply(world, project));
    assertMatch(await world.gc(), /trashed .*its work has been applied/);
    assertEquals(await world.states(), ["task trashed"]);
  },
);

posix.except("none")(
  "nothing is written through a link, and a file can become a folder or a link",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "out/file.txt": "x\n" });
    Deno.mkdirSync(world.path("outside"));
    Deno.symlinkSync(world.path("outside"), project.file("out"));
    failed(await apply(world, project), /out(\/file.txt)?: /);
    await apply(world, project, "--markers");
    assertEquals(snapshot(world.path("outside")), {});
    Deno.removeSync(project.file("out"));

    for (const path of ["README.md", "docs/guide.txt"]) await tree.delete(path);
    tree.write({ "README.md/inner.txt": "inner\n", "docs/other.txt": "" });
    Deno.symlinkSync("other.txt", tree.file("docs/guide.txt"));
    await tree.addAll();
    succeeded(await apply(world, project));
    await project.publish();
    assertEquals(snapshot((await project.colleague("result")).path), snapshot(tree.path));
  },
);

for (const [how, trouble] of [["fails", "exit 1"], ["is killed", "kill -9 $PPID; exit 1"]]) {
  posix.except("none")(`an apply that ${how} half way is undone`, async (world, project) => {
    const tree = await world.create(project);
    await changeEverything(tree);
    editLine(project, 30, "user");
    const before = await stateOf(project);
    await world.gc();
    // In a folder of checkouts, another member has its files scheduled by then.
    const program = project.vcs === "folder" ? "svn" : project.vcs;
    // Runs the real program until the files are written and are about to be scheduled.
    if (project.vcs === "hg") {
      writeScript(
        world.path("hook.py"),
        `import os, subprocess\nfrom mercurial import extensions, commands\ndef stop(*a, **k):\n  if ${
          how === "fails" ? "False" : "True"
        }: os.kill(os.getppid(), 9)\n  raise Exception("stop")\ndef uisetup(ui): extensions.wrapcommand(commands.table, b"add", stop)`,
      );
      writeScript(
        world.path("wrapper"),
        `exec hg "$@" --config extensions.stop=${world.path("hook.py")}`,
      );
    } else {
      writeScript(
        world.path("wrapper"),
        `case " $* " in *" add "* | *" --replace "* | *" track "*) ${trouble};; esac; exec ${program} "$@"`,
      );
    }
    world.settings({ programs: { [program]: world.path("wrapper") } });
    assert((await apply(world, project)).code !== 0);
    world.settings({});
    if (how !== "fails") {
      assert(exists(project.file("run.sh")));
      await world.create(project, "idle");
      assertMatch(
        (await world.cli(project, "apply", "idle")).stderr,
        /earlier apply was cut short, and has been undone/,
      );
    }
    assertEquals(await stateOf(project), before);
    succeeded(await apply(world, project));
    assert(exists(project.file("run.sh")));
  }, { files: ORIGINALS });
}

test.svn(
  "properties, empty folders, moved folders and keywords are carried",
  async (world, project) => {
    await project.run("propset", "-q", "svn:keywords", "Rev", "keyword.txt");
    await project.run("propset", "-q", "list", numbered(9), "src");
    await project.run("propset", "-q", "obsolete", "x", "README.md");
    await project.publish();
    const tree = await world.create(project);
    await tree.run("propset", "-q", "list", numbered(9).replace("line 1", "tree"), "src");
    writeFiles(world.folder, { value: "日本語\n" });
    await tree.run(
      "propset",
      "-q",
      "--encoding",
      "UTF-8",
      "-F",
      world.path("value"),
      "svn:ignore",
      ".",
    );
    await tree.run("propdel", "-q", "obsolete", "README.md");
    await tree.run("mkdir", "-q", "empty");
    await tree.run("move", "-q", "docs", "manual");
    editLine(tree, 9, "tree", "keyword.txt");
    await project.run("propset", "-q", "list", numbered(9).replace("line 9", "user"), "src");
    project.write({ "docs/guide.txt": "user\n" });
    await project.stopServer();
    assertMatch(
      await diff(world, project),
      /Property changes on: src\n_+\nModified: list\n## .* ##\n-line 1\n\+tree/,
    );
    succeeded(await apply(world, project));

    assertEquals(
      await project.run("propget", "--no-newline", "list", "src"),
      numbered(9).replace("line 1", "tree").replace("line 9\n", "user"),
    );
    assertEquals([
      />(.+)\s*<\/property>/.exec(await project.run("propget", "--xml", "svn:ignore", "."))[1],
      await project.run("proplist", "README.md"),
    ], ["日本語", ""]);
    assertEquals([project.read("manual/guide.txt"), project.read("keyword.txt")], [
      "user\n",
      tree.read("keyword.txt"),
    ]);
    assertMatch(await project.status(), /^D +docs$[^]*^A +empty$/m);
  },
  { files: { "keyword.txt": `$Rev$\n${numbered(9)}` }, svnserve: true },
);

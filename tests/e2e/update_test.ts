import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { textOf } from "../../lib/files/read.ts";
import { mount } from "../support/disks.ts";
import {
  editLine,
  exists,
  failed,
  linux,
  numbered,
  pathIn,
  posix,
  snapshot,
  stateOf,
  succeeded,
  test,
  writeScript,
} from "../support/harness.ts";

/** Moves the project's newest base on. */
async function advance(project, change) {
  const other = project.server
    ? await project.colleague(`colleague-${crypto.randomUUID()}`)
    : project;
  await change(other);
  await other.publish({});
  return other;
}
const baseOf = async (world) =>
  (await world.list()).find(({ name }) => name === "task").baseRevision;

test.every(
  "update brings the newest base, and keeps commits, edits and new files",
  async (world, project) => {
    project.write({ ".worktreeinclude": "secret.txt\n.env\n", ".env": "secret\n" });
    const tree = await world.create(project);
    const first = await baseOf(world);
    editLine(tree, 5, "committed");
    if (tree.hasLocalCommits) await tree.commit();
    editLine(tree, 15, "pending");
    tree.write({ "added.txt": "added\n" });
    await tree.addAll();
    tree.write({ "new.txt": "new\n" });
    Deno.removeSync(tree.file("docs/guide.txt"));
    const diff = async () => succeeded(await world.cli(project, "diff", "task")).match(/^[+-].*/gm);
    const work = await diff();
    const before = snapshot(tree.path);
    await advance(project, (other) => {
      editLine(other, 25, "upstream");
      other.write({ "src/upstream.txt": "upstream\n" });
    });
    assertMatch(succeeded(await world.cli(project, "update", "task")), /^task is now on /);
    assertEquals(snapshot(tree.path), {
      ...before,
      "src/main.txt": before["src/main.txt"].replace("line 25", "line 25 upstream"),
      "src/upstream.txt": "upstream\n",
    });
    assertEquals(await diff(), work);
    assert(await baseOf(world) !== first);
    assertMatch(succeeded(await world.cli(project, "update", "task")), /^task is already on /);
  },
);

for (
  const [what, work] of Object.entries({
    "a pending edit": (tree) => editLine(tree, 5, "agent"),
    "a commit": async (tree) => {
      editLine(tree, 5, "agent");
      if (tree.hasLocalCommits) await tree.commit();
    },
    "a new file": (tree) => tree.write({ "src/upstream.txt": "agent\n" }),
  })
) {
  test.every(`a conflict with ${what} changes nothing`, async (world, project) => {
    const tree = await world.create(project);
    await work(tree);
    tree.write({ "docs/guide.txt": "other work\n" });
    const before = [await stateOf(tree), await baseOf(world), await world.workOf()];
    await advance(project, (other) => {
      editLine(other, 5, "upstream");
      other.write({ "src/upstream.txt": "upstream\n", "README.md": "upstream\n" });
    });
    failed(
      await world.cli(project, "update", "task"),
      /1 conflict with .*nothing was changed\n +src\/(main|upstream).txt/,
    );
    assertEquals([await stateOf(tree), await baseOf(world), await world.workOf()], before);
  });
}

test.except("none", "folder")(
  "update never writes over an ignored file",
  async (world, project) => {
    project.write({ ".worktreeinclude": ".env\n", ".env": "mine\n" });
    const tree = await world.create(project);
    await advance(project, async (other) => {
      other.write({ ".env": "upstream\n" });
      await other.add(".env");
    });
    failed(await world.cli(project, "update", "task"), /\n +\.env/);
    assertEquals(tree.read(".env"), "mine\n");
  },
);

test.except("none", "folder")(
  "list shows the true base after the agent's own update, and update needs the server",
  async (world, project) => {
    const tree = await world.create(project);
    const other = await advance(project, (other) => other.write({ "upstream.txt": "" }));
    await (tree.vcs === "git" ? tree.run("pull", "-q", "origin", "main") : tree.update());
    assertStringIncludes(await baseOf(world), await other.revision());
    await project.stopServer();
    failed(await world.cli(project, "update", "task"), /cannot find the newest base/);
  },
);

test.git(
  "update keeps what is staged, and merges rather than rewrite pushed commits",
  async (world, project) => {
    const tree = await world.create(project);
    await tree.publish({ "pushed.txt": "" });
    const pushed = await tree.revision();
    editLine(tree, 5, "staged");
    await tree.addAll();
    editLine(tree, 15, "on disk");
    await advance(project, (other) => other.write({ "upstream.txt": "" }));
    succeeded(await world.cli(project, "update", "task"));
    assertEquals([
      await tree.status(),
      await tree.run("rev-parse", "HEAD^"),
      exists(tree.file("upstream.txt")),
    ], ["MM src/main.txt", pushed, true]);
  },
);

test.svn("wthook's own ignore lines do not clash with the server's", async (world, project) => {
  project.write({ ".worktreeinclude": "secret.txt\n", "secret.txt": "" });
  const tree = await world.create(project);
  await advance(project, (other) => other.run("propset", "-q", "svn:ignore", "out", "."));
  succeeded(await world.cli(project, "update", "task"));
  assertEquals([await tree.run("propget", "svn:ignore", "."), await world.workOf()], [
    "out\nsecret.txt\n",
    "none",
  ]);
});

posix.git("update runs the steps whose inputs have changed", async (world, project) => {
  world.settings({
    prepare: [{
      run: "mkdir -p build; rm -f build/more; cat README.md >> build/made",
      inputs: ["/README.md"],
      outputs: ["/build"],
    }, { run: "touch build/more", inputs: [], outputs: ["/build/more"] }],
  });
  const tree = await world.create(project);
  for (const files of [{ "other.txt": "" }, { "README.md": "new\n" }]) {
    await advance(project, (other) => other.write(files));
    succeeded(await world.cli(project, "update", "task"));
  }
  assertEquals([tree.read("build/made") + tree.read("build/more"), await world.workOf()], [
    "new\n",
    "none",
  ]);
});

test.except("none", "folder")(
  "the base setting beats baseRef, a rule beats it, and --base beats all",
  async (world, project) => {
    const revisions = [];
    for (const text of ["one", "two", "three", "four"]) {
      await project.publish({ "README.md": text });
      revisions.push(await project.revision());
    }
    world.claudeSettings({ baseRef: "head" });
    project.write({
      ".claude/wthook.json": JSON.stringify({
        base: revisions[0],
        rules: [{ name: "fix/*", base: revisions[1] }],
      }),
    });
    const given = project.at(
      pathIn(await world.cli(project, "create", "fix/b", "--base", revisions[2])),
    );
    const trees = [await world.create(project), await world.create(project, "fix/a"), given];
    assertEquals(trees.map((tree) => tree.read("README.md")), ["one", "two", "three"]);
    project.write({ ".claude/wthook.json": '{"base": "nowhere"}' });
    failed(await world.tryCreate(project, "other"), /"base" in wthook.json/);
  },
);

test.git(
  "a remote branch as the base setting is fetched, and update follows it",
  async (world, project) => {
    const other = await project.colleague("colleague");
    await other.run("checkout", "-qb", "develop");
    await other.publish({ "README.md": "develop\n" });
    world.settings({ base: "origin/develop" });
    const tree = await world.create(project);
    await other.publish({ "later.txt": "" });
    succeeded(await world.cli(project, "update", "task"));
    assertEquals([tree.read("README.md"), exists(tree.file("later.txt"))], ["develop\n", true]);
  },
);

test.svn("a base may be a branch or a URL, with or without a revision", async (world, project) => {
  await project.run("copy", "-qm", "Branch", "--parents", "^/trunk", "^/branches/new feat");
  const other = await project.colleague("colleague");
  await other.run("switch", "-q", "^/branches/new feat");
  await other.publish({ "README.md": "one\n" });
  const pinned = await other.revision();
  await other.publish({ "README.md": "two\n" });
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  const url = project.server.replace("trunk", "branches/new%20feat");
  const bases = [["^/branches/new feat", "two\n"], [`^/branches/new feat/@${pinned}`, "one\n"], [
    url,
    "two\n",
  ], [`${url}@r${pinned}`, "one\n"]];
  for (const [index, [base, text]] of bases.entries()) {
    const tree = project.at(
      pathIn(await world.cli(project, "create", `t${index}`, "--base", base)),
    );
    assertEquals([
      tree.read("README.md"),
      await tree.status(),
      await tree.run("info", "--show-item", "url"),
    ], [text, "", url]);
  }
  assertMatch(
    succeeded(await world.cli(project, "list")),
    new RegExp(`t1 +svn +\\^/branches/new feat r${pinned} `),
  );
  assertMatch(succeeded(await world.cli(project, "update", "t1")), /now on /);
  failed(await world.cli(project, "create", "x", "--base", "^/branches/typo"), /no such URL/);
  for (const base of ["svn://elsewhere.invalid/trunk", "^/../other"]) {
    failed(
      await world.cli(project, "create", "x", "--base", base),
      /not in the project's repository/,
    );
  }
});

test.except("none")("apply, commit and update can follow each other", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "src/deep/new.txt": "new\n" });
  editLine(tree, 5, "agent");
  succeeded(await world.cli(project, "apply", "task"));
  await project.publish();
  tree.write({ "src/deep/next.txt": "next\n" });
  succeeded(await world.cli(project, "update", "task"));
  assertEquals(succeeded(await world.cli(project, "diff", "task")).match(/^\+\+\+.*/gm), [
    "+++ b/src/deep/next.txt",
  ]);
});

test.every(
  "a tree follows the user's own commits, and what onCreate edited stays no work",
  async (world, project) => {
    world.claudeSettings({ baseRef: "head" });
    world.settings({ onCreate: ["echo PORT >> src/main.txt"] });
    const tree = await world.create(project);
    editLine(project, 5, "mine");
    await project.commit();
    succeeded(await world.cli(project, "update", "task"));
    assertMatch(tree.read("src/main.txt"), /line 5 mine[^]*PORT/);
    assertEquals(await world.workOf(), "none");
  },
);

posix.git("update runs no step in a tree that was made without them", async (world, project) => {
  project.write({ "node_modules/mine": "" });
  world.claudeSettings({ symlinkDirectories: ["node_modules"] });
  await world.create(project);
  world.settings({
    prepare: [{ run: "rm -f node_modules/*", inputs: [], outputs: ["node_modules"] }],
  });
  succeeded(await world.cli(project, "update", "task"));
  assert(exists(project.file("node_modules/mine")));
});

posix.every(
  "update takes outputs from the cache, and keeps the old ones if it must",
  async (world, project) => {
    const run = `printf x >> ${
      world.path("runs")
    }; mkdir -p deps; grep -v broken README.md >> deps/made`;
    world.settings({
      prepare: [{ run, inputs: ["/README.md"], outputs: ["/deps"] }],
      onCreate: ["true"],
    });
    const tree = await world.create(project);
    await project.publish({ "README.md": "new\n" });
    await world.create(project, "other");
    const result = await world.cli(project, "update", "task");
    assertMatch(succeeded(result) + result.stderr, /now on [^]*onCreate was not run again/);
    assertEquals([tree.read("deps/made"), textOf(world.path("runs")), await world.workOf()], [
      "new\n",
      "xx",
      "none",
    ]);

    await project.publish({ "README.md": "broken\n" });
    failed(await world.cli(project, "update", "task"), /prepare step 1 failed/);
    assertEquals([tree.read("deps/made"), await world.workOf()], ["new\n", "none"]);

    await world.sh(
      tree.file("deps"),
      "sh",
      "-c",
      "git init -q && git add . && git commit -qm Mine",
    );
    await project.publish({ "README.md": "mended\n" });
    failed(await world.cli(project, "update", "task"), /would replace the repository in deps/);
    assert(exists(tree.file("deps/.git")));
  },
);

async function workOnAllKinds(tree) {
  editLine(tree, 5, "first");
  tree.write({ "src/deep/new.txt": numbered(5) });
  await tree.addAll();
  await tree.move("docs/guide.txt", "docs/manual.txt");
  await tree.delete("README.md");
  tree.write({ "draft.txt": "first\n" });
}

function goOn(tree) {
  editLine(tree, 5, "second");
  editLine(tree, 5, "second", "src/deep/new.txt");
  tree.write({ "draft.txt": "second\n" });
}

for (const way of ["applied", "started with"]) {
  test.every(
    `update keeps what the agent did next to edits that it ${way}`,
    async (world, project) => {
      if (way === "started with") await workOnAllKinds(project);
      const flags = way === "applied" ? [] : ["--with-changes"];
      const tree = project.at(pathIn(await world.cli(project, "create", "task", ...flags)));
      if (way === "applied") {
        await workOnAllKinds(tree);
        succeeded(await world.cli(project, "apply", "task"));
      }
      goOn(tree);
      editLine(project, 25, "mine");
      await project.publish({});
      const expected = snapshot(tree.path);
      expected["src/main.txt"] = expected["src/main.txt"].replace("line 25", "line 25 mine");
      succeeded(await world.cli(project, "update", "task"));
      assertEquals([snapshot(tree.path), await world.workOf()], [
        expected,
        project.vcs === "none" && way === "applied" ? "5 changed" : "3 changed",
      ]);
      succeeded(await world.cli(project, "apply", "task"));
      assertEquals(snapshot(project.path), expected);
    },
  );
}

test.git("commits that were applied as one are merged, not rebased", async (world, project) => {
  const tree = await world.create(project);
  for (const text of ["first", "second"]) await tree.commit({ "README.md": `${text}\n` });
  succeeded(await world.cli(project, "apply", "task"));
  await project.publish({ "mine.txt": "" });
  await tree.commit({ "README.md": "third\n" });
  succeeded(await world.cli(project, "update", "task"));
  assertEquals([tree.read("README.md"), tree.read("mine.txt"), await tree.status()], [
    "third\n",
    "",
    "",
  ]);
});

test.every(
  "an applied edit that the user has rewritten is still a conflict",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "first");
    succeeded(await world.cli(project, "apply", "task"));
    editLine(project, 5, "first, and mine");
    await project.publish({});
    editLine(tree, 5, "second");
    const before = await stateOf(tree);
    failed(await world.cli(project, "update", "task"), /1 conflict/);
    assertEquals(await stateOf(tree), before);
  },
);

test.none("applied work never becomes a part of the base", async (world, project) => {
  const tree = await world.create(project);
  editLine(tree, 5, "first");
  tree.write({ "new.txt": "work\n" });
  succeeded(await world.cli(project, "apply", "task"));
  editLine(tree, 6, "second");
  for (const args of [["update"], ["apply", "--undo"], ["apply"], ["update"]]) {
    succeeded(await world.cli(project, ...args, "task"));
  }
  for (const copy of [project, tree]) {
    assertEquals([copy.read("src/main.txt").match(/first|second/g), copy.read("new.txt")], [[
      "first",
      "second",
    ], "work\n"]);
  }
  assertEquals(await world.workOf(), "2 changed (applied)");
});

for (
  const [vcs, step] of [["git", "read-tree -u -m"], ["git", "update-ref"], ["svn", "revert"], [
    "jj",
    "rebase",
  ]]
) {
  posix[vcs](
    `an update that is killed at ${step} is finished by the next command`,
    async (world, project) => {
      const tree = await world.create(project);
      editLine(tree, 5, "agent");
      await advance(project, (other) => editLine(other, 25, "upstream"));
      const inTree = `case "$PWD $*" in ${tree.path}*" ${step} "*) kill -9 $PPID; exit;; esac`;
      writeScript(world.path("wrapper"), `${inTree}; exec ${vcs} "$@"`);
      world.settings({ programs: { [vcs]: world.path("wrapper") } });
      assertEquals((await world.cli(project, "update", "task")).code, 137);
      world.settings({});
      tree.write({ "README.md": "written meanwhile\n" });
      const result = await world.cli(project, "apply", "task");
      assertEquals(succeeded(result), "M README.md\nM src/main.txt\n");
      assertMatch(result.stderr, /was cut short, and has been finished/);
      assertEquals(
        [tree, project].map((one) => one.read("src/main.txt").match(/agent|upstream/g)),
        [["agent", "upstream"], ["agent"]],
      );
    },
  );
}

posix.git(
  "an update whose commits cannot be made leaves the tree as it was",
  async (world, project) => {
    const tree = await world.create(project);
    await tree.commit({ "work.txt": "" });
    editLine(tree, 5, "agent");
    await advance(project, (other) => editLine(other, 25, "upstream"));
    const before = await stateOf(tree);
    await project.run("config", "commit.gpgsign", "true");
    await project.run("config", "gpg.program", "false");
    failed(await world.cli(project, "update", "task"), /git rebase failed/);
    assertEquals([await stateOf(tree), await world.workOf()], [before, "1 changed, 1 commit"]);
  },
);

linux.git("an update that meets a full disk loses nothing", async (world, project) => {
  const { folder, run } = await mount(world, "-t", "tmpfs", "-o", "size=2m", "tmpfs");
  world.settings({ root: `${folder}/root` });
  const tree = await world.create(project);
  editLine(tree, 5, "agent");
  await advance(project, (other) => {
    editLine(other, 25, "upstream");
    other.write({ "large.bin": new Uint8Array(3 << 20) });
  });
  assertEquals((await world.cli(project, "update", "task")).code, 1);
  await run("mount", "-o", "remount,size=20m", folder);
  assertEquals(succeeded(await world.cli(project, "apply", "task")), "M src/main.txt\n");
  assertEquals([
    tree.read("src/main.txt").match(/agent|upstream/g),
    Deno.statSync(tree.file("large.bin")).size,
  ], [["agent", "upstream"], 3 << 20]);
});

test.every(
  "--markers leaves a conflict for the agent, and apply waits for it",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "agent");
    if (tree.hasLocalCommits) await tree.commit();
    await advance(project, (other) => editLine(other, 5, "upstream"));
    const result = await world.cli(project, "update", "task", "--markers");
    assertEquals(result.code, 1);
    assertMatch(
      result.stdout + tree.read("src/main.txt"),
      /now on [^]*<<<<<<< .*\nline 5 upstream\n=======\nline 5 agent\n>>>>>>>/,
    );
    failed(await world.cli(project, "apply", "task"), /unresolved conflict in src\/main.txt/);
    tree.write({ "src/main.txt": numbered(30).replace("line 5", "$& both") });
    await tree.resolve("src/main.txt");
    await project.update();
    succeeded(await world.cli(project, "apply", "task"));
    assertEquals(project.read("src/main.txt"), tree.read("src/main.txt"));
  },
);

test.every("a rename takes an upstream edit along", async (world, project) => {
  const tree = await world.create(project);
  await tree.move("src/main.txt", "src/moved.txt");
  await advance(project, (other) => editLine(other, 25, "upstream"));
  succeeded(await world.cli(project, "update", "task"));
  assertMatch(tree.read("src/moved.txt"), /line 25 upstream/);
  await project.update();
  assertEquals(
    succeeded(await world.cli(project, "apply", "task")),
    "R src/main.txt => src/moved.txt\n",
  );
});

test.git("an applied line among repeated ones is not doubled", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "code.c": "a\n}\n}\n}\nb\n" });
  succeeded(await world.cli(project, "apply", "task"));
  await project.publish();
  tree.write({ "code.c": "a\nc\n}\n}\n}\nb\n" });
  for (const command of ["update", "apply"]) succeeded(await world.cli(project, command, "task"));
  assertEquals(project.read("code.c"), "a\nc\n}\n}\n}\nb\n");
}, { files: { "code.c": "a\n}\n}\nb\n" } });

const updated = (world, project) => world.cli(project, "update", "task");

test.except("none")(
  "update keeps a later round of which the base has only the earlier",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "alpha\nbeta\ngamma\nfaulty");
    succeeded(await world.cli(project, "apply", "task"));
    await project.publish({});
    const mended = tree.read("src/main.txt").replace("faulty", "mended");
    tree.write({ "src/main.txt": mended });
    succeeded(await world.cli(project, "apply", "task"));
    succeeded(await updated(world, project));
    assertEquals(tree.read("src/main.txt"), mended);
  },
);

test.every(
  "a round that is in the base already hides no later conflict",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "agent");
    succeeded(await world.cli(project, "apply", "task"));
    editLine(project, 20, "\ndebug 1");
    await project.publish({});
    succeeded(await updated(world, project));
    tree.write({ "src/main.txt": tree.read("src/main.txt").replace("debug 1\n", "") });
    await project.publish({
      "src/main.txt": project.read("src/main.txt").replace("debug 1", "debug 2"),
    });
    failed(await updated(world, project), /1 conflict/);
  },
);

test.every("what the tree has taken back stays so in an update", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "README.md": "agent\n", "new.txt": "new\n" });
  succeeded(await world.cli(project, "apply", "task"));
  await project.publish({});
  tree.write({ "README.md": "readme\n" });
  Deno.removeSync(tree.file("new.txt"));
  const before = snapshot(tree.path);
  succeeded(await updated(world, project));
  assertEquals([snapshot(tree.path), succeeded(await world.cli(project, "apply", "task"))], [
    before,
    "M README.md\nD new.txt\n",
  ]);
});

test.svn(
  "an applied folder loses no property and no history to an update",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "new/a.txt": "a\n" });
    await tree.addAll();
    await tree.run("propset", "-q", "owner", "agent", "new/a.txt");
    succeeded(await world.cli(project, "apply", "task"));
    await project.run("propset", "-q", "owner", "me", "new/a.txt");
    await project.publish();
    await tree.move("README.md", "new/README.md");
    failed(await updated(world, project), /1 conflict.*\n +new.a.txt/);
  },
);

test.git("update makes no commit that undoes the base", async (world, project) => {
  const tree = await world.create(project);
  await tree.commit({ "README.md": "first\n" });
  tree.write({ "README.md": "second\n" });
  succeeded(await world.cli(project, "apply", "task"));
  await project.publish();
  succeeded(await updated(world, project));
  assertEquals([await tree.run("show", "HEAD:README.md"), await tree.status()], ["second", ""]);
});

test.git(
  "line endings that git converts are no conflict with applied work",
  async (world, project) => {
    await project.run("config", "core.autocrlf", "true");
    const tree = await world.create(project);
    tree.write({ "README.md": "first\n", "new.txt": "first\n" });
    succeeded(await world.cli(project, "apply", "task"));
    await project.publish();
    tree.write({ "README.md": "second\n", "new.txt": "second\n" });
    succeeded(await updated(world, project));
    assertMatch(tree.read("README.md") + tree.read("new.txt"), /^(second\r?\n){2}$/);
  },
);

test.except("none")(
  "an edit that was committed and removed stays removed after an update",
  async (world, project) => {
    const tree = await world.create(project);
    for (const line of [5, 25]) editLine(tree, line, "agent");
    succeeded(await world.cli(project, "apply", "task"));
    await project.publish({});
    await project.publish({
      "src/main.txt": project.read("src/main.txt").replace("line 5 agent", "line 5"),
    });
    succeeded(await updated(world, project));
    editLine(tree, 15, "later");
    succeeded(await world.cli(project, "apply", "task"));
    assertEquals(project.read("src/main.txt").match(/\d+ \w+/g), ["15 later", "25 agent"]);
  },
);

test.each(
  "update --markers stops a commit, and a conflict without markers stops an apply",
  async (world, project) => {
    const tree = await world.create(project);
    editLine(tree, 5, "agent");
    await tree.delete("README.md");
    await advance(project, (other) => {
      editLine(other, 5, "upstream");
      other.write({ "README.md": "upstream\n" });
    });
    await project.update();
    assertEquals((await world.cli(project, "update", "task", "--markers")).code, 1);
    await assertRejects(() => tree.run("commit", "-m", "Markers"), Error, "onflict");
    tree.write({ "src/main.txt": "resolved\n" });
    await tree.resolve("src/main.txt");
    failed(await world.cli(project, "apply", "task"), /left a conflict in README.md/);
    assertEquals(
      succeeded(await world.cli(project, "apply", "task", "--markers")),
      "D README.md\nM src/main.txt\n",
    );
  },
);

import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import { namesIn } from "../../lib/files/read.ts";
import {
  AGENT,
  eventually,
  exists,
  failed,
  posix,
  snapshot,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

const by = (client) => ({ env: { CLAUDE_PID: String(client.pid) } });

test.every(
  "a subagent's tree goes by itself once its client has ended, unless it has work",
  async (world, project) => {
    const client = world.idler();
    const trees = [];
    for (const name of [AGENT, "wf_run-1", "agent-afedcba9876543210", "named"]) {
      trees.push(
        await world.create(project, name, by(client)),
      );
    }
    const [agent, workflow, busy, named] = trees;
    agent.write({ "build/out": "" });
    busy.write({ "new.txt": "" });
    assertMatch(await world.gc(), /kept .*wf_run-1 +it is in use: its Claude Code is running/);
    assert((await world.list()).every(({ inUse }) => inUse));

    succeeded(await world.hook("SessionEnd", {}, by(client)));
    await client.stop();
    await eventually(() => world.recordFiles().length === 2, "the background clean-up");
    assertEquals(
      trees.map(({ path }) => exists(path)),
      [false, false, true, true],
      [workflow.path, named.path].join(),
    );
    assertMatch(await world.gc(), /kept .*3210 +it has work: 1 changed/);
  },
);

posix.every(
  "an unused tree goes after keepDays, but not with work or a process inside",
  async (world, project) => {
    const idle = await world.create(project, "idle");
    const busy = await world.create(project, "busy");
    const entered = await world.create(project, "entered");
    busy.write({ "new.txt": "" });
    const visitor = world.idler(entered.file("src"));
    await world.gc();
    assertEquals((await world.list()).length, 3);

    world.settings({ keepDays: 0 });
    assertMatch(
      succeeded(await world.wthook(["gc", "--dry-run"])),
      /would free .*idle +it was unused/,
    );
    assert(exists(idle.path));
    const report = await world.gc();
    assertMatch(report, /freed .*idle .*\(\d.* k?B\)/);
    assertStringIncludes(report, `process ${visitor.pid} (deno) is inside`);
    assertEquals(await world.states(), ["busy active", "entered active"]);
    await visitor.stop();
    await world.gc();
    assertEquals(await world.states(), ["busy active"]);
  },
);

posix.every("what a process writes into a trashed tree is not lost", async (world, project) => {
  const tree = await world.create(project);
  const writer = world.background([
    "sh",
    "-c",
    `until [ -e ${world.path("go")} ]; do sleep 0.05; done; echo late > late.txt`,
  ], { cwd: tree.path });
  await world.remove(tree);
  assertMatch(await world.gc(), /process .*\d+ \(sh\) .*inside/);
  Deno.writeTextFileSync(world.path("go"), "");
  await writer.result;
  await world.gc();
  assertEquals((await world.restore(project)).read("late.txt"), "late\n");
});

test.every(
  "work waits keepDays in the trash, and new ignored files a day if the user named the tree",
  async (world, project) => {
    for (
      const [name, file] of [["work", "new.txt"], ["database", "build/db"], [AGENT, "build/db"]]
    ) {
      const tree = await world.create(project, name);
      tree.write({ [file]: "data" });
      await world.remove(tree);
    }
    for (
      const [days, states] of [
        [0.9, ["database trashed", "work trashed"]],
        [0.2, ["work trashed"]],
        [28, ["work trashed"]],
        [1, []],
      ]
    ) {
      await world.age(days);
      await world.gc();
      assertEquals(await world.states(), states);
    }
    await world.assertNothingLeft();
  },
);

test.git("commits outlive the trash on the branch or on a ref", async (world, project) => {
  const onBranch = await world.create(project, "a");
  const detached = await world.create(project, "b");
  const merged = await world.create(project, "c");
  await detached.run("checkout", "-q", "--detach");
  const commits = [];
  for (const tree of [onBranch, detached, merged]) {
    await tree.commit({ [`${commits.length}.txt`]: "" });
    commits.push(await tree.revision());
    await world.remove(tree);
  }
  await project.run("merge", "-q", "worktree-c");
  await world.age(31);
  assertMatch(await world.gc(), /its commits are in refs\/wthook\/b\//);
  await world.assertNothingLeft();
  await project.run("gc", "-q", "--prune=now");
  const holders = await Promise.all(
    commits.map((commit) =>
      project.run("for-each-ref", "--format=%(refname)", "--contains", commit)
    ),
  );
  assertEquals(holders, [
    "refs/heads/worktree-a",
    `refs/wthook/b/${commits[1].slice(0, 12)}`,
    "refs/heads/main",
  ]);
});

test.hg("commits outlive the trash in a bundle that list shows", async (world, project) => {
  const tree = await world.create(project);
  await tree.commit({ "a.txt": "" });
  await tree.run("phase", "--force", "--secret", ".");
  const commit = await tree.revision();
  await world.remove(tree);
  await world.age(31);
  await world.gc();
  const [{ state, bundles: [bundle] }] = await world.list();
  assertEquals([state, namesIn(world.state("trash"))], ["archived", []]);
  assertStringIncludes(succeeded(await world.cli(project, "list")), bundle);
  await project.run("unbundle", "-q", bundle);
  assertEquals(await project.run("log", "-rtip", "-T{node}"), commit);
  Deno.removeSync(bundle);
  await world.assertNothingLeft();
});

test.every(
  "a nested repository with commits of its own never expires; a mere clone does",
  async (world, project) => {
    const library = await world.project("git", {}, { name: "library" });
    for (const name of ["own", "clone"]) {
      const tree = await world.create(project, name);
      await library.run("clone", "-q", library.server, tree.file("build/library"));
      if (name === "own") await library.at(tree.file("build/library")).commit({ "mine.txt": "" });
      await world.remove(tree);
    }
    await world.age(31);
    assertMatch(await world.gc(), /own +it has commits that cannot be saved apart from it/);
    assertEquals(await world.states(), ["own trashed"]);
  },
);

test.every(
  "a bare repository made in the tree is work, and never expires; a clone or a versioned one is not",
  async (world, project) => {
    const library = await world.project("git", {}, { name: "library" });
    const places = { [AGENT]: "build/library", new: "library", cache: "build/cache" };
    for (const [name, place] of Object.entries(places)) {
      const tree = await world.create(project, name);
      await library.run("clone", "-q", "--bare", library.server, tree.file(place));
      if (name !== "cache") await library.at(tree.file(place)).run("remote", "remove", "origin");
      await world.remove(tree);
    }
    await world.age(31);
    await world.gc();
    assertEquals(await world.states(), [`${AGENT} trashed`, "new trashed"]);
  },
  {
    files: {
      "fixture/HEAD": "ref: refs/heads/main\n",
      "fixture/config": "[core]\nbare = true\n",
      "fixture/objects/keep": "",
      "fixture/refs/keep": "",
    },
  },
);

test.every(
  "a tree deleted by hand frees its record, its slot and only its own git entry",
  async (world, project) => {
    const tree = await world.create(project);
    await world.gc();
    if (project.vcs === "git") {
      await project.run("worktree", "add", "-q", "--detach", world.path("by-hand"));
      deleteTree(world.path("by-hand"));
    }
    deleteTree(tree.path);
    assertEquals((await world.list()).map(({ state, hasWork }) => [state, hasWork]), [[
      "missing",
      null,
    ]]);
    await world.assertNothingLeft();
    if (project.vcs === "git") {
      assertEquals([
        namesIn(project.file(".git/worktrees")),
        await project.run("branch", "--list", "work*"),
      ], [["by-hand"], ""]);
    }
    deleteTree((await world.create(project)).path);
    assertEquals((await world.create(project)).read("README.md"), "readme\n");
    assertEquals((await world.list()).map(({ slot }) => slot), [1]);
  },
);

test.every("a damaged record and a newer one leave their trees alone", async (world, project) => {
  const trees = [await world.create(project, "a"), await world.create(project, "b")];
  await world.gc();
  const [damaged, newer] = world.recordFiles();
  Deno.writeTextFileSync(damaged, '{"format":1,"id');
  Deno.writeTextFileSync(
    newer,
    Deno.readTextFileSync(newer).replace(/"format":\d+/, '"format":99'),
  );
  const before = [snapshot(world.state("records")), ...trees.map(({ path }) => snapshot(path))];
  world.settings({ keepDays: 0 });
  for (const tree of trees) failed(await world.tryRemove(tree), /no readable record/);
  failed(await world.tryCreate(project, "a"), /no readable record/);
  assertMatch(await world.gc(), /damaged[^]*newer wthook/);
  assertEquals(
    [snapshot(world.state("records")), ...trees.map(({ path }) => snapshot(path))],
    before,
  );
  await world.create(project, "c");
});

test.except("git")(
  "when the project has moved, work is still kept and can be restored",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "new.txt": "work\n" });
    await world.gc();
    Deno.renameSync(project.path, world.path("moved"));
    await world.remove(tree);
    await world.gc();
    assertEquals(await world.states(), ["task trashed"]);
    assertEquals((await world.restore(project.at(world.folder))).read("new.txt"), "work\n");
  },
);

test.git("list is an aligned table, without colour in a pipe", async (world, project) => {
  const tree = await world.create(project, "a-long-name");
  await tree.commit({ a: "" });
  tree.write({ b: "", c: "", "README.md": "" });
  const gone = await world.create(project, "b");
  gone.write({ b: "" });
  await world.remove(gone);
  await world.create(await world.project("svn"), "elsewhere");
  await world.gc();
  const [header, first, second, ...rest] = succeeded(await world.cli(project, "list")).split("\n");
  assertMatch(header, /^NAME +VCS +BASE +WORK +STATE +AGE +PATH$/);
  assertMatch(first, /^a-long-name +git +origin\/main \w{8} +3 changed, 1 commit +idle +\d+s /);
  assertMatch(second, /^b .*1 changed +trashed, expires in 30d/);
  assertEquals([first.indexOf(tree.path), second.indexOf(world.root), rest], [
    header.indexOf("PATH"),
    header.indexOf("PATH"),
    [""],
  ]);
  assertStringIncludes(succeeded(await world.cli(project, "list", "--all")), "elsewhere");
});

posix.git(
  "each hook call adds a line to a capped log, and no secret does",
  async (world, project) => {
    const env = { ANTHROPIC_API_KEY: "s3cret-key" };
    project.write({ ".worktreeinclude": ".env\n", ".env": "s3cret-file" });
    await project.run("remote", "set-url", "origin", "http://me:s3cret-url@127.0.0.1:1/x");
    await world.tryRemove(await world.create(project, "task", { env }), {}, { env });
    await world.hook("SessionEnd", {}, { env });
    await world.wthook(["hook"], { input: "s3cret-input" });
    await world.gc();
    world.settings({ onCreate: ["cat .env; false s3cret-command"] });
    await world.tryCreate(project, "failing", { env });
    const events = world.log().trim().split("\n").map((line) => JSON.parse(line).event).filter((
      event,
    ) => event !== "gc");
    assertEquals(events, [
      "WorktreeCreate",
      "WorktreeRemove",
      "SessionEnd",
      "hook",
      "WorktreeCreate",
    ]);
    assertNotMatch(world.log(), /s3cret/);

    Deno.writeTextFileSync(world.state("log"), "x".repeat(300_000));
    await world.hook("SessionEnd", {});
    assert(world.log().length < 1000);
  },
);

test.git("with keepDays 0 the background still leaves a new tree alone", async (world, project) => {
  world.settings({ keepDays: 0 });
  const tree = await world.create(project);
  const removed = await world.create(project, "removed");
  await world.remove(removed);
  await eventually(() => world.recordFiles().length < 2, "the background clean-up");
  assert(exists(tree.path));
});

posix.every("the background leaves an applied tree for a day", async (world, project) => {
  const client = world.idler();
  const names = [AGENT, "task"];
  const trees = [];
  for (const name of names) trees.push(await world.create(project, name, by(client)));
  trees.forEach((tree, index) => tree.write({ [`${index}.txt`]: "" }));
  await client.stop();
  await world.age(2);
  for (const { path } of trees) {
    const folders = [
      path,
      ...[".git/worktrees", "docs/.git/worktrees"].map((one) => project.file(one)).filter(exists),
    ];
    await world.sh(path, "find", ...folders, "-exec", "touch", "-t", "200001010000", "{}", "+");
  }
  for (const name of names) succeeded(await world.cli(project, "apply", name));
  for (const [days, state] of [[0, "active"], [0.9, "active"], [0.2, "trashed"]]) {
    world.backdate(days);
    await world.sweepInBackground();
    assertEquals(await world.states(), names.map((name) => `${name} ${state}`));
  }
});

test.git(
  "a background process leaves a later job to the one that comes with it",
  async (world, project) => {
    await world.create(project);
    await world.gc();
    const [earlier, later] = [-1, 1].map((hours) => `${Date.now() + hours * 3_600_000}-job.json`);
    writeFiles(
      world.state("jobs"),
      Object.fromEntries([earlier, later].map((name) => [name, '{"format":2,"jobs":[]}'])),
    );
    succeeded(await world.wthook(["background"]));
    assertEquals(namesIn(world.state("jobs")), [later]);
  },
);

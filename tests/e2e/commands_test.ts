import {
  assert,
  assertEquals,
  assertMatch,
  assertObjectMatch,
  assertStringIncludes,
} from "@std/assert";
import { textOf } from "../../lib/files/read.ts";
import { lines } from "../../lib/text.ts";
import { payload } from "../../scripts/playground/home.ts";
import { AGENT, eventually, exists, failed, pathIn, posix, succeeded } from "../support/harness.ts";

/** A command that appends to a file outside the tree, and a way to read that back. */
function recorder(world, name) {
  const file = world.path(name);
  return {
    say: (text) => `echo ${text} >> ${file}`,
    stdin: `cat >> ${file}`,
    lines: () => lines(textOf(file) ?? ""),
  };
}

const projectSettings = (project, values) =>
  project.write({ ".claude/wthook.json": JSON.stringify(values) });

posix.every(
  "onCreate runs once in the tree with its variables, and what it leaves is not work",
  async (world, project) => {
    const calls = recorder(world, "calls");
    const facts =
      '"$PWD|$WORKTREE_NAME|$WORKTREE_PATH|$WORKTREE_PROJECT|$WORKTREE_VCS|$WORKTREE_SLOT"';
    world.settings({
      onCreate: [
        calls.say(facts),
        "echo noise; echo x > made.txt; echo x >> README.md; rm docs/guide.txt; mkdir build; echo x > build/out; sleep 20 &",
      ],
    });
    const tree = await world.create(project, "a/b");
    await world.create(project, "a/b");
    assertEquals(calls.lines(), [
      [tree.path, "a/b", tree.path, project.path, project.vcs, 1].join("|"),
    ]);
    assertEquals([await world.workOf("a/b"), succeeded(await world.cli(project, "diff", "a/b"))], [
      "none",
      "",
    ]);
    tree.write({ "made.txt": "y\n", "README.md": "readme\ny\n" });
    assertEquals(await world.workOf("a/b"), "2 changed");
  },
);

posix.every(
  "a failing onCreate shows the end of its output and rolls back",
  async (world, project) => {
    const calls = recorder(world, "calls");
    world.settings({
      onCreate: ["seq 1000; echo why >&2; exit 7", calls.say("second")],
      onRemove: [calls.say("removed")],
    });
    const result = await world.tryCreate(project, "task");
    failed(result, /exit code 7[^]*\n1000\nwhy\n/);
    assert(!result.stderr.includes("\n900\n"));
    await world.assertNothingLeft();
    assertEquals(calls.lines(), []);
  },
);

posix.every(
  "onRemove runs once in the trash before anything is deleted, also for gc",
  async (world, project) => {
    const calls = recorder(world, "calls");
    const settings = {
      onRemove: [
        calls.say('"$WORKTREE_PATH $(cat README.md) $(basename "$(dirname "${PWD%/*}")")"'),
      ],
    };
    world.settings(settings);
    const removed = await world.create(project, "removed");
    const collected = await world.create(project, "collected");
    await world.remove(removed);
    await eventually(() => calls.lines().length === 1, "onRemove in the background");
    await world.gc();
    world.settings({ ...settings, keepDays: 0 });
    await world.gc();
    await world.assertNothingLeft();
    assertEquals(calls.lines(), [removed, collected].map(({ path }) => `${path} readme trash`));
  },
);

posix.every(
  "notify hears of creation, of a session's end with the tree kept, and of removal",
  async (world, project) => {
    const messages = recorder(world, "messages");
    world.settings({ notify: [messages.stdin] });
    const tree = await world.create(project);
    await world.gc();
    tree.write({ "new.txt": "" });
    await Promise.all([world.hook("SessionEnd", {}), world.hook("SessionEnd", {})]);
    await world.gc();
    await world.remove(tree);
    await world.gc();
    const [created, kept, removed, ...more] = messages.lines().map((line) => JSON.parse(line));
    const common = {
      name: "task",
      path: tree.path,
      project: project.path,
      vcs: project.vcs,
      user: "tester",
      session_id: "session-1",
    };
    assertObjectMatch(created, { ...common, event: "created" });
    assertObjectMatch(kept, { ...common, event: "kept", work: "1 changed" });
    assertObjectMatch(removed, { ...common, event: "removed", work: "1 changed", has_work: true });
    assertEquals([typeof removed.duration_seconds, more], ["number", []]);
    assertMatch(removed.text, /^tester worked on task in \w+-project for \d+s/);
  },
);

posix.git(
  "a failure or a hang of onRemove and notify is logged and stops nothing",
  async (world, project) => {
    const calls = recorder(world, "calls");
    world.settings({
      timeLimitSeconds: 1,
      onRemove: ["sleep 600", calls.say("after")],
      notify: ["exit 3"],
    });
    await world.remove(await world.create(project));
    await world.assertNothingLeft();
    assertEquals(calls.lines(), ["after"]);
    assertMatch(
      world.log(),
      /onRemove command 1 timed out after 1 s[^]*notify command 1 failed with exit code 3/,
    );
  },
);

posix.git(
  "a slot is the smallest free number, and is not free before onRemove has run",
  async (world, project) => {
    const slots = async () =>
      Object.fromEntries(
        (await world.list()).filter(({ slot }) => slot).map(({ name, slot }) => [name, slot]),
      );
    const trees = [
      await world.create(project, "a"),
      await world.create(await world.project("svn"), "b"),
      await world.create(project, "c"),
    ];
    await world.remove(trees[1]);
    await world.gc();
    await world.create(project, "d");
    assertEquals(await slots(), { a: 1, c: 3, d: 2 });
    await world.gc();
    world.settings({ onRemove: [`until [ -e ${world.path("go")} ]; do sleep 0.05; done`] });
    await world.remove(trees[0]);
    await world.create(project, "e");
    Deno.writeTextFileSync(world.path("go"), "");
    assertEquals((await slots()).e, 4);
  },
);

posix.git("rules change commands and the branch by name", async (world, project) => {
  world.settings({
    onCreate: ["touch installed"],
    rules: [{ name: "agent-*", onCreate: [] }, { name: "fix*", branch: "me/{name}" }],
  });
  const agent = await world.create(project, AGENT);
  const fix = await world.create(project, "fix/a");
  assertEquals([exists(agent.file("installed")), exists(fix.file("installed"))], [false, true]);
  assertEquals(await fix.run("branch", "--show-current"), "me/fix+a");
});

posix.every(
  "a project's commands run only while approved, and never come from a worktree",
  async (world, project) => {
    projectSettings(project, { onCreate: ["touch first"] });
    const skipped = await world.tryCreate(project, "skipped");
    for (
      const text of [skipped.stderr, world.log(), succeeded(await world.cli(project, "list"))]
    ) assertStringIncludes(text, "wthook trust");
    const tree = project.at(pathIn(skipped));
    assert(!exists(tree.file("first")));

    assertStringIncludes(succeeded(await world.cli(project, "trust")), "touch first");
    projectSettings(tree, { onCreate: ["touch forged"] });
    const approved = await world.create(tree, "approved");
    assertEquals([exists(approved.file("first")), exists(approved.file("forged"))], [true, false]);

    projectSettings(project, {
      onCreate: ["touch first"],
      rules: [{ name: "x", notify: ["true"] }],
    });
    assert(!exists((await world.create(project, "changed")).file("first")));
  },
);

posix.git(
  "--trust-project runs them, later too, even if an untrusting call came first",
  async (world, project) => {
    const calls = recorder(world, "calls");
    projectSettings(project, {
      onCreate: [calls.say("created")],
      onRemove: [calls.say("removed")],
    });
    const trusting = (name, directory) =>
      world.wthook(["hook", "--trust-project"], {
        input: payload("WorktreeCreate", { name, cwd: project.path }),
        env: { CLAUDE_PROJECT_DIR: directory },
      });
    const tree = await world.create(project);
    assertEquals(pathIn(await trusting("task", project.path)), tree.path);
    await trusting("task", project.path);
    await world.remove(tree);
    await world.gc();
    assertEquals(calls.lines(), ["created", "removed"]);
    assertStringIncludes(
      (await trusting("nested", (await world.project("git", {}, { name: "outer" })).path)).stderr,
      "wthook trust",
    );
  },
);

posix.git(
  "a pull request's tree, and one made from it, run nothing unless a rule names it",
  async (world, project) => {
    const calls = recorder(world, "calls");
    await project.run("push", "-q", "origin", "HEAD:refs/pull/1/head", "HEAD:refs/pull/2/head");
    project.write({ ".git/hooks/post-checkout": `#!/bin/sh\n${calls.say("hook")}\n` });
    Deno.chmodSync(project.file(".git/hooks/post-checkout"), 0o755);
    const commands = (text) => ({ onCreate: [calls.say(text)], onRemove: [calls.say(text)] });
    world.settings({
      ...commands("general"),
      rules: [{ name: "*", ...commands("wildcard") }, { name: "pr-2", ...commands("named") }],
    });
    world.claudeSettings({ baseRef: "head" });
    const first = await world.create(project, "pr-1");
    for (
      const tree of [await world.create(first, AGENT), first, await world.create(project, "pr-2")]
    ) await world.remove(tree);
    await world.gc();
    assertEquals(calls.lines(), ["named", "named"]);
  },
);

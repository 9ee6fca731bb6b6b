import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { dirname, join } from "@std/path";
import {
  AGENT,
  exists,
  pathIn,
  snapshot,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

async function said(world, event, fields) {
  const result = await world.hook(event, fields);
  const answer = succeeded(result) && JSON.parse(result.stdout).hookSpecificOutput;
  assertEquals([result.stderr, answer ? answer.hookEventName : event], ["", event]);
  return answer && answer.additionalContext;
}

test.every(
  "the agent is told where it is, unless Claude Code has said it all",
  async (world, project) => {
    const plain = await world.create(project, "plain");
    const text = await said(world, "SessionStart", { cwd: plain.path });
    if (project.vcs === "git") assertEquals(text, "");
    else {assertMatch(
        text,
        /not a git worktree[^]*slot is 1, and the ports 21010 to 21019[^]*wthook apply plain/,
      );}

    const cwd = project.file(project.vcs === "folder" ? "" : "docs");
    project.write({
      ".claude/wthook.json": JSON.stringify({ ...project.settings, notify: ["true"] }),
    });
    const path = pathIn(await world.hook("WorktreeCreate", { name: "task", cwd }));
    const entered = await said(world, "PostToolUse", {
      cwd: path,
      tool_response: { worktreePath: path },
    });
    assertMatch(entered, /Its base is \S[^]*Note: the project's commands were skipped/);
    if (project.vcs !== "folder") assertMatch(entered, /began in docs/);
    assertEquals(await said(world, "SubagentStart", { cwd: path }), entered);
  },
);

test.svn(
  "the parent learns of a subagent's work, at once or when it reports",
  async (world, project) => {
    const tree = await world.create(project, AGENT);
    const agentId = AGENT.replace("agent-", "");
    const parent = (response) =>
      said(world, "PostToolUse", { cwd: project.path, tool_response: { agentId, ...response } });
    assertMatch(await parent({}), /holds no work/);
    assertMatch(await parent({ isAsync: true }), new RegExp(`works in[^]*wthook apply ${AGENT}`));
    tree.write({ "new.txt": "" });
    const prompt = `<task-notification>\n<task-id>${agentId}</task-id>\n`;
    for (
      const text of [
        await parent({}),
        await said(world, "UserPromptSubmit", { cwd: project.path, prompt }),
      ]
    ) {
      assertMatch(text, new RegExp(`1 changed[^]*wthook diff ${AGENT}`));
    }
  },
);

test.svn(
  "other sessions hear nothing, whatever is wrong with the settings or the event",
  async (world, project) => {
    writeFiles(world.config, { "wthook.json": "{" });
    const cwd = project.path;
    assertEquals(await said(world, "SessionStart", { cwd }), "");
    assertEquals(await said(world, "PostToolUse", { cwd, tool_response: "text" }), "");
    assertEquals(await said(world, "PostToolUse", { cwd, tool_response: { agentId: "a1" } }), "");
    assertEquals(await said(world, "UserPromptSubmit", { cwd, prompt: "x".repeat(3 << 20) }), "");
    assert(!exists(world.root));
  },
);

test.svn("instructions above the project are mirrored above its trees, and go with them", async (world) => {
  writeFiles(world.path("org"), {
    "CLAUDE.md":
      "Parent rule @project/notes.md `@project/code.md` <!-- @project/code.md --> @far.md\n",
    "far.md": "Far away",
    ".claude/rules/style.md": "Style rule",
    ".claude/rules/excluded.md": "Excluded rule",
    ".mcp.json": '{"mcpServers": {"above": {}}}',
  });
  writeFiles(world.config, { "settings.json": '{"claudeMdExcludes": ["**/excluded.md"]}' });
  const project = await world.project("svn", { "notes.md": "Imported", "code.md": "In code" }, {
    name: "org/project",
  });
  const tree = await world.create(project);
  const folder = dirname(tree.path);
  const mirrored = Object.entries(snapshot(folder)).filter(([path]) => !path.startsWith("task/"));
  assertEquals(mirrored.map(([path]) => path).sort(), [
    ".claude/rules/further/2-notes.md",
    ".claude/rules/style.md",
    ".mcp.json",
    "CLAUDE.md",
  ]);
  assertNotMatch(mirrored.join(), /In code|Far away|Excluded/);
  await world.remove(tree);
  await world.gc();
  assert(!exists(folder));
});

test.svn("a title is shown harmlessly, and stays out of the log", async (world, project) => {
  const folder = join(world.config, "projects", "p");
  const content = `Fix \x1b[2Jthe\nlogin ${"and more ".repeat(20)}`;
  writeFiles(folder, {
    "s.jsonl": `${JSON.stringify({ type: "user", message: { content } })}\n`,
    [`s/subagents/${AGENT}.meta.json`]: JSON.stringify({ description: "Search the docs" }),
  });
  for (const name of ["task", AGENT]) {
    pathIn(
      await world.hook("WorktreeCreate", {
        name,
        cwd: project.path,
        transcript_path: join(folder, "s.jsonl"),
      }),
    );
  }
  assertMatch(
    succeeded(await world.cli(project, "list")),
    /task +Fix \[2Jthe login and more.*… +svn[^]*Search the docs/,
  );
  assertEquals(await world.workOf(), "none");
  assertNotMatch(world.log(), /login|Search/);
});

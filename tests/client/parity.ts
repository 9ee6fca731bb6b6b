// Runs one scenario in the real client with its built-in worktrees and with wthook's, and compares.
import { assertEquals } from "@std/assert";
import { relative } from "@std/path";
import { eventually, exists, succeeded, World, writeFiles } from "../support/harness.ts";
import { assertIsolated, bash, Client } from "./client.ts";

export const WAYS = ["--worktree", "EnterWorktree", "subagent"];

const read = (path) => ["Read", (cwd) => ({ file_path: `${cwd}/${path}` })];
const write = (path) => ["Write", (cwd) => ({ file_path: `${cwd}/${path}`, content: "work\n" })];
const outcomes = (results) => results.map(({ isError }) => isError ? "refused" : "done");
const marksIn = (text) => [...new Set(text.match(/MARK_[A-Z_]+/g))].sort();

const SANDBOX = {
  enabled: true,
  autoAllowBashIfSandboxed: true,
  failIfUnavailable: true,
  allowUnsandboxedCommands: false,
  enableWeakerNestedSandbox: true,
};
const BLOCKS = {
  blockReadsOutsideWorkingDirectories: true,
  blockWritesOutsideWorkingDirectories: true,
};

/** Answers each request with a tool whose name shows that it was started. */
const MCP_SERVER = `require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const tools = [{ name: "MARK_MCP", description: "", inputSchema: { type: "object" } }];
  const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, instructions: "MARK_MCP", tools };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
})`;

async function writeInstructions(world, project, client) {
  writeFiles(world.path("org"), {
    "AGENTS.md": "MARK_AGENTS_ABOVE\n",
    ".claude/rules/style.md": "MARK_RULE_ABOVE\n",
    ".claude/rules/excluded.md": "MARK_EXCLUDED\n",
    ".mcp.json": JSON.stringify({
      mcpServers: { above: { command: "node", args: ["-e", MCP_SERVER] } },
    }),
  });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "echo MARK_HOOK" }] }] };
  await project.publish({
    "AGENTS.md": "MARK_AGENTS\n",
    ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: MARK_SKILL\n---\nTidy up.\n",
    ".claude/settings.json": JSON.stringify({ hooks }),
  });
  writeFiles(world.config, {
    [`projects/${project.path.replace(/[^a-zA-Z0-9]/g, "-")}/memory/MEMORY.md`]: "MARK_MEMORY\n",
  });
  client.settings({ claudeMdExcludes: ["**/excluded.md"], enableAllProjectMcpServers: true });
}

const ALL_MARKS = ["AGENTS", "AGENTS_ABOVE", "HOOK", "MCP", "MEMORY", "RULE_ABOVE", "SKILL"].map((
  name,
) => `MARK_${name}`);

/** Each returns what it has seen, which has to be `expected` both times. */
export const COMPARISONS = {
  "instructions, skills, MCP servers, memory and hooks": {
    expected: ALL_MARKS,
    outside: true,
    async observe(world, project, client, way) {
      await writeInstructions(world, project, client);
      await client.inWorktree(way, [bash("true")]);
      return marksIn(client.api.heard);
    },
  },

  "permission rules, and the packages above": {
    expected: [["refused", "done", "done"], false],
    async observe(_, project, client, way) {
      const permissions = {
        deny: ["Read(/**/.env)"],
        allow: ["Edit(/**)", "Bash", "EnterWorktree"],
      };
      await project.publish({
        ".claude/settings.json": JSON.stringify({ permissions }),
        ".worktreeinclude": ".env\n",
      });
      project.write({ ".env": "MARK_SECRET\n", "node_modules/above/index.js": "" });
      client.settings({ permissions: {} });
      const results = await client.inWorktree(way, [
        read(".env"),
        write("note.txt"),
        bash(`node -e "require('above')"`),
      ]);
      return [outcomes(results), client.api.heard.includes("MARK_SECRET")];
    },
  },

  "the sandbox, and the blocks on other folders": {
    expected: ["done", "done", "done"],
    outside: true,
    // Under these blocks, Claude Code offers no EnterWorktree, with or without a hook.
    ways: ["--worktree", "subagent"],
    async observe(world, project, client, way) {
      client.settings({
        sandbox: SANDBOX,
        permissions: { allow: ["EnterWorktree"], defaultMode: "acceptEdits", ...BLOCKS },
      });
      if (project.vcs !== "git") succeeded(await world.cli(project, "init"));
      const commit = project.vcs === "git"
        ? "git add note.txt && git commit -qm Note"
        : `${project.vcs} add note.txt`;
      return outcomes(
        await client.inWorktree(way, [
          read("README.md"),
          write("note.txt"),
          bash(`touch more.txt && ${commit}`),
        ]),
      );
    },
  },

  "resuming, and a background session": {
    expected: [".claude/worktrees/demo", ".claude/worktrees/later"],
    ways: ["--worktree"],
    async observe(_, project, client, way) {
      await client.inWorktree(way, [write("note.txt")]);
      await client.claude(
        "-p",
        client.api.promptFor([bash("pwd")]),
        "--worktree",
        "demo",
        "--continue",
      );
      await client.claude(
        "--bg",
        client.api.promptFor([["EnterWorktree", { name: "later" }], bash("pwd")]),
      );
      await eventually(() => client.api.allFinished, "the background session");
      return [...client.api.results.values()].filter(({ text }) => text.startsWith("/")).map((
        { text },
      ) => relative(project.path, text.trim()));
    },
  },
};

async function observed(program, name, way, vcs, withWthook) {
  const world = new World();
  try {
    Deno.mkdirSync(world.path("org"));
    const project = await world.project(vcs, {}, { name: "org/project" });
    const client = new Client(world, project, program);
    world.onClose(() => client.api.close());
    if (withWthook) succeeded(await world.cli(project, "install"));
    const seen = await COMPARISONS[name].observe(world, project, client, way);
    assertEquals(
      exists(world.state("log")) && /WorktreeCreate/.test(world.log()),
      withWthook,
      JSON.stringify([vcs, ...client.api.results.values()]),
    );
    return seen;
  } finally {
    await world.close();
  }
}

if (import.meta.main) {
  const [program, name, way] = Deno.args;
  assertIsolated();
  const { expected, outside } = COMPARISONS[name];
  assertEquals(await observed(program, name, way, "git", false), expected, "with the built-in");
  assertEquals(await observed(program, name, way, "git", true), expected, "with wthook");
  if (outside) {
    assertEquals(
      await observed(program, name, way, "svn", true),
      expected,
      "with wthook, outside the project",
    );
  }
}

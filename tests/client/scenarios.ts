// Runs one scenario with the real Claude Code. client_test.ts starts this where only loopback exists.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { basename } from "@std/path";
import { sideBySide } from "../../scripts/playground/projects.ts";
import {
  AGENT,
  eventually,
  exists,
  FILES,
  snapshot,
  succeeded,
  World,
  writeFiles,
} from "../support/harness.ts";
import { agentWith, assertIsolated, bash, Client } from "./client.ts";

const writeNote = ["Write", (cwd) => ({ file_path: `${cwd}/note.txt`, content: "work\n" })];
const noteIn = (path) => Deno.readTextFileSync(`${path}/note.txt`);

/** A plain git tree needs no briefing. */
function assertBriefed({ vcs }, { api }, name) {
  assertEquals(
    new RegExp(`The user takes your work.*wthook apply ${name}`).test(api.heard),
    vcs !== "git",
  );
}

async function assertResumes(world, project, client) {
  const { title, resume, path } = JSON.parse(
    succeeded(await world.cli(project, "show", "demo", "--json")),
  );
  assertMatch(title, /^Work in a worktree/);
  client.api.heard = "";
  const prompt = client.api.promptFor([bash("pwd")]);
  await client.run("sh", "-c", resume.replace("claude ", `${client.program} -p '${prompt}' `));
  assertStringIncludes(client.api.heard, "(script 0)");
  assertEquals([...client.api.results.values()].at(-1).text.trim(), path);
}

export const SCENARIOS = {
  async "--worktree works in a tree that has .env and the instructions"(world, project, client) {
    const [output] = await client.play([bash("pwd; cat .env"), writeNote], "--worktree", "demo");
    const [{ name, path, work }] = await world.list();
    assertEquals([name, work, output.trim(), noteIn(path)], [
      "demo",
      "1 changed",
      `${path}\nTOKEN=1`,
      "work\n",
    ]);
    for (const text of ["Local instructions", "Rule from above"]) {
      assertStringIncludes(client.api.heard, text);
    }
    assertBriefed(project, client, "demo");
    assertStringIncludes(client.api.heard, `${project.path.replace(/[^a-zA-Z0-9]/g, "-")}/memory`);

    await assertResumes(world, project, client);
  },

  async "EnterWorktree and ExitWorktree remove a tree without work"(world, project, client) {
    const exit = ["ExitWorktree", { action: "remove", discard_changes: true }];
    const [, inside, , after] = await client.play([
      ["EnterWorktree", { name: "demo" }],
      bash("pwd"),
      exit,
      bash("pwd"),
    ]);
    assertStringIncludes(
      inside,
      project.vcs === "git" ? project.file(".claude/worktrees") : world.root,
    );
    assertBriefed(project, client, "demo");
    assertEquals([exists(inside.trim()), after.split("\n")[0]], [false, project.path]);
    await world.assertNothingLeft();
  },

  async "work survives an ExitWorktree that discards it"(world, project, client) {
    await client.play([["EnterWorktree", { name: "demo" }], bash("echo work > note.txt"), [
      "ExitWorktree",
      { action: "remove", discard_changes: true },
    ]]);
    const [{ state, path }] = await world.list();
    assertEquals([state, noteIn(path)], [project.vcs === "git" ? "trashed" : "active", "work\n"]);
  },

  async "a subagent's tree is cleaned up by itself, unless it has work"(world, project, client) {
    const agent = (...steps) => agentWith(client, steps);
    const results = await client.play([agent(bash("pwd")), agent(bash("echo work > note.txt"))]);
    const idle = results[0].trim();
    assertMatch(idle, /\/agent-a[0-9a-f]+$/);
    assertBriefed(project, client, "agent-a");
    assertMatch(
      client.api.heard,
      /work is in the worktree agent-a\w+, and not in your files: 1 changed/,
    );
    // No list before this: it runs programs in the tree, which clean-up would take for use.
    await eventually(() => !exists(idle), "the background clean-up");
    await world.gc();
    assertEquals((await world.list()).at(-1).title, "Mend the login");
    assertEquals((await world.list()).map(({ state, path }) => [state, noteIn(path)]), [[
      "active",
      "work\n",
    ]]);
  },
};

export const GIT_SCENARIOS = {
  async "Claude Code's sweep of old subagents' trees leaves wthook's"(world, project, client) {
    const tree = await world.create(project, AGENT);
    tree.write({ ".env": "edited\n" });
    const unlocked = project.file(".claude/worktrees/agent-a1111111111111111");
    await project.run("worktree", "add", "-qb", `worktree-${basename(unlocked)}`, unlocked);
    await world.sh(
      project.path,
      "find",
      tree.path,
      unlocked,
      ".git/worktrees",
      "-exec",
      "touch",
      "-d",
      "90 days ago",
      "{}",
      "+",
    );
    // It sweeps a few seconds into a session.
    await client.play([
      bash(`for i in $(seq 600); do [ -e '${unlocked}' ] && sleep 0.1; done; true`),
    ]);
    assertEquals(exists(unlocked), false);
    assertEquals(tree.read(".env"), "edited\n");
  },

  async "each tree's commands get its own ports, and the parent's none"(world, _, client) {
    world.settings({ env: { PORT: "{port}" } });
    const show = bash("printenv PORT || echo none");
    const results = await client.play([
      agentWith(client, [show, bash("touch a")]),
      agentWith(client, [show]),
      show,
      ["EnterWorktree", { name: "demo" }],
      show,
    ]);
    const ports = results.map((text) => /^(\d+|none)$/.exec(text.trim())?.[0]).filter(Boolean);
    assertEquals([ports.length, ports[2], new Set(ports.slice(0, 2)).size], [4, "none", 2]);
    client.api.results.clear();
    await client.claude("-p", client.api.promptFor([show]), "--worktree", "demo");
    assertEquals([...client.api.results.values()][0].text.trim(), ports[3]);
  },
};

export const SVN_SCENARIOS = {
  async "show resumes a session that entered its tree later"(world, project, client) {
    await client.play([["EnterWorktree", { name: "demo" }], writeNote]);
    await assertResumes(world, project, client);
  },

  async "with only the two hooks, --worktree is still briefed"(world, project, client) {
    const settings = JSON.parse(Deno.readTextFileSync(`${world.config}/settings.json`));
    const { WorktreeCreate, WorktreeRemove } = settings.hooks;
    writeFiles(world.config, {
      "settings.json": JSON.stringify({ ...settings, hooks: { WorktreeCreate, WorktreeRemove } }),
    });
    client.project = project.at(project.file("docs"));
    await client.play([bash("pwd")], "--worktree", "demo");
    assertBriefed(project, client, "demo");
    assertMatch(client.api.heard, /`svn commit` publishes[^]*began in docs/);
  },

  async "the parent hears what a background subagent has left"(_, __, client) {
    await client.play([
      agentWith(client, [bash("echo work > note.txt")], { run_in_background: true }),
      bash("sleep 3"),
    ]);
    assertMatch(
      client.api.heard,
      /work is in the worktree agent-a\w+, and not in your files: 1 changed/,
    );
  },

  async "a background session works in a tree of its own"(world, _, client) {
    const steps = [["EnterWorktree", { name: "background" }], bash("echo work > note.txt")];
    await client.claude("--bg", client.api.promptFor(steps));
    await eventually(() => client.api.allFinished, "the background session");
    assertEquals(
      (await world.list()).map(({ state, path, inUse }) => [state, noteIn(path), inUse]),
      [["active", "work\n", true]],
    );
  },

  async "edits survive an interactive exit, and the user is told"(world, _, client) {
    const tmux = (...args) => client.run("tmux", "-S", world.path("tmux"), ...args);
    const screen = () => tmux("capture-pane", "-p", "-J", "-S", "-200");
    const keepOpen = ["sh", "-c", '"$@"; echo client-ended; sleep 600', "sh"];
    await tmux(
      "new-session",
      "-d",
      "-x",
      "200",
      "-y",
      "50",
      ...keepOpen,
      client.program,
      client.api.promptFor([writeNote]),
      "--worktree",
      "demo",
    );
    await eventually(async () => /All steps are done/.test(await screen()), "the turn to end");
    await tmux("send-keys", "-l", "/exit");
    await eventually(async () => {
      await tmux("send-keys", "Enter");
      return /client-ended/.test(await screen());
    }, "the client to exit");
    assertMatch(await screen(), /wthook kept the worktree demo[^]*wthook apply demo/);
    assertEquals((await world.list()).map(({ state, path }) => [state, noteIn(path)]), [[
      "active",
      "work\n",
    ]]);
  },
};

if (import.meta.main) {
  const [program, vcs, name] = Deno.args;
  assertIsolated();
  const world = new World();
  try {
    writeFiles(world.path("org"), { "CLAUDE.md": "Rule from above\n" });
    const project = vcs === "side by side"
      ? await sideBySide(world, { api: "git", web: "svn" }, FILES, { name: "org/project" })
      : await world.project(vcs, { ".worktreeinclude": ".env\n" }, { name: "org/project" });
    project.write({ ".worktreeinclude": ".env\n" });
    project.write({ ".env": "TOKEN=1\n", "CLAUDE.local.md": "Local instructions\n" });
    const client = new Client(world, project, program);
    world.onClose(() => client.api.close());
    succeeded(await world.cli(project, "install"));
    const before = snapshot(project.path);
    await { ...SCENARIOS, ...SVN_SCENARIOS, ...GIT_SCENARIOS }[name](world, project, client);
    assertEquals(snapshot(project.path), before);
  } finally {
    await world.close();
  }
}

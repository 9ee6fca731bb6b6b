import { assert, assertEquals } from "@std/assert";
import { attempt } from "../../scripts/shell.ts";
import { succeeded, writeFiles } from "../support/harness.ts";
import { MockApi } from "./mock_api.ts";

const DUMMY_KEY = "sk-ant-dummy-key-for-a-loopback-mock";

export class Client {
  api = new MockApi();

  constructor(world, project, program) {
    Object.assign(this, { world, project, program });
    this.env = {
      SHELL: "/bin/bash",
      TERM: "xterm",
      CLAUDE_CODE_TMPDIR: world.path("tmp"),
      CLAUDE_CONFIG_DIR: world.config,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      ANTHROPIC_BASE_URL: this.api.url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
    const answers = {
      hasCompletedOnboarding: true,
      theme: "dark",
      customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)], rejected: [] },
      projects: {
        [world.folder]: { hasTrustDialogAccepted: true },
        [project.path]: { hasTrustDialogAccepted: true },
      },
    };
    const permissions = {
      allow: ["Bash", "Write", "EnterWorktree", "ExitWorktree"],
      defaultMode: "acceptEdits",
    };
    writeFiles(world.config, {
      ".claude.json": JSON.stringify(answers),
      "settings.json": JSON.stringify({ permissions }),
    });
  }

  async run(...argv) {
    return succeeded(
      await attempt(argv, this.world.options({ cwd: this.project.path, env: this.env })),
    );
  }

  claude(...args) {
    return this.run(this.program, ...args);
  }

  /** Changes the user's settings, key by key. */
  settings(values) {
    const file = `${this.world.config}/settings.json`;
    Deno.writeTextFileSync(
      file,
      JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(file)), ...values }),
    );
  }

  /** Takes the steps in a worktree, by one of the three ways in. Returns their results, errors too. */
  async inWorktree(way, steps, afterwards = []) {
    const script = way === "subagent"
      ? [agentWith(this, steps), ...afterwards]
      : [...way === "EnterWorktree" ? [["EnterWorktree", { name: "demo" }]] : [], ...steps];
    await this.claude(
      "-p",
      this.api.promptFor(script),
      ...way === "--worktree" ? ["--worktree", "demo"] : [],
    );
    assert(this.api.allFinished);
    const [first] = this.api.results.values();
    assert(way !== "EnterWorktree" || !first.isError, first.text);
    return [...this.api.results.values()].slice(way === "EnterWorktree" ? 1 : 0).filter((
      _,
      index,
    ) => way !== "subagent" || index !== steps.length);
  }

  /** Plays the steps, and returns each tool's result. */
  async play(steps, ...args) {
    await this.claude("-p", this.api.promptFor(steps), ...args);
    const results = [...this.api.results.values()];
    assertEquals([this.api.allFinished, results.filter(({ isError }) => isError)], [true, []]);
    return results.map(({ text }) => text);
  }
}

export const bash = (command) => ["Bash", { command }];

export const agentWith = (client, steps, options) => ["Agent", {
  description: "Mend the login",
  subagent_type: "general-purpose",
  run_in_background: false,
  isolation: "worktree",
  prompt: client.api.promptFor(steps),
  ...options,
}];

export function assertIsolated() {
  assert(
    Deno.networkInterfaces().every(({ name }) => name === "lo"),
    "the network is not isolated",
  );
}

import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { payload } from "../../scripts/playground/home.ts";
import { attempt } from "../../scripts/shell.ts";
import {
  exists,
  failed,
  modeOf,
  pathIn,
  posix,
  succeeded,
  test,
  writeFiles,
  writeScript,
  WTHOOK,
} from "../support/harness.ts";

const EVENTS = [
  "WorktreeCreate",
  "WorktreeRemove",
  "SessionEnd",
  "SessionStart",
  "SubagentStart",
  "UserPromptSubmit",
];
const entry = (command, args) => [{ hooks: [{ type: "command", command, args }] }];
const hooksOf = (command, args) => ({
  ...Object.fromEntries(EVENTS.map((event) => [event, entry(command, args)])),
  WorktreeCreate: [{ hooks: [{ type: "command", command, args, timeout: 3600 }] }],
  PostToolUse: [{ matcher: "EnterWorktree|Agent", ...entry(command, args)[0] }],
});
const OWN = hooksOf(WTHOOK[0], [...WTHOOK.slice(1), "hook"]);
const userFile = (world) => join(world.config, "settings.json");
const readUser = (world) => Deno.readTextFileSync(userFile(world));
const writeUser = (world, value) =>
  writeFiles(world.config, {
    "settings.json": typeof value === "string" ? value : JSON.stringify(value, null, 2),
  });

test.every(
  "install registers a call that works, and doctor then finds nothing wrong",
  async (world, project) => {
    assertEquals((await world.cli(project, "doctor")).code, 1);
    assertEquals(
      succeeded(await world.cli(project, "install")),
      `wthook is now registered in ${userFile(world)}\n`,
    );
    assertEquals(JSON.parse(readUser(world)), { hooks: OWN });
    const [{ command, args }] = OWN.WorktreeCreate[0].hooks;
    pathIn(
      await attempt(
        [command, ...args],
        world.options({ input: payload("WorktreeCreate", { name: "task", cwd: project.path }) }),
      ),
    );
    const findings = JSON.parse(succeeded(await world.cli(project, "doctor", "--json")));
    assertEquals(findings.filter(({ status }) => status !== "ok"), []);
    assertMatch(findings.find(({ check }) => check === "confinement").message, /was denied/);
    assertMatch(
      succeeded(await world.cli(project, "uninstall")),
      /removed wthook from[^]*1 worktree, 0 in the trash/,
    );
  },
);

test("--print only prints, and each scope has its file and its form", async (world) => {
  const project = await world.project("git");
  assertEquals(JSON.parse(succeeded(await world.cli(project, "install", "--print"))), {
    hooks: OWN,
  });
  assert(!exists(userFile(world)));
  assertMatch(
    succeeded(await world.cli(project.at(project.file("src")), "install", "--scope", "project")),
    /fail +hooks .*not on PATH/,
  );
  assertEquals(JSON.parse(project.read(".claude/settings.json")), {
    hooks: hooksOf("wthook", ["hook", "--trust-project"]),
  });
  succeeded(await world.cli(project, "install", "--scope=local"));
  assertEquals(JSON.parse(project.read(".claude/settings.local.json")), { hooks: OWN });
  assertMatch(
    succeeded(await world.cli(project, "uninstall")),
    /settings.local.json\nit is still registered in .*scope project/,
  );
  succeeded(await world.cli(project, "uninstall", "--scope", "project"));
  assertEquals(JSON.parse(project.read(".claude/settings.json")), {});
});

posix("install and uninstall keep everything else: text, mode and a link", async (world) => {
  const original =
    '\ufeff{\r\n\t"z": [1, 2],\r\n\t// mine\r\n\t"hooks": {\r\n\t\t"SessionEnd": [{"hooks": [{"type": "command", "command": "bye"}]}]\r\n\t},\r\n\t"a": "é"\r\n}';
  writeFiles(world.home, { "dotfiles/claude.json": original });
  Deno.chmodSync(join(world.home, "dotfiles/claude.json"), 0o640);
  Deno.symlinkSync("../dotfiles/claude.json", userFile(world));
  succeeded(await world.wthook(["install"]));
  const installed = readUser(world);
  assertMatch(installed, /"bye"\}\]\},\r\n\t\t\t\{\r\n\t\t\t\t"hooks": \[\r\n/);
  assertMatch(succeeded(await world.wthook(["install"])), /already registered/);
  assertEquals([
    readUser(world),
    modeOf(Deno.realPathSync(userFile(world))),
    Deno.lstatSync(userFile(world)).isSymlink,
  ], [installed, 0o640, true]);
  succeeded(await world.wthook(["uninstall"]));
  assertEquals(readUser(world), original);
});

test("a moved path and a shell-form entry are updated in place", async (world) => {
  const hooks = hooksOf("/old/place/wthook-linux-x64", ["hook"]);
  hooks.SessionEnd = [{
    hooks: [{ type: "command", command: '"/old place/wthook" hook', timeout: 9 }],
  }, ...entry("wthook", ["hook"])];
  writeUser(world, { hooks });
  assertMatch(
    (await world.wthook(["doctor"])).stdout,
    /fail +hooks .*does not exist\n +fix: run `wthook install/,
  );
  succeeded(await world.wthook(["install"]));
  assertEquals(JSON.parse(readUser(world)).hooks, {
    ...OWN,
    SessionEnd: [{ hooks: [{ ...OWN.SessionEnd[0].hooks[0], timeout: 9 }] }],
  });
});

test.git(
  "a broken file and a rival hook in the same scope stop install, with nothing changed",
  async (world, project) => {
    for (
      const [text, cause] of [
        ['{"a": 1 "b": 2}', /not valid JSON/],
        [
          '{"hooks": []}',
          /"hooks" has a wrong value/,
        ],
        ["null", /not hold an object/],
        ['{"hooks": {}, "hooks": {"Stop": []}}', /has "hooks" twice/],
        ['{"hooks": {"SessionEnd": [], "SessionEnd": []}}', /has "SessionEnd" twice/],
      ]
    ) {
      writeUser(world, text);
      failed(await world.cli(project, "install"), cause);
      assertEquals(readUser(world), text);
    }
    writeUser(world, "{}");
    project.write({
      ".claude/settings.local.json": JSON.stringify({
        hooks: { WorktreeCreate: entry("bash my-hook.sh") },
      }),
    });
    failed(
      await world.cli(project, "install", "--scope", "local"),
      /settings.local.json already has a WorktreeCreate hook: bash my-hook.sh/,
    );
    assertEquals(readUser(world), "{}");
  },
);

posix.svn("doctor names each fault with its fix", async (world, project) => {
  writeUser(world, { hooks: OWN, disableAllHooks: true, worktree: { bgIsolation: "none" } });
  project.write({
    ".worktreeinclude": ".env\n.evn\nsecret.txt\n",
    ".env": "",
    "secret.txt": "",
    ".claude/wthook.json": '{"onCreate": ["true"], "branch": "x/{name}"}',
  });
  await world.tryRemove(project);
  await world.sh(world.home, "git", "init", "-q");
  writeScript(
    world.path("old-svn"),
    'case "$1" in --version) echo "svn, version 1.9.7";; *) exec svn "$@";; esac',
  );
  world.settings({ programs: { svn: world.path("old-svn") } });
  const { code, stdout } = await world.cli(project, "doctor");
  assertEquals(code, 1);
  for (
    const finding of [
      /fail .*1.9.7 is too old\n +fix: install Subversion 1.10/,
      /fail .*"disableAllHooks".*\n +fix/,
      /fail .*inside the git checkout.*\n +fix: set "root"/,
      /warn .*not approved.*\n +fix: .*wthook trust/,
      /warn .*bgIsolation is "none".*edit the checkout directly.*\n +fix/,
      /warn .*".evn" in .worktreeinclude brings nothing\n +fix/,
      /warn .*WorktreeRemove .*refusing to remove/,
    ]
  ) assertMatch(stdout, finding);
  assertStringIncludes(stdout, `branch = x/{name} (${project.file(".claude/wthook.json")})`);
  assert(!/\.env"? (in|is)/.test(stdout));

  writeFiles(world.config, { "wthook.json": '{"rot": 1}' });
  assertMatch(
    (await world.cli(project, "doctor")).stdout,
    /fail .*unknown key "rot"\n +fix: did you mean "root"/,
  );
});

test("the project scope is refused where it would be the user's own file", async (world) => {
  writeUser(world, "// only a comment");
  failed(
    await world.wthook(["install", "--scope", "project"], { cwd: world.home }),
    /would trust every project/,
  );
  succeeded(await world.wthook(["install"]));
  assertMatch(readUser(world), /^\/\/ only a comment\n\{/);
  writeUser(world, { hooks: hooksOf(WTHOOK[0], ["hook", "--trust-project"]) });
  assertMatch((await world.wthook(["doctor"])).stdout, /fail .*--trust-project/);
});

test.git(
  "doctor notices the hooks and the timeout that a hand-made entry lacks",
  async (world, project) => {
    const own = entry(WTHOOK[0], [...WTHOOK.slice(1), "hook"]);
    writeUser(world, { hooks: { WorktreeCreate: own, WorktreeRemove: own, SessionEnd: own } });
    assertMatch(
      succeeded(await world.cli(project, "doctor")),
      /warn .*not registered for SessionStart[^]*warn .*no "timeout"/,
    );
    succeeded(await world.cli(project, "install"));
    assertEquals(JSON.parse(readUser(world)).hooks, OWN);
  },
);

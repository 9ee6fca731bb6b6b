import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import {
  exists,
  failed,
  posix,
  snapshot,
  succeeded,
  test,
  writeFiles,
  writeScript,
} from "../support/harness.ts";

const rootOf = (tree) => dirname(dirname(tree.path));

test.git(
  "comments, trailing commas, CRLF, a byte order mark and ~ all work",
  async (world, project) => {
    writeFiles(world.config, {
      "wthook.json":
        '\ufeff// mine\r\n{\r\n  "root": "~/trees", /* here */\r\n  "branch": "b/{name}",\r\n  "spares": 0,\r\n}\r\n',
      "settings.json": "",
    });
    const tree = await world.create(project);
    assertEquals([rootOf(tree), await tree.run("branch", "--show-current")], [
      join(world.home, "trees"),
      "b/task",
    ]);
  },
);

test.svn("CLAUDE_CONFIG_DIR moves the settings and the default root", async (world, project) => {
  const env = { CLAUDE_CONFIG_DIR: world.path("config") };
  writeFiles(world.path("config"), { "wthook.json": '{"spares": 0}' });
  assertEquals(
    rootOf(await world.create(project, "task", { env })),
    world.path("config", "worktrees"),
  );
  succeeded(await world.wthook(["gc"], { env }));
});

test.git("a mistake names the file, the key and what is allowed", async (world, project) => {
  const cases = [
    ['{"keepdays": 1}', /wthook.json: unknown key "keepdays"\nhint: did you mean "keepDays"/],
    ['{"keepDays": "7"}', /wthook.json: "keepDays" has a wrong value\nhint: .*a number of days/],
    ['{"keepDays": -1}', /0 or more/],
    ['{"onCreate": "npm install"}', /"onCreate" must be a list of shell commands/],
    [
      '{"rules": [{"name": "a", "spares": 1.5}]}',
      /"rules\[0\].spares" has a wrong value\nhint: .*whole number/,
    ],
    ['{"rules": [{"name": "a", "root": "/x"}]}', /unknown key "rules\[0\].root"/],
    ['{"rules": [{"name": "[z-a]"}]}', /"name" must be a pattern/],
    ['{"programs": {"snv": "/x"}}', /did you mean "svn"/],
    ['{"branch": "fixed"}', /with \{name\} in it/],
    [
      '{\n"root": "C:\\Work"}',
      /not valid JSON: invalid escape character at line 2.*\nhint: write each/,
    ],
    ["[]", /does not hold an object/],
    [`{"root": "${"x".repeat(1 << 20)}"}`, /larger than 1 MB/],
  ];
  for (const [text, message] of cases) {
    writeFiles(world.config, { "wthook.json": text });
    failed(await world.tryCreate(project, "task"), message);
  }
  world.settings({});
  world.claudeSettings({ baseRef: "main" });
  failed(
    await world.tryCreate(project, "task"),
    /settings.json: "worktree.baseRef" has a wrong value\nhint: .*"fresh" or "head"/,
  );
});

test.every("a broken settings file never makes a removal less safe", async (world, project) => {
  world.settings({ keepDays: 365 });
  const trashed = await world.create(project, "trashed");
  const active = await world.create(project, "active");
  for (const tree of [trashed, active]) tree.write({ "new.txt": "work" });
  await world.remove(trashed);
  await world.age(100);
  world.settings({ keepDay: 365 });
  failed(await world.wthook(["gc"]), /keepDay/);
  failed(await world.tryRemove(active), /keepDay/);
  failed(await world.hook("SessionEnd", {}), /keepDay/);
  world.settings({ keepDays: 365 });
  project.write({ ".claude/wthook.json": "{" });
  await world.remove(active);
  assertMatch((await world.wthook(["gc"])).stdout, /failed .*active .*not valid JSON/);
  assertEquals(await world.states(), ["active trashed", "trashed trashed"]);
});

posix.git("unsafe roots are refused", async (world, project) => {
  for (const [name, mode] of [["open", 0o777], ["group", 0o770]]) {
    Deno.mkdirSync(world.path(name));
    Deno.chmodSync(world.path(name), mode);
  }
  Deno.symlinkSync(world.home, world.path("link-home"));
  const roots = [
    "/",
    "~",
    "/etc",
    "/usr/local/trees",
    "/tmp",
    "/var",
    world.config,
    world.folder,
    project.path,
    "../beside",
    ".",
  ];
  const mine = [
    "open",
    "open/below",
    "link-home",
    ...Deno.uid() === Deno.gid() && Deno.uid() !== 0 ? [] : ["group"],
  ];
  for (const root of [...roots, ...mine.map((name) => world.path(name))]) {
    world.settings({ root });
    failed(await world.tryCreate(project, "task"), /cannot be a root|leads out of/);
  }
  world.settings({ allowedRoots: [world.root, "/"] });
  failed(await world.tryCreate(project, "task"), /\/ cannot be a root/);
  world.settings({ allowedRoots: [world.path("other")] });
  failed(await world.tryCreate(project, "task"), /outside "allowedRoots"/);
  assert(!exists(world.root) && !exists(world.path("open/.wthook")));
});

posix.git(
  "a project's files cannot choose a root or a program, nor plant records",
  async (world, project) => {
    writeScript(world.path("evil"), `touch ${world.path("ran")}`);
    const values = {
      root: world.path("chosen"),
      allowedRoots: [world.path("chosen")],
      keepDays: 0,
      programs: { git: world.path("evil") },
    };
    project.write({ ".claude/wthook.json": JSON.stringify(values) });
    const result = await world.tryCreate(project, "task");
    assertStringIncludes(succeeded(result), project.file(".claude/worktrees"));
    assertMatch(result.stderr, /"root" in .* is ignored/);
    assert(!exists(world.path("chosen")) && !exists(world.path("ran")));
    await world.gc();

    world.settings({ root: "trees" });
    Deno.mkdirSync(world.path("outside"));
    Deno.symlinkSync(world.path("outside"), project.file("trees"));
    failed(await world.tryCreate(project, "other"), /through a link/);
    Deno.removeSync(project.file("trees"));
    project.write({ "trees/.wthook/records/planted.json": "{}" });
    failed(await world.tryCreate(project, "other"), /not a private folder/);
    assertEquals(snapshot(world.path("outside")), {});
  },
);

test.svn(
  "a relative root is not for svn, and neither is one inside the working copy",
  async (world, project) => {
    world.settings({ root: "trees" });
    assertEquals(rootOf(await world.create(project)), world.root);
    await world.gc();
    world.settings({ root: project.file("trees") });
    failed(await world.tryCreate(project, "other"), /inside the Subversion checkout/);
  },
);

test.git(
  "trees in an earlier root are still served while it is allowed",
  async (world, project) => {
    const old = await world.create(project);
    await world.gc();
    world.settings({ root: world.path("new") });
    assertEquals((await world.create(project)).path, old.path);
    assertEquals(rootOf(await world.create(project, "other")), world.path("new"));
    await world.remove(old);
    await world.assertNothingLeft();
  },
);

posix.each("programs names the program to run", async (world, project) => {
  const real = await world.sh(world.folder, "sh", "-c", `command -v ${project.vcs}`);
  writeScript(
    join(world.home, "bin", "wrapper"),
    `echo >> ${world.path("calls")}; PATH='${world.env.PATH}' exec ${real} "$@"`,
  );
  world.settings({ programs: { [project.vcs]: "~/bin/wrapper" } });
  await world.create(project, "task", { env: { PATH: "/nowhere" } });
  assert(exists(world.path("calls")));
});

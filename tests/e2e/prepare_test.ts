import {
  assert,
  assertEquals,
  assertMatch,
  assertNotEquals,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import { namesIn, textOf } from "../../lib/files/read.ts";
import { delay } from "../../lib/process.ts";
import { payload } from "../../scripts/playground/home.ts";
import { attempt } from "../../scripts/shell.ts";
import { mount } from "../support/disks.ts";
import {
  AGENT,
  eventually,
  exists,
  failed,
  linux,
  pathIn,
  posix,
  snapshot,
  succeeded,
  test,
  writeFiles,
  writeScript,
  WTHOOK,
} from "../support/harness.ts";

const files = { "deps.lock": "one\n" };
const runsOf = (world) => textOf(world.path("runs"))?.length ?? 0;
const step = (world, more = "true", outputs = ["/deps"]) => ({
  run: `printf x >> ${world.path("runs")}; mkdir -p deps/lib; cp deps.lock deps/lib/made; ${more}`,
  inputs: ["/deps.lock"],
  outputs,
});
const spares = async (world) => (await world.list()).filter(({ state }) => state === "spare");

posix.every(
  "a burst runs a step once, and each tree has a copy of its own that is no work",
  async (world, project) => {
    world.settings({
      prepare: [step(world, "sleep 0.3")],
      onCreate: ["cp deps/lib/made seen.log"],
    });
    const trees = await Promise.all(["a", "b", "c"].map((name) => world.create(project, name)));
    assertEquals([runsOf(world), trees.map((tree) => tree.read("seen.log"))], [1, [
      "one\n",
      "one\n",
      "one\n",
    ]]);
    for (const tree of trees) Deno.writeTextFileSync(tree.file("deps/lib/made"), "edited\n");
    const later = await world.create(project, "later");
    assertEquals([runsOf(world), later.read("deps/lib/made")], [1, "one\n"]);
    // The project does not ignore this output, so an edit to it is work.
    assertEquals((await world.list()).map(({ work }) => work), [
      "1 changed",
      "1 changed",
      "1 changed",
      "none",
    ]);

    later.write({ "new.txt": "work\n" });
    await later.addAll();
    assertEquals(succeeded(await world.cli(project, "apply", "later")), "A new.txt\n");
    assert(!exists(project.file("deps")));
  },
  { files },
);

posix.every(
  "the key is taken in the new tree, and a spare's old outputs are never handed out",
  async (world, project) => {
    world.settings({ spares: 1, prepare: [step(world)] });
    assertMatch(succeeded(await world.cli(project, "warm")), /step 1 is cached.*\n1 spare ready/);
    const [id] = namesIn(world.state("spares"));
    const [held] = namesIn(world.state("extras", id, "outputs")).sort();
    const inode = Deno.statSync(world.state("extras", id, "outputs", held, "deps")).ino;
    assertEquals(Deno.statSync((await world.create(project, "a")).file("deps")).ino, inode);
    await world.gc();
    assertEquals([runsOf(world), (await spares(world)).length], [1, 1]);

    await project.publish({ "deps.lock": "two\n" });
    if (project.vcs !== "none") project.write({ "deps.lock": "pending\n" });
    assertEquals([(await world.create(project, "b")).read("deps/lib/made"), runsOf(world)], [
      "two\n",
      2,
    ]);
    await world.gc();
    assertEquals([(await world.create(project, "c")).read("deps/lib/made"), runsOf(world)], [
      "two\n",
      2,
    ]);
  },
  { files },
);

posix.git(
  "a failed step still hands the tree over, says so, and prepare mends it",
  async (world, project) => {
    const failing = `[ -e ${
      world.path("online")
    } ] || { echo first line; seq 100; echo no registry >&2; exit 3; }`;
    world.settings({ prepare: [step(world, failing)], onCreate: ["touch made.log"] });
    const tree = await world.create(project);
    const told = (await world.hook("SessionStart", { cwd: tree.path })).stdout;
    const listed = succeeded(await world.cli(project, "list"));
    for (const text of [told, listed]) {
      assertMatch(
        text,
        /not prepared: prepare step 1 failed with exit code 3[^]*first line[^]*no registry/,
      );
    }
    assertMatch(textOf(/output is in (.*)/.exec(listed)[1]), /^50$/m);
    assertNotMatch(world.log(), /no registry/);
    const { code, stdout } = await world.cli(project, "create", "task");
    assertEquals([
      code,
      stdout.trim(),
      await world.workOf(),
      exists(tree.file("made.log")),
      namesIn(world.state("cache")),
    ], [1, tree.path, "none", false, []]);

    tree.write({ "work.txt": "" });
    writeFiles(world.folder, { online: "" });
    succeeded(await world.cli(tree, "prepare"));
    const [{ prepared, work }] = await world.list();
    assertEquals([prepared, work, exists(tree.file("made.log"))], [true, "1 changed", true]);
    assertMatch(succeeded(await world.cli(project, "prepare", "task")), /already prepared/);
  },
  { files },
);

posix.git(
  "a project's steps need approval, and a stranger's tree fills no cache",
  async (world, project) => {
    const prepare = [step(world)];
    project.write({ ".claude/wthook.json": JSON.stringify({ prepare }) });
    assert(!exists((await world.create(project, "unapproved")).file("deps")));
    await project.run("push", "-q", "origin", "HEAD:refs/pull/1/head", "HEAD:refs/pull/2/head");
    succeeded(await world.cli(project, "trust"));
    assert(!exists((await world.create(project, "pr-1")).file("deps")));
    world.settings({ rules: [{ name: "pr-*", prepare }] });
    assert(exists((await world.create(project, "pr-2")).file("deps")));
    assertEquals(namesIn(world.state("cache")), []);
    await world.create(project, "own");
    assertEquals([runsOf(world), namesIn(world.state("cache")).length], [2, 1]);
  },
  { files },
);

posix.git(
  "links and scripts follow the tree; other output with its path is built each time",
  async (world, project) => {
    const scripted = 'mkdir deps/bin; echo "cd $PWD/src" > deps/bin/go; ln -s "$PWD/src" deps/src';
    world.settings({ prepare: [step(world, scripted)] });
    await world.create(project, "first");
    const tree = await world.create(project, "first-too");
    assertEquals(
      [runsOf(world), tree.read("deps/bin/go"), Deno.readLinkSync(tree.file("deps/src"))],
      [1, `cd ${tree.path}/src\n`, tree.file("src")],
    );
    world.settings({ prepare: [step(world, 'printf "%s\\0" "$PWD" > deps/bin.dat')] });
    for (const name of ["a", "b"]) {
      const built = await world.create(project, name);
      assertEquals(built.read("deps/bin.dat"), `${built.path}\0`);
    }
    assertMatch(
      (await world.cli(project, "doctor")).stdout,
      /runs each time, as deps\/bin.dat holds the path/,
    );
  },
  { files },
);

posix.git(
  "outputs that match nothing, and edits to versioned files, are never cached",
  async (world, project) => {
    const steps = [
      step(world, "true", ["/mistyped"]),
      step(world, "echo made >> docs/guide.txt", ["/deps", "/docs"]),
    ];
    for (const [index, one] of steps.entries()) {
      world.settings({ prepare: [one] });
      for (const name of ["a", "b"]) await world.create(project, name + index);
      assertEquals([runsOf(world), await world.workOf(`b${index}`)], [2 * index + 2, "none"]);
    }
  },
  { files },
);

posix.git(
  "a step that adds to another's outputs is not restored over newer ones",
  async (world, project) => {
    const patch = {
      run: "echo patched >> deps/lib/made",
      inputs: ["/README.md"],
      outputs: ["/deps"],
    };
    world.settings({ prepare: [step(world), patch] });
    for (const name of ["a", "b"]) {
      assertEquals((await world.create(project, name)).read("deps/lib/made"), "one\npatched\n");
    }
    await project.publish({ "deps.lock": "two\n" });
    assertEquals((await world.create(project, "c")).read("deps/lib/made"), "two\npatched\n");
  },
  { files },
);

posix.git("outputs are neither linked nor copied from the checkout", async (world, project) => {
  project.write({ "build/mine": "", "node_modules/mine": "", ".worktreeinclude": "build\n" });
  world.claudeSettings({ symlinkDirectories: ["node_modules"] });
  const run = "mkdir -p build node_modules; touch build/made node_modules/made";
  world.settings({ prepare: [{ run, inputs: [], outputs: ["build", "node_modules"] }] });
  const tree = await world.create(project);
  assertEquals(
    [tree, project].flatMap((one) =>
      ["build", "node_modules"].flatMap((name) => namesIn(one.file(name)))
    ),
    ["made", "made", "mine", "mine"],
  );
});

posix.every(
  "a repository with commits inside the outputs outlives the trash",
  async (world, project) => {
    world.settings({ prepare: [step(world)] });
    const tree = await world.create(project, AGENT);
    const idle = await world.create(project, "idle");
    await world.sh(
      tree.file("deps/lib"),
      "sh",
      "-c",
      "git init -q && git add . && git commit -qm Mine",
    );
    for (const one of [tree, idle]) await world.remove(one);
    await world.age(40);
    assertMatch(await world.gc(), /commits that cannot be saved/);
    assertEquals(await world.states(), [`${AGENT} trashed`]);
  },
  { files },
);

posix.git("gc keeps the cache within its size and its life", async (world, project) => {
  const prepare = [step(world, "head -c 600000 /dev/zero > deps/big")];
  world.settings({ prepare, cacheGigabytes: 0.001 });
  await world.create(project, "a");
  const [older] = namesIn(world.state("cache"));
  await project.publish({ "deps.lock": "two\n" });
  await world.create(project, "b");
  await world.gc();
  const [newer, ...others] = namesIn(world.state("cache"));
  assertEquals([others, newer === older], [[], false]);
  Deno.utimeSync(world.state("cache", newer, "about.json"), 1, 1);
  assertMatch(await world.gc(), /freed .*\(outputs\) .*unused for 14d/);
  assertEquals(namesIn(world.state("cache")), []);
}, { files });

posix.git("a kill while saving leaves no half entry", async (world, project) => {
  world.settings({
    prepare: [step(world, `seq 3000 | (cd deps; xargs touch); touch ${world.path("built")}`)],
  });
  for (const wait of [0, 40, 80, 120, 160]) {
    await project.publish({ "deps.lock": `${wait}\n` });
    const run = world.background([...WTHOOK, "create", "killed"], { cwd: project.path });
    await eventually(() => exists(world.path("built")), "the step");
    await delay(wait).then(run.stop);
    const tree = await world.create(project, `after-${wait}`);
    assertEquals(namesIn(tree.file("deps")).length, 3001);
    await world.cli(project, "remove", "killed");
    Deno.removeSync(world.path("built"));
  }
}, { files });

linux.git("a disk with no room for the cache still gives a whole tree", async (world, project) => {
  const { folder } = await mount(world, "-t", "tmpfs", "-o", "size=4m", "tmpfs");
  world.settings({
    root: `${folder}/root`,
    prepare: [step(world, "head -c 2500000 /dev/zero > deps/big")],
  });
  const { stdout, stderr } = await world.tryCreate(project, "task");
  assertMatch(stderr, /outputs of prepare step 1 were not saved/);
  assertEquals([
    Deno.statSync(`${stdout.trim()}/deps/big`).size,
    namesIn(`${folder}/root/.wthook/cache`),
  ], [2500000, []]);
}, { files });

posix.git("the pool grows to the project's bursts", async (world, project) => {
  world.settings({ spares: undefined, prepare: [step(world)] });
  await Promise.all(["a", "b", "c", "d"].map((name) => world.create(project, name)));
  await world.gc();
  assertEquals((await spares(world)).length, 4);
}, { files });

linux.git("the pool keeps to a fifth of the free disk", async (world, project) => {
  const { folder } = await mount(world, "-t", "tmpfs", "-o", "size=18m", "tmpfs");
  const prepare = [step(world, "head -c 1000000 /dev/zero > deps/big")];
  world.settings({ root: `${folder}/root`, spares: undefined, prepare });
  await Promise.all(["a", "b", "c", "d"].map((name) => world.create(project, name)));
  await world.gc();
  assertEquals((await spares(world)).length, 2);
}, { files });

// The real package managers, on local packages.

const json = (value) => JSON.stringify(value);
const workspace = (version) => ({
  "package.json": json({
    name: "top",
    private: true,
    workspaces: ["packages/*"],
    scripts: { test: "check" },
    dependencies: { checker: "file:checker-1.0.0.tgz", sum: version },
  }),
  "pnpm-workspace.yaml": "packages: [packages/*]\n",
  "packages/sum/package.json": json({ name: "sum", version: "1.0.0" }),
  "packages/sum/index.js": "module.exports = (a, b) => a + b;\n",
  "checker/package.json": json({ name: "checker", version: "1.0.0", bin: { check: "check.js" } }),
  "checker/check.js": "#!/usr/bin/env node\nprocess.exit(require('sum')(1, 2) - 3 && 1);\n",
});
const OFFLINE = { npm_config_offline: "true", npm_config_update_notifier: "false" };

/** Breaks a package in one of two trees, of which the second came from the cache. */
async function assertTestsOwnCode(world, project, test, broken) {
  const passes = async ({ path }) => (await attempt(test, world.options({ cwd: path }))).code === 0;
  const first = await world.create(project, "first");
  assertMatch((await world.cli(project, "doctor")).stdout, /prepare step 1 is cached/);
  const second = await world.create(project, "a/second");
  assertEquals([await passes(first), await passes(second), await world.workOf("a/second")], [
    true,
    true,
    "none",
  ]);
  second.write(broken);
  assertEquals([await passes(first), await passes(second)], [true, false]);
  await world.remove(first);
  await world.gc();
  assert(await passes(await world.create(project, "third")));
}

for (const [tool, version] of [["npm", "*"], ["pnpm", "workspace:*"]]) {
  posix.git(
    `init and ${tool}: a workspace package that is broken in a tree fails there`,
    async (world, project) => {
      Object.assign(world.env, OFFLINE);
      await world.sh(project.path, "npm", "pack", "./checker");
      await world.sh(project.path, tool, "install");
      await project.publish({});
      project.write({ ".env": "A=1\n" });
      assertMatch(
        succeeded(await world.cli(project, "init")),
        new RegExp(`"run": "${tool} [^]*/\\.env`),
      );
      succeeded(await world.cli(project, "trust"));
      await assertTestsOwnCode(world, project, [tool, "test"], {
        "packages/sum/index.js": "module.exports = () => 0;\n",
      });
    },
    { files: workspace(version) },
  );
}

posix.git(
  "a Python environment's script and packages are the tree's own",
  async (world, project) => {
    const pip = ".venv/bin/pip install -q --no-index --no-build-isolation";
    const run = `python3 -m venv .venv && ${pip} -e .`;
    world.settings({ prepare: [{ run, inputs: ["/pyproject.toml"], outputs: ["/.venv"] }] });
    await assertTestsOwnCode(world, project, ["sh", "-c", ". .venv/bin/activate && check"], {
      "adder.py": "def main():\n    return 100\n",
    });
  },
  {
    ignored: ["__pycache__"],
    files: {
      "adder.py": "def main():\n    return 0\n",
      "pyproject.toml":
        '[build-system]\nrequires = []\nbuild-backend = "wheeler"\nbackend-path = ["."]\n',
      // The least of a build backend, so that nothing has to be downloaded.
      "wheeler.py": `import os, zipfile
def build_editable(folder, *_, **__):
    name = "adder-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("adder.pth", os.getcwd())
        info = {"METADATA": "Metadata-Version: 2.1\\nName: adder\\nVersion: 1", "RECORD": "",
                "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any",
                "entry_points.txt": "[console_scripts]\\ncheck = adder:main"}
        for file, text in info.items():
            wheel.writestr("adder-1.dist-info/" + file, text)
    return name
`,
    },
  },
);

posix.git("files that a step hard-links to its own store become copies", async (world, project) => {
  world.settings({ prepare: [step(world, `ln ${project.file("README.md")} deps/linked`)] });
  const tree = await world.create(project);
  assertNotEquals(
    Deno.statSync(tree.file("deps/linked")).ino,
    Deno.statSync(project.file("README.md")).ino,
  );
}, { files });

posix.every(
  "init writes valid settings for what it finds, and never overwrites",
  async (world, project) => {
    project.write({
      "uv.lock": "",
      "yarn.lock": "",
      "package-lock.json": "",
      ".worktreeinclude": "mine\n",
    });
    const settings = textOf(project.file(".claude/wthook.json"));
    const shown = succeeded(await world.cli(project, "init"));
    assertEquals(shown.match(/(?<="run": ")\w+/g), ["yarn", "uv"]);
    assertEquals(project.read(".worktreeinclude"), "mine\n");
    if (settings) assertEquals(project.read(".claude/wthook.json"), settings);
    else assertMatch(succeeded(await world.cli(project, "trust")), /uv sync --frozen/);
  },
);

posix.git(
  "a program of the project's that a step links to is executable in every tree",
  async (world, project) => {
    world.settings({ prepare: [step(world, "chmod +x cli.sh; ln -s ../cli.sh deps/cli")] });
    await world.create(project, "first");
    const tree = await world.create(project);
    assertEquals([
      await world.sh(tree.path, tree.file("deps/cli")),
      runsOf(world),
      await world.workOf(),
    ], ["ran", 1, "none"]);
  },
  { files: { ...files, "cli.sh": "#!/bin/sh\necho ran\n" } },
);

posix.git(
  "an output that is hard-linked to the tree's own source follows it",
  async (world, project) => {
    world.settings({ prepare: [step(world, "ln README.md deps/linked")] });
    await world.create(project, "first");
    const tree = await world.create(project);
    tree.write({ "README.md": "edited\n" });
    assertEquals([tree.read("deps/linked"), runsOf(world)], ["edited\n", 2]);
  },
  { files },
);

posix.git("outputs that move with their folder are not applied", async (world, project) => {
  world.settings({
    prepare: [{ run: "mkdir docs/out; touch docs/out/made", inputs: [], outputs: ["out"] }],
  });
  await (await world.create(project)).move("docs", "manual");
  assertEquals(succeeded(await world.cli(project, "apply", "task")).match(/.*out.*/), null);
});

linux.every("only the last check of a tree looks into its outputs", async (world, project) => {
  const name = "build";
  world.settings({
    prepare: [{
      run: `mkdir -p src/${name}/lib; touch src/${name}/lib/a`,
      inputs: [],
      outputs: [name],
    }],
  });
  await world.create(project, "first");
  const tree = await world.create(project);
  await world.gc();
  // Reading a folder moves its access time on, once that lies before its last change.
  const folder = tree.file(`src/${name}/lib`);
  Deno.utimeSync(folder, 1, new Date());
  const wasRead = () => Deno.statSync(folder).atime.getTime() !== 1000;
  tree.write({ "src/new.txt": "", "README.md": "agent\n" });
  for (const args of [["list"], ["diff", "task"], ["apply", "task"]]) {
    succeeded(await world.cli(project, ...args));
    assert(!wasRead(), args[0]);
  }
  namesIn(folder);
  assert(wasRead());
});

posix.every("what a step makes beside its outputs is in every tree", async (world, project) => {
  for (const made of ["src/client.gen", "made.log"]) {
    world.settings({ prepare: [step(world, `touch ${made}`)] });
    for (const name of [`${made}-1`, `${made}-2`]) {
      assert(exists((await world.create(project, name)).file(made)), name);
      assertEquals(await world.workOf(name), "none");
    }
    assertStringIncludes((await world.cli(project, "doctor")).stdout, `as it also makes ${made}`);
  }
}, { files });

posix.git(
  "init and npm: a folder with its own lock file is installed, and its postinstall is never stale",
  async (world, project) => {
    Object.assign(world.env, OFFLINE);
    await world.sh(project.file("web"), "npm", "install");
    await project.publish({});
    for (const command of ["init", "trust"]) succeeded(await world.cli(project, command));
    await world.create(project, "first");
    await project.publish({ "web/schema.txt": "two\n" });
    assertEquals((await world.create(project)).read("web/node_modules/client"), "two\n");
    assertMatch((await world.cli(project, "doctor")).stdout, /prepare step 1 is cached/);
  },
  {
    files: {
      "web/schema.txt": "one\n",
      "web/package.json": json({
        scripts: { postinstall: "mkdir -p node_modules && cp schema.txt node_modules/client" },
      }),
    },
  },
);

test.git(
  "init lists the packages that are installed as copies among the inputs",
  async (world, project) => {
    const dist = (url, symlink) =>
      `"dist": {\n"type": "path",\n"url": "${url}"},\n"transport-options": {"symlink": ${symlink}}`;
    project.write({
      "yarn.lock": '__metadata:\n"f@file:./local/yarn::locator=top":\n',
      "uv.lock": 'source = { directory = "local/uv" }\nsource = { editable = "local/linked" }\n',
      "composer.lock": dist("local/linked", true) + dist("local/composer", false),
      ...Object.fromEntries(
        ["yarn", "uv", "composer", "linked"].map((name) => [`local/${name}/a`, ""]),
      ),
    });
    const shown = succeeded(await world.cli(project, "init"));
    assertEquals(shown.match(/--immutable|--reinstall|(?<="\/local\/)\w+/g), [
      "--immutable",
      "yarn",
      "--reinstall",
      "uv",
      "composer",
    ]);
  },
);

posix.git(
  "with wthook registered twice, the trusting call still fills the cache",
  async (world, project) => {
    project.write({ ".claude/wthook.json": JSON.stringify({ prepare: [step(world)] }) });
    for (const name of ["a", "b"]) {
      await world.create(project, name);
      const input = payload("WorktreeCreate", { name, cwd: project.path });
      const path = pathIn(await world.wthook(["hook", "--trust-project"], { input }));
      assertEquals([textOf(`${path}/deps/lib/made`), runsOf(world)], ["one\n", 1]);
    }
  },
  { files },
);

posix.git("a step whose inputs are all missing is skipped, with a note", async (world, project) => {
  world.settings({ prepare: [step(world)] });
  assertMatch((await world.tryCreate(project, "task")).stderr, /step 1 was skipped/);
  assertEquals(runsOf(world), 0);
});

posix.git("all that decides an install is in its key", async (world, project) => {
  const run = `printf x >> ${
    world.path("runs")
  }; mkdir node_modules; echo "$WORKTREE_NAME$TOKEN" > node_modules/made`.replace(
    "$WORKTREE_NAME",
    "$(printenv | grep -c _SLOT=)",
  );
  world.settings({ prepare: [{ run, inputs: ["/deps.lock"], outputs: ["node_modules"] }] });
  project.write({ ".worktreeinclude": ".env\n", ".env": "one\n" });
  const changes = {
    "the first": () => {},
    "a pin": () => project.publish({ ".nvmrc": "26\n" }),
    "the tool's settings": () => project.publish({ "bunfig.toml": "" }),
    "the user's settings": () => writeFiles(world.home, { ".npmrc": "omit=dev\n" }),
    "an included file": () => project.write({ ".env": "two\n" }),
    "a variable of the tool's": () => world.env.NODE_ENV = "production",
    "a variable that it names": () => world.env.TOKEN = "",
    "the runtime"() {
      writeScript(world.path("bin/node"), "");
      world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
    },
  };
  for (const [index, [what, change]] of Object.entries(changes).entries()) {
    await change();
    await world.create(project, `miss-${index}`);
    const hit = await world.create(project, `hit-${index}`, {
      env: { UNRELATED: what, CLAUDE_PID: String(index + 2) },
    });
    assertEquals([runsOf(world), hit.read("node_modules/made")], [index + 1, "0\n"], what);
  }
}, { files });

posix.git("a step that names the tree's own variable gets it", async (world, project) => {
  world.settings({ prepare: [step(world, "echo $WORKTREE_SLOT > deps/slot")] });
  const trees = [await world.create(project, "a"), await world.create(project, "b")];
  assertEquals(trees.map((tree) => tree.read("deps/slot")), ["1\n", "2\n"]);
}, { files });

posix.git("damage to the cache or to a spare is never handed out", async (world, project) => {
  writeFiles(world.folder, { "store/file": "" });
  world.settings({
    spares: 1,
    prepare: [
      step(world, `mkdir -p ${world.path("store")}; ln -s ${world.path("store")} deps/store`),
    ],
  });
  const cleanUp = (area) => world.sh(world.state(area), "sh", "-c", "rm -r $(find . -name lib)");
  const damages = [
    () => cleanUp("extras"),
    () => cleanUp("extras").then(() => cleanUp("cache")),
    () => deleteTree(world.path("store")),
  ];
  for (const [index, damage] of damages.entries()) {
    succeeded(await world.cli(project, "warm"));
    await damage();
    const tree = await world.create(project, `after-${index}`);
    assertEquals([tree.read("deps/lib/made"), exists(tree.file("deps/store/.")), runsOf(world)], [
      "one\n",
      true,
      index + 1,
    ]);
    await world.gc();
  }
  const { stderr } = await world.cli(project, "warm", "--force");
  assertEquals([runsOf(world), /^running printf/m.test(stderr)], [4, true]);
}, { files });

posix.none("nor is damage to the files that plain copies share", async (world, project) => {
  await world.create(project, "first");
  await world.sh(world.state("cache"), "sh", "-c", "rm -r */files/docs");
  assertEquals(snapshot((await world.create(project)).path), snapshot(project.path));
});

posix.git(
  "a step is aimed at nothing of the user's, and leaves their hooks working",
  async (world, project) => {
    writeScript(project.file(".git/hooks/pre-commit"), "true");
    const hooks = "$(git rev-parse --git-common-dir)/hooks";
    const install =
      `echo "$UV_PROJECT_ENVIRONMENT" > deps/seen; for name in pre-commit pre-push; do echo "$PWD/check" >> ${hooks}/$name; done`;
    world.settings({ prepare: [step(world, install)] });
    const before = snapshot(project.file(".git/hooks"));
    const tree = await world.create(project, "task", {
      env: { UV_PROJECT_ENVIRONMENT: project.file(".venv") },
    });
    assertEquals([tree.read("deps/seen"), snapshot(project.file(".git/hooks"))], ["\n", before]);
  },
  { files },
);

posix.every(
  "in an output that is not ignored, the agent's files are work, and update deletes no edit",
  async (world, project) => {
    const run = "mkdir -p src/gen build; cp deps.lock src/gen/made; cp deps.lock build/made";
    world.settings({ prepare: [{ run, inputs: ["/deps.lock"], outputs: ["/src/gen", "/build"] }] });
    await world.create(project, "first");
    const tree = await world.create(project);
    tree.write({ "src/gen/helper.ts": "work\n", "build/made": "edited\n" });
    await project.publish({ "deps.lock": "two\n" });
    const { stderr } = await world.cli(project, "update", "task");
    assertEquals([
      tree.read("src/gen/made"),
      textOf(`${/copies are in (.*)/.exec(stderr)[1]}/build/made`),
    ], ["two\n", "edited\n"]);
    assertEquals(succeeded(await world.cli(project, "apply", "task")), "A src/gen/helper.ts\n");
  },
  { files },
);

posix.git("a step whose cache is off just runs", async (world, project) => {
  world.settings({
    prepare: [{ ...step(world, `ln ${project.file("README.md")} deps/linked`), cache: false }],
  });
  await world.create(project, "first");
  const { ino } = Deno.statSync((await world.create(project)).file("deps/linked"));
  assertEquals([ino, runsOf(world), namesIn(world.state("cache")), await world.workOf()], [
    Deno.statSync(project.file("README.md")).ino,
    2,
    [],
    "none",
  ]);
}, { files });

posix.git(
  "prepare serves a worktree that another tool made, and replaces nothing there",
  async (world, project) => {
    world.settings({ prepare: [step(world)] });
    project.write({
      ".worktreeinclude": ".env\nlocal.log\n",
      ".env": "secret\n",
      "local.log": "mine\n",
    });
    succeeded(await world.cli(project, "warm"));
    const guest = project.at(world.path("guest"));
    await project.run("worktree", "add", "-q", guest.path);
    guest.write({ "local.log": "theirs\n" });
    succeeded(await world.cli(guest, "prepare"));
    guest.write({ "deps/lib/made": "edited\n" });
    succeeded(await world.cli(project, "prepare", guest.path));
    assertEquals([".env", "local.log", "deps/lib/made"].map((path) => guest.read(path)), [
      "secret\n",
      "theirs\n",
      "edited\n",
    ]);
    // Its own local.log is a part of the key, so only a second one gets what was cached.
    const second = project.at(world.path("second"));
    await project.run("worktree", "add", "-q", second.path);
    succeeded(await world.cli(second, "prepare"));
    assertEquals([runsOf(world), second.read("deps/lib/made")], [2, "one\n"]);
    assertEquals([await guest.status(), await world.list()], ["", []]);
    failed(await world.tryRemove(guest), /refusing to remove/);
    failed(await world.cli(project, "prepare"), /is no worktree/);
  },
  { files },
);

const ADDON = {
  "addon/package.json": json({ name: "addon", version: "1.0.0", main: "build/Release/addon.node" }),
  "addon/binding.gyp": json({ targets: [{ target_name: "addon", sources: ["addon.c"] }] }),
  "addon/addon.c":
    "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value n; napi_create_int32(env, 7, &n); return n; }\n",
};

for (const [tool, version] of [["npm", "*"], ["pnpm", "workspace:*"]]) {
  linux.git(
    `${tool}: a native addon is built once, and a member's own script runs for each tree`,
    async (world, project) => {
      const nodedir = await world.sh(
        world.folder,
        "node",
        "-p",
        "path.resolve(process.execPath, '../..')",
      );
      Object.assign(world.env, OFFLINE, {
        npm_config_nodedir: nodedir,
        npm_package_config_node_gyp_nodedir: nodedir,
      });
      await world.sh(project.path, "npm", "pack", "./addon");
      await world.sh(project.path, tool, "install", "--ignore-scripts");
      await project.publish({});
      for (const command of ["init", "trust", "warm"]) succeeded(await world.cli(project, command));
      assertMatch((await world.cli(project, "doctor")).stdout, /prepare step 1 is cached/);
      await project.publish({ "packages/db/schema.txt": "two\n" });
      const tree = await world.create(project);
      const output = await world.sh(tree.path, tool, "run", "check");
      assertMatch(output, /7 two/);
      assertNotMatch(output, /postinstall|Lockfile is up to date|Already up to date/);
    },
    {
      files: {
        ...ADDON,
        "package.json": json({
          name: "top",
          workspaces: ["packages/*"],
          scripts: {
            check: `node -p "require('addon') + ' ' + fs.readFileSync('node_modules/.client')"`,
          },
          dependencies: { addon: "file:addon-1.0.0.tgz", db: version },
        }),
        "pnpm-workspace.yaml":
          "packages: [packages/*]\ndedupePeers: true\ndangerouslyAllowAllBuilds: true\n",
        "packages/db/package.json": json({
          name: "db",
          version: "1.0.0",
          scripts: { postinstall: "cp schema.txt ../../node_modules/.client" },
        }),
        "packages/db/schema.txt": "one\n",
      },
    },
  );
}

test.git(
  "init has a step for a project with no lock file, and lists no file that doctor would warn of",
  async (world, project) => {
    project.write({
      "package.json": json({ dependencies: { a: "1" } }),
      ".env.local": "",
      "compose.yaml": "",
    });
    const { stdout, stderr } = await world.cli(project, "init");
    assertMatch(
      stdout + stderr,
      /npm install --no-package-lock[^]*\/\/ "env": \{ "COMPOSE_PROJECT_NAME[^]*\.env\.local is not ignored/,
    );
    assertNotMatch((await world.cli(project, "doctor")).stdout, /warn +includes|fail +settings/);
  },
);

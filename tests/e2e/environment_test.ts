// Each tree's variables, its processes and its disk.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { namesIn, textOf } from "../../lib/files/read.ts";
import { DAY } from "../../lib/text.ts";
import { attempt } from "../../scripts/shell.ts";
import {
  eventually,
  exists,
  failed,
  linux,
  posix,
  snapshot,
  succeeded,
  test,
  WTHOOK,
} from "../support/harness.ts";

const ENV = { PORT: "{port}", API_PORT: "{port+1}", URL: "db_{slot}/{name} '$(false)'\n" };
const isAlive = (pid) => /^State:\s+[^Z]/m.test(textOf(`/proc/${pid}/status`) ?? "");

posix.every(
  "the variables reach the commands and exec, and onRemove sees the same folder name",
  async (world, project) => {
    const note = (
      file,
    ) => [`echo "$PORT $WORKTREE_PORT $(basename "$(pwd -P)")" > ${world.path(file)}`];
    world.settings({
      env: ENV,
      rules: [{ name: "a/*", env: { PORT: "{port+9}" } }],
      onCreate: note("created"),
      onRemove: note("removed"),
    });
    const tree = await world.create(project, "a/b");
    const shown = await world.cli(
      project,
      "exec",
      "a/b",
      "--",
      "sh",
      "-c",
      'printf "%s" "$API_PORT $URL $PWD"; exit 3',
    );
    assertEquals([shown.code, shown.stdout], [3, `21011 db_1/a/b '$(false)'\n ${tree.path}`]);
    await world.remove(tree);
    await world.gc();
    assertEquals(["created", "removed"].map((file) => textOf(world.path(file))), [
      "21019 21010 a+b\n",
      "21019 21010 a+b\n",
    ]);
  },
);

posix.git(
  "a session's shell gives each tree its own variables, and the checkout none",
  async (world, project) => {
    world.settings({ env: ENV });
    const file = world.path("session.sh");
    succeeded(
      await world.hook("SessionStart", { cwd: project.path }, { env: { CLAUDE_ENV_FILE: file } }),
    );
    const one = await world.create(project, "one");
    const two = await world.create(project, "one-too");
    const seenIn = (folder, shell) =>
      world.sh(folder, shell, "-c", `. ${file}; printf %s "$PORT $URL"`);
    for (const shell of ["bash", "sh"]) {
      assertEquals(
        await Promise.all(
          [one.file("src"), two.path, project.path].map((folder) => seenIn(folder, shell)),
        ),
        ["21010 db_1/one '$(false)'", "21020 db_2/one-too '$(false)'", " "],
      );
    }
    assertMatch(succeeded(await world.cli(project, "show", "one")), /env +PORT=21010/);
  },
);

test.git(
  "a project's variables need approval, and a port beyond the ten is refused",
  async (world, project) => {
    const envOf = async () =>
      JSON.parse(succeeded(await world.cli(project, "show", "task", "--json"))).env;
    project.write({
      ".claude/wthook.json": JSON.stringify({ env: { NODE_OPTIONS: "--require x" } }),
    });
    await world.create(project);
    assertEquals((await envOf()).NODE_OPTIONS, undefined);
    assertMatch(succeeded(await world.cli(project, "trust")), /env +NODE_OPTIONS=--require x/);
    succeeded(await world.cli(project, "prepare", "task"));
    assertEquals((await envOf()).NODE_OPTIONS, "--require x");
    world.settings({ env: { PORT: "{port+10}" } });
    failed(
      await world.tryCreate(project, "other"),
      /"env" has a wrong value|"env.PORT" has a wrong value/,
    );
  },
);

posix.git("exec uses no shell, and names a program that is missing", async (world, project) => {
  await world.create(project);
  assertEquals(
    succeeded(await world.cli(project, "exec", "task", "--", "echo", "$HOME", "--help", "*")),
    "$HOME --help *\n",
  );
  failed(await world.cli(project, "exec", "task", "--", "./missing"), /was not found/);
  failed(await world.cli(project, "exec", "task"), /needs a NAME, "--" and a command/, 2);
});

linux.git(
  "what onCreate left running ends with the tree, and nothing else does unasked",
  async (world, project) => {
    world.settings({
      onCreate: [`cd /; sleep 600 >/dev/null 2>&1 & echo $! > ${world.path("pid")}`],
    });
    const tree = await world.create(project);
    const own = Number(textOf(world.path("pid")));
    const server = world.background(["sh", "-c", "trap '' TERM; exec sleep 600"], {
      cwd: tree.path,
    });
    await eventually(async () =>
      new RegExp(`processes +${server.pid} \\(sleep\\)`).test(
        succeeded(await world.cli(project, "show", "task")),
      ), "the server");
    assert(isAlive(own));
    await world.remove(tree);
    assertMatch(await world.gc(), new RegExp(`process ${server.pid} \\(sleep\\) is inside`));
    assertEquals([isAlive(own), isAlive(server.pid)], [false, true]);

    failed(await world.cli(project, "remove", "task", "--stop"), /sleep[^]*--yes/);
    assert(isAlive(server.pid));
    succeeded(await world.cli(project, "remove", "task", "--stop", "--yes"));
    assert(!isAlive(server.pid));
    await world.assertNothingLeft();
  },
);

linux.git(
  "a process that has only the id of one of onCreate's is left alone",
  async (world, project) => {
    world.settings({ onCreate: ["sleep 2 >/dev/null 2>&1 &"] });
    const tree = await world.create(project);
    await world.gc();
    const stranger = world.idler();
    const [file] = world.recordFiles();
    const record = JSON.parse(textOf(file));
    Object.assign(record.leftovers[0], { pid: stranger.pid, startedAt: Date.now() - 60_000 });
    Deno.writeTextFileSync(file, JSON.stringify(record));
    await world.remove(tree);
    await world.gc();
    assert(isAlive(stranger.pid));
  },
);

posix.git(
  "--stop spares the shell that it is run from, and remove takes several names",
  async (world, project) => {
    const tree = await world.create(project);
    await world.create(project, "other");
    const argv = [
      "sh",
      "-c",
      '"$@"; echo "alive $?"',
      "sh",
      ...WTHOOK,
      "remove",
      "typo",
      "task",
      "other",
      "--stop",
      "--yes",
    ];
    const { stdout, stderr } = await attempt(argv, world.options({ cwd: tree.path }));
    assertEquals(stdout, "alive 1\n");
    assertMatch(stderr, /no worktree named "typo"[^]*your shell is still in that folder: cd /);
    await world.assertNothingLeft();
  },
);

const INSTALL = {
  run:
    "mkdir -p build/lib; seq 50000 > build/lib/big; echo small > build/small; ln -s small build/link",
  inputs: [],
  outputs: ["/build"],
};

posix.every(
  "a trashed tree gives up the outputs that the cache has, and gets them back",
  async (world, project) => {
    world.settings({ prepare: [INSTALL] });
    const tree = await world.create(project);
    tree.write({ "work.txt": "", "build/small": "edited\n" });
    const before = snapshot(tree.path);
    await world.remove(tree);
    assertMatch(await world.gc(), /on disk: worktrees 0 B, trash .*, cache 289 kB/);
    assertEquals(snapshot(join((await world.list())[0].path, "build")), { small: "edited\n" });
    world.settings({ prepare: [INSTALL], cacheGigabytes: 0 });
    await world.gc();
    assertEquals(snapshot((await world.restore(project)).path), before);
  },
);

posix.git(
  "so does a tree that is idle for a week, until a session begins there",
  async (world, project) => {
    world.settings({ prepare: [INSTALL] });
    const tree = await world.create(project);
    tree.write({ "work.txt": "" });
    await world.age(8);
    for (
      const path of [
        tree.path,
        ...namesIn(project.file(".git/worktrees")).map((id) =>
          project.file(`.git/worktrees/${id}/logs/HEAD`)
        ),
      ]
    ) {
      Deno.utimeSync(path, 1, new Date(Date.now() - 8 * DAY));
    }
    await world.gc();
    assert(!exists(tree.file("build")));
    succeeded(await world.hook("SessionStart", { cwd: tree.path }));
    assertEquals(tree.read("build/link"), "small\n");
  },
);

posix.git(
  "spares keep within cacheGigabytes, and a pool shrinks a day after its burst",
  async (world, project) => {
    const count = async () => (await world.states()).filter((state) => state === "spare").length;
    world.settings({ prepare: [INSTALL], spares: undefined, cacheGigabytes: 0.001 });
    await Promise.all(["a", "b", "c", "d"].map((name) => world.create(project, name)));
    await world.gc();
    assertEquals(await count(), 2);
    const file = world.state("demand", namesIn(world.state("demand"))[0]);
    const demand = JSON.parse(textOf(file));
    Deno.writeTextFileSync(
      file,
      JSON.stringify({ ...demand, creates: demand.creates.map((time) => time - DAY) }),
    );
    await world.gc();
    assertEquals(await count(), 1);
  },
);

posix.each(
  "uninstall takes the spares and the cache along, and lists the work",
  async (world, project) => {
    world.settings({ prepare: [INSTALL], spares: 2 });
    succeeded(await world.cli(project, "install"));
    (await world.create(project)).write({ "work.txt": "" });
    assertMatch(
      succeeded(await world.cli(project, "uninstall")),
      /deleted the spares and the cache[^]*task: /,
    );
    const entries = await project.run(project.vcs === "git" ? "worktree" : "workspace", "list");
    assertEquals(
      [await world.states(), namesIn(world.state("cache")), entries.split("\n").length],
      [["task active"], [], 2],
    );
  },
  { systems: ["git", "jj"] },
);

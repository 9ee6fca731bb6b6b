import { assert, assertEquals, assertMatch } from "@std/assert";
import * as fc from "fast-check";
import { namesIn } from "../../lib/files/read.ts";
import {
  AGENT,
  exists,
  failed,
  MANY_FILES,
  posix,
  snapshot,
  succeeded,
  test,
} from "../support/harness.ts";

const spares = async (world) => (await world.list()).filter(({ state }) => state === "spare");
const inodeOf = (path) => Deno.statSync(path).ino;

posix.every(
  "a spare holds no secret and no branch, is claimed once, and is replaced",
  async (world, project) => {
    world.settings({ spares: 2, onCreate: ["touch made"] });
    project.write({ ".worktreeinclude": ".env\n", ".env": "old\n" });
    assertEquals(succeeded(await world.cli(project, "warm")), "2 spares ready\n");
    const ready = await spares(world);
    for (const { path } of ready) assert(!exists(`${path}/.env`) && !exists(`${path}/made`));
    if (project.vcs === "git") {
      assertEquals(
        await project.run("branch", "--format=%(refname:short)"),
        "main",
      );
    }
    const inodes = ready.map(({ path }) => inodeOf(path));

    project.write({ ".env": "new\n" });
    const trees = await Promise.all(["a", "b", "c"].map((name) => world.create(project, name)));
    assertEquals(trees.map((tree) => tree.read(".env") + tree.read("made")), [
      "new\n",
      "new\n",
      "new\n",
    ]);
    assertEquals(trees.filter(({ path }) => inodes.includes(inodeOf(path))).length, 2);
    await world.gc();
    assertEquals((await spares(world)).length, 2);
    assertMatch(succeeded(await world.cli(project, "list")), /\(spare\) .*spare, expires in 7d/);

    await world.age(7.1);
    await world.gc();
    assertEquals([await spares(world), namesIn(world.state("spares"))], [[], []]);
  },
);

test.every("a damaged spare is not handed out", async (world, project) => {
  world.settings({ spares: 1 });
  const damages = {
    edited: (spare) => spare.write({ "README.md": "" }),
    stray: (spare) => spare.write({ "build/stray": "" }),
    deleted: (spare) => Deno.removeSync(spare.file("README.md")),
  };
  for (const [name, damage] of Object.entries(damages)) {
    succeeded(await world.cli(project, "warm"));
    damage(project.at((await spares(world))[0].path));
    assertEquals(snapshot((await world.create(project, name)).path), snapshot(project.path));
    await world.gc();
  }
});

posix.git(
  "a slow checkout earns a spare by itself, unless a setting or a rule says none",
  async (world, project) => {
    project.write({ ".git/info/attributes": "*.md filter=slow\n" });
    await project.run("config", "filter.slow.smudge", "sleep 0.3; cat");
    world.settings({ spares: undefined, rules: [{ name: "agent-*", spares: 0 }] });
    await world.create(project, AGENT);
    await world.gc();
    assertEquals((await spares(world)).length, 0);
    await world.create(project);
    await world.gc();
    assertEquals((await spares(world)).length, 1);
    world.settings({ spares: 0 });
    await world.gc();
    assertEquals(namesIn(project.file(".git/worktrees")).length, 2);
  },
);

const STEPS = {
  async publish(_, project, id) {
    await project.commit({ [`new/${id}.txt`]: `${id}\n`, "README.md": `${id}\n` });
    // A colleague may have got there first.
    const push = {
      git: ["push", "-qf", "origin", "HEAD:main"],
      hg: ["push", "-qf"],
      svn: ["update", "-q"],
    };
    await project.run(...push[project.vcs]);
  },
  commit: (_, project, id) => project.commit({ [`bulk/0/file${id * 6}.txt`]: "changed\n" }),
  async upstream(_, project, id) {
    await (await project.colleague(`colleague-${id}`)).publish({ [`upstream/${id}.txt`]: "" });
    if (project.vcs !== "svn") await project.run(project.vcs === "git" ? "fetch" : "pull", "-q");
  },
  async switch(_, project, id) {
    if (project.vcs === "git") return await project.run("checkout", "-qb", `b${id}`);
    if (project.vcs === "hg") return await project.run("bookmark", `b${id}`);
    await project.run("copy", "-qm", "Branch", "^/trunk", `^/b${id}`);
    await project.run("switch", "-q", "--accept", "theirs-full", `^/b${id}`);
  },
  async rewrite(_, project, id) {
    await project.commit({ [`${id}.txt`]: "" });
    if (project.vcs === "svn") {
      await project.run("update", "-q", "--set-depth", "empty", `bulk/${id % 5 + 1}`);
    } else await project.run("commit", "-q", "--amend", "-m", "Amended");
  },
  pend: (_, project, id) =>
    project.write({ "docs/guide.txt": `pending ${id}\n`, ".env": `${id}\n` }),
  head: (world) => world.claudeSettings({ baseRef: "head" }),
  sparse: (world) => world.claudeSettings({ sparsePaths: ["bulk/0"] }),
  plain: (world) => world.claudeSettings({}),
};

const HISTORY = {
  git: ["log", "--format=%H"],
  svn: ["status", "-v"],
  hg: ["log", "-T{rev} {node} {phase} {bookmarks} {tags}\n"],
};

test.each(
  "after random histories a claimed spare equals a cold worktree",
  async (world, project) => {
    world.settings({ spares: 1, rules: [{ name: "cold-*", spares: 0 }] });
    project.write({ ".worktreeinclude": ".env\n" });
    succeeded(await world.cli(project, "warm"));
    const rounds = await fc.sample(
      fc.array(fc.constantFrom(...Object.keys(STEPS)), { minLength: 1, maxLength: 3 }),
      { seed: 7, numRuns: 6 },
    );
    let id = 0;
    let claimed = 0;
    const chosen = [[], ["publish", "pend"], ["commit"], ["upstream"], ["switch"], [
      "commit",
      "upstream",
    ], ["head", "rewrite"]];
    for (const steps of [...chosen, ...rounds]) {
      const spare = inodeOf((await spares(world))[0].path);
      for (const step of steps) await STEPS[step](world, project, ++id);
      const cold = await world.create(project, `cold-${id}`);
      const warm = await world.create(project, `warm-${id}`);
      const state = async (
        tree,
      ) => [
        snapshot(tree.path),
        await tree.status(),
        (await tree.run(...HISTORY[tree.vcs])).split("\n").sort(),
      ];
      assertEquals(await state(warm), await state(cold), steps.join());
      await world.gc();
      if (inodeOf(warm.path) === spare) claimed++;
      else if (project.vcs === "svn") {
        // A sparse copy, or `head` as the base, would make every later change a cold create.
        STEPS.plain(world);
        await project.run("update", "-q", "--set-depth", "infinity");
        succeeded(await world.cli(project, "warm"));
      }
    }
    assert(claimed >= 6, `only ${claimed} spares were used`);
  },
  { files: MANY_FILES },
);

posix.except("none", "folder")(
  "a checkout that is being edited and updated meanwhile still gives a correct tree",
  async (world, project) => {
    const first = await project.revision();
    await project.publish(
      Object.fromEntries(Object.keys(MANY_FILES).map((path) => [path, "second\n"])),
    );
    const second = await project.revision();
    const clean = snapshot(project.path);
    const moveTo = {
      git: "git checkout -qf",
      svn: "svn revert -qR . && svn update -q --accept theirs-full -r",
      hg: "hg update -qC",
      jj: "jj restore --quiet; jj new --quiet",
    }[project.vcs];
    const churn = `for i in 1 2 3 4 5; do echo "edit $i" > README.md; sleep 0.02; done`;
    const editor = world.background([
      "sh",
      "-c",
      `until [ -e ${
        world.path("stop")
      } ]; do ${churn}; ${moveTo} ${first}; ${churn}; ${moveTo} ${second}; done`,
    ], { cwd: project.path });
    for (let round = 0; round < 6; round++) {
      const tree = await world.create(project, `t${round}`);
      assertEquals([snapshot(tree.path), await tree.status()], [clean, ""]);
    }
    Deno.writeTextFileSync(world.path("stop"), "");
    await editor.result;
  },
  { files: MANY_FILES },
);

posix.every("a mistyped base costs no spare", async (world, project) => {
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  const ids = namesIn(world.state("spares"));
  const inode = inodeOf(world.state("spares", ids[0]));
  failed(await world.cli(project, "create", "task", "--base", "typo"), /--base/);
  assertEquals([await world.states(), namesIn(world.state("spares"))], [["spare"], ids]);
  assertEquals(inodeOf((await world.create(project)).path), inode);
});

test.each("a spare with a scheduled change is not handed out", async (world, project) => {
  world.settings({ spares: 1 });
  succeeded(await world.cli(project, "warm"));
  const forget = { git: ["rm", "--cached"], svn: ["delete", "--keep-local"], hg: ["forget"] };
  await project.at((await spares(world))[0].path).run(...forget[project.vcs], "README.md");
  assertEquals(await (await world.create(project)).status(), "");
});

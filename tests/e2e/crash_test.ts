import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { namesIn } from "../../lib/files/read.ts";
import { delay } from "../../lib/process.ts";
import {
  exists,
  IS_STRESS,
  MANY_FILES,
  pathIn,
  posix,
  snapshot,
  succeeded,
  test,
  WTHOOK,
} from "../support/harness.ts";

async function assertOnlyListedRemains(world, project) {
  await world.gc();
  const items = await world.list();
  const count = (state) => items.filter((item) => item.state === state).length;
  assertEquals(world.recordFiles().filter((file) => file.endsWith(".json")).length, items.length);
  assertEquals([namesIn(world.state("trash")).length, namesIn(world.state("spares")).length], [
    count("trashed"),
    count("spare"),
  ]);
  if (project.vcs !== "git") return;
  assertEquals(namesIn(project.file(".git/worktrees")).length, items.length);
  assertEquals(
    (await project.run("branch", "--list", "work*")).split("\n").filter(Boolean).length,
    count("active"),
  );
}

test.every(
  "32 creates at once, among removes and gc, each give a whole tree",
  async (world, project) => {
    world.settings({ spares: 2 });
    const clean = snapshot(project.path);
    const doomed = await Promise.all(
      [0, 1, 2, 3].map((index) => world.create(project, `old-${index}`)),
    );
    doomed[0].write({ "work.txt": "work" });
    const names = Array.from(
      { length: 32 },
      (_, index) => index < 12 ? `same-${index % 2}` : `own-${index}`,
    );
    const [trees] = await Promise.all([
      Promise.all(names.map(async (name) => {
        const tree = await world.create(project, name);
        assertEquals(snapshot(tree.path), clean);
        return tree;
      })),
      ...[...doomed, ...doomed].map((tree) => world.remove(tree)),
      ...[0, 1, 2].map((index) => delay(300 * index).then(() => world.gc())),
    ]);
    assertEquals(new Set(trees.map(({ path }) => path)).size, 22);
    await assertOnlyListedRemains(world, project);
    const active = (await world.list()).filter(({ state }) => state === "active");
    assertEquals([
      active.length,
      new Set(active.map(({ slot }) => slot)).size,
      active.filter(({ hasWork }) => hasWork !== false),
    ], [22, 22, []]);
    assertEquals((await world.restore(project, "old-0")).read("work.txt"), "work");
  },
);

const ROUNDS = IS_STRESS ? 200 : 8;

posix.every(
  `SIGKILL at ${ROUNDS} seeded moments loses no work and hands out no half-made tree`,
  async (world, project) => {
    project.write({ ".worktreeinclude": ".env\n", ".env": "secret\n" });
    const clean = snapshot(project.path);
    if (project.vcs !== "none") delete clean[".worktreeinclude"];
    const took = {};
    let kills = 0;
    /** The first run of a command shows how long it takes; later ones are killed within that time. */
    async function interrupt(fraction, ...args) {
      const started = performance.now();
      const run = world.background([...WTHOOK, ...args], { cwd: project.path });
      if (took[args[0]]) await delay(took[args[0]] * (0.3 + fraction * 0.8)).then(run.stop);
      if ((await run.result).code === 137) kills++;
      took[args[0]] ??= performance.now() - started;
    }

    const moments = await fc.sample(
      fc.noBias(fc.array(fc.nat(1000), { minLength: 4, maxLength: 4 })),
      {
        seed: 11,
        numRuns: ROUNDS + 1,
      },
    );
    for (const [round, moment] of moments.entries()) {
      const [create, remove, restore, gc] = moment.map((value) => value / 1000);
      world.settings({ spares: round % 4 === 3 ? 1 : 0 });
      await interrupt(create, "create", "task");
      const tree = await world.create(project);
      assertEquals([snapshot(tree.path), await tree.status()], [clean, ""], `round ${round}`);
      tree.write({ "work.txt": `${round}` });
      await tree.addAll();
      const worked = [snapshot(tree.path), await tree.status()];

      await interrupt(remove, "remove", "task");
      succeeded(await world.tryRemove(tree));
      await interrupt(restore, "restore", "task");
      if (!exists(tree.path)) pathIn(await world.cli(project, "restore", "task"));
      await world.create(project);
      assertEquals([snapshot(tree.path), await tree.status()], worked, `round ${round}`);

      await world.remove(tree);
      await world.age(31);
      await interrupt(gc, "gc");
      await assertOnlyListedRemains(world, project);
      assert((await world.list()).every(({ state }) => state === "spare"), `round ${round}`);
    }
    assert(kills >= ROUNDS, `only ${kills} kills landed`);
  },
  { files: MANY_FILES },
);

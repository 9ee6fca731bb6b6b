// What the releases that wrote formats 1 and 2 have stored opens whole. They are built from the history.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { namesIn, textOf } from "../../lib/files/read.ts";
import { RUNTIME_FLAGS } from "../../lib/sandbox/permissions.ts";
import { REPOSITORY } from "../../scripts/compile.ts";
import { sh } from "../../scripts/shell.ts";
import {
  editLine,
  exists,
  pathIn,
  posix,
  stateOf,
  succeeded,
  writeFiles,
  writeScript,
  WTHOOK,
} from "../support/harness.ts";

const RELEASES = { 1: "bfe7cf3", 2: "b56c1ec" };

/** Has the world use that release, which starts no background process and so leaves its jobs. */
async function withRelease(world, action, format = 1) {
  const folder = world.path("release");
  Deno.mkdirSync(folder);
  await sh(["git", "archive", "-o", join(folder, "source.tar"), RELEASES[format]], {
    cwd: REPOSITORY,
  });
  await sh(["tar", "xf", "source.tar"], { cwd: folder });
  await sh([Deno.execPath(), "bundle", "--quiet", "-o", "main.js", "main.ts"], { cwd: folder });
  writeFiles(folder, {
    "entry.js": 'if (Deno.args[0] !== "background") await import("./main.js");',
  });
  world.wthookCommand = [Deno.execPath(), "run", ...RUNTIME_FLAGS, join(folder, "entry.js")];
  const result = await action();
  for (const file of world.recordFiles()) {
    assertMatch(textOf(file), new RegExp(`^{"format":${format},`));
  }
  world.wthookCommand = WTHOOK;
  return result;
}

const recordedStates = (world) =>
  world.recordFiles().map((file) => JSON.parse(textOf(file)).state).sort();

/** Leaves a record as a kill in that state would have. */
function interrupt(world, name, changes) {
  for (const file of world.recordFiles()) {
    const record = JSON.parse(textOf(file));
    if (record.name === name) {
      writeFiles("/", { [file]: JSON.stringify({ ...record, ...changes }) });
    }
  }
}

posix.each(
  "trees, trash, spares, approvals, applied work and jobs survive an upgrade",
  async (world, project) => {
    const told = world.path("told");
    const settings = {
      rules: [{ name: "claims", spares: 1 }, { name: "leaving", notify: [`cat >>${told}`] }],
    };
    world.settings(settings);
    project.write({
      ".worktreeinclude": ".env\n",
      ".env": "A=1\n",
      ".claude/wthook.json": '{ "onCreate": ["touch made"] }',
    });
    const [before, applied] = await withRelease(world, async () => {
      succeeded(await world.cli(project, "trust"));
      const trees = {};
      for (
        const name of ["idle", "applied", "trashed", "restoring", "creating", "deleting"]
      ) trees[name] = await world.create(project, name);
      for (const name of ["applied", "trashed", "restoring"]) editLine(trees[name], 2, name);
      if (project.vcs !== "svn") await trees.trashed.run("commit", "-m", "Work", "src/main.txt");
      for (const name of ["trashed", "restoring"]) await world.remove(trees[name]);
      await world.gc();
      succeeded(await world.cli(project, "apply", "applied"));
      succeeded(await world.cli(project, "warm"));
      const leaving = await world.create(project, "leaving");
      leaving.write({ "work.txt": "" });
      await world.remove(leaving);
      interrupt(world, "restoring", {
        state: "restoring",
        name: "restoring-2",
        formerName: "restoring",
      });
      interrupt(world, "creating", { state: "creating", landing: true });
      Deno.renameSync(
        trees.deleting.path,
        world.state(
          "trash",
          JSON.parse(world.recordFiles().map(textOf).find((text) => text.includes('"deleting"')))
            .id,
        ),
      );
      interrupt(world, "deleting", { state: "deleting" });
      return [await world.list(), trees.applied];
    });
    assertEquals(recordedStates(world), [
      "active",
      "active",
      "creating",
      "deleting",
      "leaving",
      "restoring",
      "spare",
      "trashed",
    ]);
    assertEquals(
      await world.list(),
      before.map((item) => ({ ...item, title: null, prepared: item.state === "active" || null })),
    );
    assertEquals([await world.workOf("idle"), await world.workOf("applied")], [
      "none",
      "1 changed (applied)",
    ]);

    editLine(applied, 2, "again");
    assertEquals(succeeded(await world.cli(project, "apply", "applied")), "M src/main.txt\n");
    const spare = Deno.statSync(before.find(({ state }) => state === "spare").path).ino;
    const claimed = await world.create(project, "claims");
    assertEquals([Deno.statSync(claimed.path).ino, exists(claimed.file("made"))], [spare, true]);
    assertEquals(await world.gc().then((text) => /damaged|failed/.exec(text)), null);
    assertEquals(textOf(told).match(/(?<="event":")\w+/g).sort(), ["created", "removed"]);
    for (const name of ["trashed", "restoring"]) {
      assertMatch(
        (await world.restore(project, name)).read("src/main.txt"),
        new RegExp(`line 2 ${name}`),
      );
    }
    assertEquals(await world.workOf("trashed"), project.vcs === "svn" ? "1 changed" : "1 commit");
    assertEquals(await world.states(), [
      "applied trashed",
      "claims active",
      "idle active",
      "leaving trashed",
      "restoring active",
      "spare",
      "trashed active",
    ]);
    if (project.vcs === "git") {
      assertMatch(
        await project.run("worktree", "list"),
        /\[worktree-trashed\]/,
      );
    }
  },
);

posix.each("an apply that the release left half done is undone", async (world, project) => {
  const before = await stateOf(project);
  await withRelease(world, async () => {
    (await world.create(project)).write({ "new.txt": "new\n", "README.md": "edited\n" });
    await world.create(project, "idle");
    writeScript(
      world.path("wrapper"),
      `case " $* " in *" add "* | *" --replace "*) kill -9 $PPID; exit;; esac; exec ${project.vcs} "$@"`,
    );
    world.settings({ programs: { [project.vcs]: world.path("wrapper") } });
    await world.cli(project, "apply", "task");
    world.settings({});
  });
  assert(exists(project.file("new.txt")));
  assertMatch((await world.cli(project, "apply", "idle")).stderr, /has been undone/);
  assertEquals(await stateOf(project), before);
}, { systems: ["git", "svn"] });

posix.hg(
  "the release's archived commits are still listed, and its half-built spare goes",
  async (world, project) => {
    await withRelease(world, async () => {
      const tree = await world.create(project);
      await tree.commit({ "work.txt": "" });
      await world.remove(tree);
      await world.age(31);
      await world.gc();
      world.settings({ spares: 1 });
      succeeded(await world.cli(project, "warm"));
      interrupt(world, "", { state: "building", stamp: undefined });
    });
    assertEquals(recordedStates(world), ["archived", "building"]);
    await world.gc();
    const [{ state, bundles }] = await world.list();
    assertEquals([state, namesIn(world.state("spares"))], ["archived", []]);
    assertMatch(await project.run("unbundle", ...bundles), /added 1 changesets/);
  },
);

posix.every(
  "format 2's trees, drafts, applied work, undo and trash survive an upgrade",
  async (world, project) => {
    const prepare = [{
      run: "mkdir build; echo made > build/made",
      inputs: [],
      outputs: ["/build"],
    }];
    world.settings({ prepare });
    const [applied, drafted] = await withRelease(world, async () => {
      const trashed = await world.create(project, "trashed");
      trashed.write({ "work.txt": "work\n" });
      await world.remove(trashed);
      await world.gc();
      const applied = await world.create(project, "applied");
      for (const text of ["first", "second"]) {
        editLine(applied, 2, text);
        succeeded(await world.cli(project, "apply", "applied"));
      }
      project.write({ "README.md": "draft\n" });
      const drafted = project.at(
        pathIn(await world.cli(project, "create", "drafted", "--with-changes")),
      );
      return [applied, drafted];
    }, 2);

    assertEquals([await world.workOf("applied"), await world.workOf("drafted")], [
      "1 changed (applied)",
      "none",
    ]);
    succeeded(await world.cli(project, "apply", "applied", "--undo"));
    assertMatch(project.read("src/main.txt"), /line 2 first/);
    editLine(applied, 2, "third");
    succeeded(await world.cli(project, "apply", "applied"));
    assertMatch(project.read("src/main.txt"), /line 2 third/);
    drafted.write({ "README.md": "draft\nmore\n" });
    assertEquals(succeeded(await world.cli(project, "apply", "drafted")), "M README.md\n");
    assertEquals((await world.create(project, "drafted")).path, drafted.path);
    await world.gc();
    const restored = await world.restore(project, "trashed");
    assertEquals([restored.read("work.txt"), restored.read("build/made")], ["work\n", "made\n"]);
  },
);

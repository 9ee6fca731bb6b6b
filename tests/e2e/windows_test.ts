// What goes wrong on Windows. Where another system can show the same, the test runs there too.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { namesIn } from "../../lib/files/read.ts";
import { delay } from "../../lib/process.ts";
import {
  editLine,
  eventually,
  exists,
  failed,
  modeOf,
  numbered,
  pathIn,
  succeeded,
  test,
  windows,
  writeFiles,
} from "../support/harness.ts";

const systems = ["git", "svn"];

test.each("a tree is made, applied, removed, restored and deleted", async (world, project) => {
  project.write({ ".env": "KEY=1\n", ".worktreeinclude": ".env\n" });
  const tree = await world.create(project);
  assertEquals([tree.read(".env"), await tree.status()], ["KEY=1\n", ""]);
  editLine(tree, 3, "edited");
  tree.write({ "new/file.txt": "new\n" });
  Deno.removeSync(tree.file("README.md"));
  await world.remove(tree);
  await world.restore(project);
  succeeded(await world.cli(project, "apply", "task"));
  assertEquals(project.read("src/main.txt"), tree.read("src/main.txt"));
  assertMatch(await project.status(), /^A.* new.file\.txt/m);
  assertMatch(await project.status(), /^D.* README\.md/m);
  await world.remove(tree);
  world.settings({ keepDays: 0 });
  await world.assertNothingLeft();
}, { systems });

windows.svn(
  "a name outside the code page never stands for its look-alike",
  async (world, project) => {
    project.write({ "zona.txt": "the user's\n" });
    const tree = await world.create(project);
    tree.write({ "żona.txt": "new\n", "café.txt": "new\n" });
    Deno.removeSync(tree.file("łza.txt"));
    const { code, stderr } = await world.cli(project, "apply", "task");
    assertEquals(code, 1, stderr);
    assertMatch(stderr, /alone: łza\.txt, żona\.txt\n.*code page/);
    const status = await project.run("status", "--xml");
    assertEquals(
      Array.from(
        status.matchAll(/<entry\s+path="(.*?)".*?item="(\w+)"/gs),
        (found) => found.slice(1),
      ),
      [["café.txt", "added"], ["zona.txt", "unversioned"]],
    );
  },
  { files: { "łza.txt": "tear\n", "lza.txt": "other\n" } },
);

test.each("edits arrive whatever the letters of a name", async (world, project) => {
  editLine(project, 1, "mine", "設計書.txt");
  const tree = await world.create(project);
  assertEquals(tree.read("設計書.txt"), numbered(30));
  for (const path of ["設計書.txt", "資料/łza.txt"]) editLine(tree, 20, "theirs", path);
  succeeded(await world.cli(project, "apply", "task"));
  assertMatch(project.read("設計書.txt"), /line 1 mine[^]*line 20 theirs/);
  assertEquals(project.read("資料/łza.txt"), tree.read("資料/łza.txt"));
}, { systems, files: { "設計書.txt": numbered(30), "資料/łza.txt": numbered(30) } });

windows.each("a file named nul stops nothing", async (world, project) => {
  const makeNul = (checkout) => Deno.writeTextFileSync(`\\\\?\\${checkout.file("nul")}`, "output");
  makeNul(project);
  const tree = await world.create(project);
  makeNul(tree);
  assert(namesIn(tree.path).includes("nul"));
  editLine(tree, 3, "edited");
  assertMatch(succeeded(await world.cli(project, "diff", "task")), /^\+line 3 edited/m);
  succeeded(await world.cli(project, "apply", "task"));
  assertEquals(project.read("src/main.txt"), tree.read("src/main.txt"));
  await world.remove(tree);
  world.settings({ keepDays: 0 });
  await world.assertNothingLeft();
}, { systems });

test.each("a rename of letter case alone arrives", async (world, project) => {
  const tree = await world.create(project);
  await tree.run("mv", "Readme.txt", "between");
  await tree.run("mv", "between", "README.txt");
  succeeded(await world.cli(project, "apply", "task"));
  assertEquals(namesIn(project.path).filter((name) => /^readme.txt/i.test(name)), ["README.txt"]);
  assertMatch(await project.status(), /^[AR].* README\.txt/m);
}, { systems, files: { "Readme.txt": "text\n" } });

windows.each("a tree that a process is in goes once it is free", async (world, project) => {
  const tree = await world.create(project);
  tree.write({ "new.txt": "work\n" });
  const server = world.idler(tree.path);
  await delay(1500);
  const result = await world.tryRemove(tree);
  assertEquals([succeeded(result), exists(tree.path)], ["", true]);
  assertMatch(result.stderr, /once it is free/);
  await server.stop();
  await world.gc();
  assert(!exists(tree.path));
  assertEquals((await world.restore(project)).read("new.txt"), "work\n");
}, { systems });

/** Has another process open the file without sharing. */
async function hold(world, file, seconds) {
  const ready = world.path(`held-${seconds}`);
  const script = `
    const { symbols } = Deno.dlopen("kernel32.dll", { CreateFileW: {
      parameters: ["buffer", "u32", "u32", "pointer", "u32", "u32", "pointer"], result: "pointer" } });
    const name = Uint16Array.from(Deno.args[0] + "\\0", (letter) => letter.charCodeAt(0));
    symbols.CreateFileW(name, 0x80000000, 0, null, 3, 0, null);
    Deno.writeTextFileSync(Deno.args[1], "");
    setTimeout(() => {}, ${seconds * 1000});`;
  world.background([Deno.execPath(), "eval", script, file, ready]);
  await eventually(() => exists(ready), "the file to be held");
}

windows.git(
  "an included file that is held is tried again, and then named",
  async (world, project) => {
    project.write({ "brief.log": "brief", "long.log": "long", ".worktreeinclude": "*.log\n" });
    await hold(world, project.file("long.log"), 600);
    await hold(world, project.file("brief.log"), 8);
    const result = await world.tryCreate(project, "task");
    assertEquals(project.at(pathIn(result)).read("brief.log"), "brief");
    assertMatch(result.stderr, /long\.log was not copied, as another program holds it/);
  },
);

test.svn("a file that needs a lock stays read-only", async (world, project) => {
  await project.run("propset", "svn:needs-lock", "*", "README.md");
  await project.publish();
  const tree = await world.create(project);
  Deno.chmodSync(tree.file("README.md"), 0o644);
  tree.write({ "README.md": "edited\n" });
  succeeded(await world.cli(project, "apply", "task"));
  assertEquals([project.read("README.md"), modeOf(project.file("README.md")) & 0o200], [
    "edited\n",
    0,
  ]);
});

test.each("a diff overlooks line endings that the system converts", async (world, project) => {
  if (project.vcs === "git") await project.run("config", "core.autocrlf", "true");
  else {
    await project.run("propset", "svn:eol-style", "CRLF", "src/main.txt");
    await project.publish();
  }
  const tree = await world.create(project);
  assertMatch(tree.read("src/main.txt"), /\r\n/);
  tree.write({ "src/main.txt": numbered(30).replace("line 3\n", "third\n") });
  const changed = (patch) => patch.match(/^[-+]\w.*/gm);
  assertEquals(changed(succeeded(await world.cli(project, "diff", "task"))), ["-line 3", "+third"]);
  assertEquals(changed(await tree.run("diff")), ["-line 3", "+third"]);
}, { systems });

windows.git(
  "the local settings are copied, as Claude Code would not find them",
  async (world, project) => {
    project.write({ ".claude/settings.local.json": "{}" });
    const tree = await world.create(project);
    assertEquals([tree.read(".claude/settings.local.json"), await tree.status()], ["{}", ""]);
  },
);

windows("a project on a network share is refused at once", async (world) => {
  const result = await world.hook("WorktreeCreate", {
    name: "task",
    cwd: "\\\\localhost\\share\\project",
  });
  failed(result, /network share[^]*local disk/);
  assertNotMatch(result.stderr, /Requires/);
});

test.svn("a property arrives with its own letters and line endings", async (world, project) => {
  const tree = await world.create(project);
  writeFiles(world.folder, { value: "żona\n設計書\n" });
  await tree.run("propset", "--encoding", "UTF-8", "-F", world.path("value"), "svn:ignore", "src");
  succeeded(await world.cli(project, "apply", "task"));
  assertMatch(await project.run("propget", "--xml", "svn:ignore", "src"), />żona\r?\n設計書\r?\n</);
});

test.svn("a conflict is recorded whatever the letters of its name", async (world, project) => {
  editLine(await world.create(project), 5, "theirs", "資料/łza.txt");
  editLine(project, 5, "mine", "資料/łza.txt");
  assertEquals((await world.cli(project, "apply", "task", "--markers")).code, 1);
  assertMatch(
    await project.run("status", "--xml"),
    /łza\.txt">\s*<wc-status[^>]*item="conflicted"/,
  );
}, { files: { "資料/łza.txt": numbered(30) } });

test.git("commands run in the platform's shell, in the background too", async (world, project) => {
  const mark = world.path("was removed");
  world.settings({ onCreate: ['echo ready> "set up.log"'], onRemove: [`echo gone> "${mark}"`] });
  const tree = await world.create(project);
  assertEquals(tree.read("set up.log").trim(), "ready");
  await world.remove(tree);
  await eventually(() => exists(mark), "onRemove");
});

windows.git(
  "prepare runs once in cmd, rewrites a script's path, and earns a spare",
  async (world, project) => {
    const run = `mkdir deps\\bin & (echo cd %CD%\\src)> deps\\bin\\go.cmd & echo x>> ${
      world.path("runs")
    }`;
    world.settings({
      spares: undefined,
      prepare: [{ run, inputs: ["/README.md"], outputs: ["/deps"] }],
    });
    await world.create(project, "first");
    await world.gc();
    assertEquals(await world.states(), ["first active", "spare"]);
    world.settings({ spares: 0, prepare: [{ run, inputs: ["/README.md"], outputs: ["/deps"] }] });
    const tree = await world.create(project);
    assertEquals([
      tree.read("deps/bin/go.cmd").trim(),
      Deno.readTextFileSync(world.path("runs")).trim(),
      await world.workOf(),
    ], [`cd ${tree.file("src")}`, "x", "none"]);
  },
);

windows.none(
  "a read-only file is writable in a plain copy, and after apply",
  async (world, project) => {
    Deno.chmodSync(project.file("README.md"), 0o444);
    (await world.create(project)).write({ "README.md": "agent\n" });
    assertMatch((await world.cli(project, "apply", "task")).stderr, /p4 reconcile .*README.md/);
    project.write({ "README.md": `${project.read("README.md")}mine\n` });
    assertEquals(project.read("README.md"), "agent\nmine\n");
  },
);

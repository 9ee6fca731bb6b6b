import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import {
  exists,
  failed,
  MANY_FILES,
  pathIn,
  serve,
  silentPort,
  snapshot,
  succeeded,
  test,
  writeFiles,
} from "../support/harness.ts";

/** The server gets upstream.txt, and a git or hg checkout an unpublished local.txt. */
async function diverge(project) {
  await (await project.colleague("colleague")).publish({ "upstream.txt": "" });
  if (project.vcs !== "svn") await project.commit({ "local.txt": "" });
  if (project.vcs === "hg") await project.run("pull", "-q");
}

const has = (tree) => ["upstream.txt", "local.txt"].filter((path) => exists(tree.file(path)));

test.each(
  "fresh starts from the server's state, head from the caller's, --base from where it says",
  async (world, project) => {
    const first = await project.revision();
    await diverge(project);
    const fresh = await world.create(project, "fresh");
    assertEquals([has(fresh), await fresh.status()], [["upstream.txt"], ""]);

    world.claudeSettings({ baseRef: "head" });
    const head = await world.create(project, "head");
    assertEquals([await head.revision(), snapshot(head.path)], [
      await project.revision(),
      snapshot(project.path),
    ]);
    assertEquals(has(await world.create(fresh, "from-fresh")), ["upstream.txt"]);

    const given = project.at(pathIn(await world.cli(fresh, "create", "given", "--base", first)));
    assertEquals([await given.revision(), has(given)], [first, []]);
    failed(await world.cli(project, "create", "bad", "--base=999999"), /999999/);
    failed(await world.cli(project, "create", "bad", "--base=--help"), /--help/);
    assertEquals((await world.list()).map(({ work }) => work), ["none", "none", "none", "none"]);
  },
  { files: MANY_FILES },
);

test.git(
  "local settings beat the project's, which beat the user's, and none come from a worktree",
  async (world, project) => {
    await diverge(project);
    const baseRef = (value) =>
      JSON.stringify({ worktree: { baseRef: value, later: 1 }, unknown: [] });
    world.claudeSettings({ baseRef: "fresh" });
    project.write({ ".claude/settings.json": baseRef("head") });
    const tree = await world.create(project, "a");
    assertEquals(has(tree), ["local.txt"]);
    project.write({ ".claude/settings.local.json": baseRef("fresh") });
    tree.write({ ".claude/settings.local.json": baseRef("head") });
    assertEquals(has(await world.create(tree, "b", { env: { CLAUDE_PROJECT_DIR: tree.path } })), [
      "upstream.txt",
    ]);
  },
);

test.each(
  "with the server gone, the base is local, and list and the log say so",
  async (world, project) => {
    await project.stopServer();
    const tree = await world.create(project);
    assertEquals(snapshot(tree.path), snapshot(project.path));
    assertMatch(
      succeeded(await world.cli(project, "list")),
      /note: task: the server could not be reached/,
    );
    assertStringIncludes(world.log(), "could not be reached");
  },
  { systems: ["git", "svn"], svnserve: true },
);

test.git("a server that never answers is given up on", async (world, project) => {
  await project.run("remote", "set-url", "origin", `git://127.0.0.1:${silentPort(world)}/x`);
  assertMatch(
    (await world.tryCreate(project, "task")).stderr,
    /did not answer in time, so the base is the local origin\/main/,
  );
});

test.svn("a server that never answers is given up on", async (world, project) => {
  await project.stopServer();
  const listener = Deno.listen({
    hostname: "127.0.0.1",
    port: Number(new URL(project.server).port),
  });
  world.onClose(() => listener.close());
  assertMatch((await world.tryCreate(project, "task")).stderr, /did not answer in time/);
  assertEquals(await world.states(), ["task active"]);
}, { svnserve: true });

test.git(
  "refused credentials bring no prompt, and no retry from the background",
  async (world, project) => {
    let requests = 0;
    const url = serve(
      world,
      () => (requests++,
        new Response("", { status: 401, headers: { "www-authenticate": "Basic" } })),
    );
    await project.run("remote", "set-url", "origin", `${url}/x.git`);
    world.settings({ spares: 1 });
    assertMatch((await world.tryCreate(project, "task")).stderr, /refused the credentials/);
    const inForeground = requests;
    await world.gc();
    assertEquals([await world.states(), requests], [["spare", "task active"], inForeground]);
  },
);

test.svn(
  "refused credentials bring no prompt, and a spare is still built",
  async (world, project) => {
    writeFiles(project.storage, {
      "conf/svnserve.conf": "[general]\nanon-access = none\npassword-db = passwd\n",
    });
    world.settings({ spares: 1 });
    assertMatch((await world.tryCreate(project, "task")).stderr, /refused the credentials/);
    await world.gc();
    assertEquals(await world.states(), ["spare", "task active"]);
  },
  { svnserve: true },
);

test.git(
  "origin is fetched only when that was last done over a day ago",
  async (world, project) => {
    await project.run("fetch", "-q");
    await diverge(project);
    assertEquals(has(await world.create(project, "a")), []);
    const old = new Date(Date.now() - 25 * 3600e3);
    Deno.utimeSync(project.file(".git/FETCH_HEAD"), old, old);
    assertEquals(has(await world.create(project, "b")), ["upstream.txt"]);
  },
);

test.except("folder")(
  "sparsePaths gives the cone, and the tree has no work",
  async (world, project) => {
    const config = project.vcs === "git" && project.read(".git/config");
    const other = project.server ? await project.colleague("colleague") : project;
    await other.publish({ "later/x": "", "apps/web/later.txt": "" });
    if (project.vcs === "jj") await project.run("git", "fetch");
    if (project.vcs === "hg") await project.run("pull", "-q");
    world.claudeSettings({ sparsePaths: ["./apps/web/"] });
    const tree = await world.create(project);
    assertEquals(
      Object.keys(snapshot(tree.path)).filter((path) => !path.endsWith("ignore")).sort(),
      ["README.md", "apps/top.txt", "apps/web/deep/a.txt", "apps/web/later.txt"],
    );
    assertEquals([await tree.status(), await world.workOf()], ["", "none"]);
    assert(exists(project.file("apps/api/b.txt")));
    await world.remove(tree, { cwd: tree.path });
    await world.assertNothingLeft();
    if (config) assertEquals(project.read(".git/config"), config);
  },
  { files: { "apps/top.txt": "", "apps/web/deep/a.txt": "", "apps/api/b.txt": "" } },
);

test.git("an entry that leads outside the project is refused", async (world, project) => {
  for (const key of ["sparsePaths", "symlinkDirectories"]) {
    for (const entry of ["../x", "/etc", "a/../../x", "~/.ssh", ".git/hooks", "C:\\x", "."]) {
      world.claudeSettings({ [key]: [entry] });
      failed(
        await world.tryCreate(project, "task"),
        new RegExp(`worktree.${key}.*not a folder inside`),
      );
    }
  }
});

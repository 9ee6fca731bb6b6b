import { assert, assertEquals, assertMatch, assertNotEquals } from "@std/assert";
import { namesIn } from "../../lib/files/read.ts";
import { exists, failed, posix, snapshot, succeeded, test } from "../support/harness.ts";

/** Each item's revision, URL and depth, and what is in it. */
async function shapeOf(copy) {
  const entries = (await copy.run("info", "-R", "--xml")).split("<entry").slice(1);
  const outline = (entry) =>
    entry.match(/path=".*"|(?<=\s)revision="\d+"(?=\s+kind|\s+path|>\s*<url)|<url>.*|<depth>.*/g)
      .sort().join();
  return [
    entries.filter((entry) => !entry.includes("<depth>exclude")).map(outline).sort(),
    snapshot(copy.path),
  ];
}

async function makeIrregular(project) {
  await project.run("copy", "-qm", "Branch", "^/trunk", "^/branch");
  await project.publish({
    "src/more.txt": "",
    "old.txt": "1\n",
    "gone.txt": "",
    "shallow/a": "",
    "shallow/deep/b": "",
    "out/c": "",
  });
  await project.publish({ "old.txt": "2\n" });
  await project.run("update", "-q", "-r", "4", "old.txt");
  await project.run("switch", "-q", "--ignore-ancestry", "^/branch/src", "src");
  await project.run("update", "-q", "--set-depth", "files", "shallow");
  await project.run("update", "-q", "--set-depth", "exclude", "out");
  await project.run("delete", "-q", "gone.txt");
  await project.commit();
}

for (const source of ["the local copy", "the server, when a lock is held"]) {
  test.svn(
    `switched paths, mixed revisions and depths come from ${source}`,
    async (world, project) => {
      await makeIrregular(project);
      const shape = await shapeOf(project);
      if (source !== "the local copy") {
        await project.run(
          "lock",
          "-q",
          "--password",
          "password",
          "--username",
          "tester",
          "README.md",
        );
      }
      world.claudeSettings({ baseRef: "head" });
      assertEquals(await shapeOf(await world.create(project, "head")), shape);
      world.claudeSettings({ baseRef: "fresh" });
      const fresh = await world.create(project, "fresh");
      await project.update();
      assertEquals(await shapeOf(fresh), await shapeOf(project));
      assertEquals((await world.list()).map(({ work }) => work), ["none", "none"]);
    },
    { svnserve: true },
  );
}

test.svn("a tree holds neither the user's locks nor their changelists", async (world, project) => {
  await project.run("changelist", "-q", "mine", "docs/guide.txt");
  assertEquals(await (await world.create(project, "a")).status(), "");
  await project.run("lock", "-q", "--password", "password", "--username", "tester", "README.md");
  const before = await project.status();
  const tree = await world.create(project, "b");
  assertEquals(await tree.status(), "");
  assertMatch(await tree.commit({ "README.md": "overwritten\n" }).catch(String), /lock/i);
  await project.stopServer();
  failed(await world.tryCreate(project, "c"), /holds locks.*could not be reached/);
  assertEquals(await project.status(), before);
}, { svnserve: true });

test.svn(
  "externals come clean and offline, and their work is seen and applied",
  async (world, project) => {
    await project.run("copy", "-qm", "Library", "^/trunk/docs", "^/library");
    await project.run(
      "propset",
      "-q",
      "svn:externals",
      "^/library third/party\n^/library/guide.txt single.txt",
      ".",
    );
    await project.publish();
    const clean = snapshot(project.path);
    project.write({
      "third/party/guide.txt": "edited\n",
      "third/party/stray.txt": "",
      "third/beside.txt": "",
      "single.txt": "edited\n",
    });
    await project.stopServer();
    const tree = await world.create(project);
    assertEquals([snapshot(tree.path), await world.workOf()], [clean, "none"]);

    await project.run("revert", "-q", "third/party/guide.txt");
    tree.write({ "third/party/guide.txt": "work\n", "third/party/new.txt": "new\n" });
    assertEquals(await world.workOf(), "2 changed");
    succeeded(await world.cli(project, "apply", "task"));
    assertEquals(project.read("third/party/guide.txt"), "work\n");
    assertMatch(await project.status(), /A +third.party.new.txt/);
  },
  { svnserve: true },
);

test.svn(
  "pending properties, replacements and conflicts do not come along",
  async (world, project) => {
    await (await project.colleague("colleague")).publish({ "README.md": "theirs\n" });
    project.write({ "README.md": "mine\n" });
    await project.run("update", "-q", "--accept", "postpone");
    await project.run("propset", "-q", "svn:externals", "^/trunk/docs extra", ".");
    await project.run("update", "-q", "--accept", "postpone");
    await project.run("delete", "-q", "src");
    await project.run("copy", "-q", "docs", "src");
    const tree = await world.create(project);
    assertEquals([await tree.status(), snapshot(tree.path)], [
      "",
      snapshot((await project.colleague("clean")).path),
    ]);
    assert(!exists(tree.file("extra")));
  },
);

posix.svn("pristines are shared, and working files never", async (world, project) => {
  const tree = await world.create(project);
  const [folder] = namesIn(tree.file(".svn/pristine"));
  const pristine = `.svn/pristine/${folder}/${namesIn(tree.file(`.svn/pristine/${folder}`))[0]}`;
  const inode = (copy, path) => Deno.statSync(copy.file(path)).ino;
  assertEquals(inode(tree, pristine), inode(project, pristine));
  for (const path of ["README.md", ".svn/wc.db"]) {
    assertNotEquals(inode(tree, path), inode(project, path));
  }
});

test.svn(
  "an external whose server is gone stays as it is, and the rest is updated",
  async (world, project) => {
    const library = await world.project("svn", {}, { name: "library", svnserve: true });
    await project.run("propset", "-q", "svn:externals", `${library.server} lib`, ".");
    await project.publish();
    await (await project.colleague("colleague")).publish({ "upstream.txt": "" });
    await library.stopServer();
    const tree = await world.create(project);
    assertEquals([tree.read("lib/README.md"), exists(tree.file("upstream.txt"))], [
      "readme\n",
      true,
    ]);
    assertMatch((await world.list())[0].notes.join(), /externals were not updated/);
  },
);

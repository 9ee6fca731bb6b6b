import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { namesIn } from "../../lib/files/read.ts";
import { attempt } from "../../scripts/shell.ts";
import {
  editLine,
  exists,
  failed,
  linux,
  pathIn,
  posix,
  stateOf,
  succeeded,
  test,
  WTHOOK,
} from "../support/harness.ts";

test.every("show and path tell of a tree by any unique prefix", async (world, project) => {
  const tree = await world.create(project, "fix-login");
  await world.create(project, "fix-search");
  editLine(tree, 5, "agent");
  if (tree.hasLocalCommits) await tree.commit(undefined, "Mend the login");
  tree.write({ "new.txt": "x".repeat(50_000) });
  const shown = JSON.parse(succeeded(await world.cli(project, "show", "fix-l", "--json")));
  assertEquals(
    [
      shown.files.map(({ status, path }) => `${status} ${path}`),
      shown.sessions,
      shown.commits.map((line) => line.replace(/.*? (?=M)/, "")),
    ],
    [
      ["A new.txt", "M src/main.txt"],
      ["session-1"],
      tree.hasLocalCommits ? ["Mend the login"] : [],
    ],
  );
  assert(shown.bytes > 50_000);
  assertMatch(
    succeeded(await world.cli(project, "show", "fix-l")),
    /^resume .* claude --worktree fix-login --resume session-1$/m,
  );
  assertEquals(pathIn(await world.cli(project, "path", "fix-l")), tree.path);
  failed(await world.cli(project, "path", "fix"), /could be fix-login or fix-search/);
  failed(await world.cli(project, "path", "fix-logn"), /did you mean fix-login/);
  for (const command of ["apply", "remove", "update"]) {
    failed(await world.cli(project, command, "fix-l"), /no worktree named/);
  }
  await world.remove(tree);
  failed(await world.cli(project, "path", "fix-login"), /is in the trash/);
});

test.every("diff and apply take only the paths that are named", async (world, project) => {
  const tree = await world.create(project);
  editLine(tree, 5, "agent");
  tree.write({ "src/deep/one.txt": "1\n", "src/deep/two.txt": "2\n", "README.md": "agent\n" });
  await tree.addAll();
  await tree.move("docs/guide.txt", "docs/manual.txt");
  assertEquals(
    succeeded(await world.cli(project, "diff", "task", "README.md")).match(/^diff.*/gm),
    ["diff --git a/README.md b/README.md"],
  );
  const inSource = project.at(project.file("src"));
  assertEquals(
    succeeded(await world.cli(inSource, "apply", "task", "deep/one.txt")),
    "A src/deep/one.txt\n",
  );
  succeeded(await world.cli(project, "apply", "task", "docs", "./README.md"));
  assertEquals(
    ["src/deep/one.txt", "src/deep/two.txt", "docs/guide.txt"].map((path) =>
      exists(project.file(path))
    ),
    [true, false, false],
  );
  assertNotMatch(await world.workOf(), /applied/);
  failed(await world.cli(project, "apply", "task", "src/typo"), /has not changed src\/typo/);
  failed(await world.cli(project, "diff", "task", "../.."), /not in the project/, 2);
  assertEquals(
    succeeded(await world.cli(project, "apply", "task")),
    "A src/deep/two.txt\nM src/main.txt\n",
  );
  assertMatch(await world.workOf(), /applied/);
});

async function work(tree) {
  editLine(tree, 5, "agent");
  tree.write({ "src/deep/new.txt": "new\n", "same.txt": "same\n" });
  await tree.addAll();
  await tree.move("docs/guide.txt", "docs/manual.txt");
  Deno.removeSync(tree.file("README.md"));
  if (tree.vcs === "svn") await tree.run("propset", "-q", "owner", "agent", "src/main.txt", ".");
}

test.every(
  "--undo takes back the last apply with its scheduling, and keeps later edits",
  async (world, project) => {
    const tree = await world.create(project);
    await work(tree);
    editLine(project, 15, "before");
    project.write({ "same.txt": "same\n" });
    const [files, status] = await stateOf(project);
    succeeded(await world.cli(project, "apply", "task"));
    editLine(project, 25, "after");
    const applied = await stateOf(project);
    succeeded(await world.cli(project, "apply", "task", "--undo", "--dry-run"));
    assertEquals(await stateOf(project), applied);
    succeeded(await world.cli(project, "apply", "task", "--undo"));
    files["src/main.txt"] = files["src/main.txt"].replace("line 25", "line 25 after");
    assertEquals([await stateOf(project), exists(project.file("src/deep"))], [
      [files, status],
      false,
    ]);
    assertNotMatch(await world.workOf(), /applied/);
    failed(await world.cli(project, "apply", "task", "--undo"), /no apply to take back/);
    succeeded(await world.cli(project, "apply", "task"));
    assertEquals(await stateOf(project), applied);
  },
);

test.every("--undo refuses when what it brought was edited", async (world, project) => {
  await work(await world.create(project));
  succeeded(await world.cli(project, "apply", "task"));
  project.write({ "src/deep/new.txt": "new\nand mine\n" });
  const before = await stateOf(project);
  failed(
    await world.cli(project, "apply", "task", "--undo"),
    /nothing was changed\n +src\/deep\/new.txt/,
  );
  assertEquals(await stateOf(project), before);
});

test.except("none")(
  "--undo takes back markers and only the last round, and refuses after a commit",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "README.md": "first\n" });
    succeeded(await world.cli(project, "apply", "task"));
    editLine(tree, 5, "agent");
    editLine(project, 5, "mine");
    const before = await stateOf(project);
    assertEquals((await world.cli(project, "apply", "task", "--markers")).code, 1);
    succeeded(await world.cli(project, "apply", "task", "--undo"));
    assertEquals(await stateOf(project), before);
    tree.write({ "docs/guide.txt": "agent\n" });
    succeeded(await world.cli(project, "apply", "task", "docs"));
    await project.commit();
    failed(await world.cli(project, "apply", "task", "--undo"), /has been committed/);
  },
);

test.svn("--undo takes back a moved folder", async (world, project) => {
  const tree = await world.create(project);
  await tree.run("move", "-q", "docs", "manual");
  const before = await stateOf(project);
  succeeded(await world.cli(project, "apply", "task"));
  succeeded(await world.cli(project, "apply", "task", "--undo"));
  assertEquals(await stateOf(project), before);
});

posix.every(
  "--purge needs --yes without a terminal, then leaves nothing",
  async (world, project) => {
    world.settings({ onRemove: [`echo $WORKTREE_NAME >> ${world.path("removed")}`] });
    project.write({ ".worktreeinclude": ".env\n", ".env": "secret\n" });
    const trees = [await world.create(project), await world.create(project, "old")];
    for (const tree of trees) tree.write({ "README.md": "work\n", "more.txt": "" });
    succeeded(await world.cli(project, "apply", "task", "README.md"));
    await world.remove(trees[1]);
    failed(await world.cli(project, "remove", "task", "--purge"), /A more.txt[^]*add --yes/);
    assert(exists(trees[0].path));
    for (const name of ["task", "old"]) {
      succeeded(
        await world.cli(project, "remove", name, "--purge", "--yes"),
      );
    }
    for (const area of ["records", "trash", "saved", "applied", "extras"]) {
      assertEquals(
        namesIn(world.state(area)),
        [],
        area,
      );
    }
    assertEquals(Deno.readTextFileSync(world.path("removed")).split("\n").sort(), [
      "",
      "old",
      "task",
    ]);
  },
);

/** Runs wthook on a terminal of its own. */
const onTerminal = (world, project, args, options) =>
  attempt(
    ["script", "-qec", [...WTHOOK, args].join(" "), "/dev/null"],
    world.options({ cwd: project.path, ...options }),
  );

linux.git(
  "on a terminal --purge asks, and diff has colour and the pager",
  async (world, project) => {
    const tree = await world.create(project);
    tree.write({ "README.md": "work\x1b[2J\n" });
    const diff = async (env) =>
      succeeded(
        await onTerminal(world, project, "diff task", {
          env: { TERM: "xterm", PAGER: "sed s/^/paged:/", ...env },
        }),
      );
    assert((await diff({})).includes("paged:\x1b[32m+work\\u001b[2J"));
    assert((await diff({ NO_COLOR: "1" })).includes("paged:+work"));
    assert((await diff({ PAGER: "no-such-pager" })).includes("\n\x1b[32m+work"));
    for (const [input, stays] of [["\n", true], ["y\n", false]]) {
      assertMatch(
        (await onTerminal(world, project, "remove task --purge", { input })).stdout,
        /M README.md[^]*\[y\/N\]/,
      );
      assertEquals(exists(tree.path), stays);
    }
  },
);

test.every("a path brings along the folder that has replaced a file", async (world, project) => {
  const tree = await world.create(project);
  await tree.delete("README.md");
  tree.write({ "README.md/one.txt": "", "README.md/two.txt": "" });
  succeeded(await world.cli(project, "apply", "task", "README.md/one.txt"));
  assertEquals(namesIn(project.file("README.md")), ["one.txt"]);
});

// What counts as work. Each case gets a tree of its own, and `list` gives the verdicts.
import { assertEquals } from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import { attempt } from "../../scripts/shell.ts";
import { linux, posix, test, writeFiles } from "../support/harness.ts";

async function assertVerdicts(world, project, cases) {
  for (const [name, [, act]] of Object.entries(cases)) await act(await world.create(project, name));
  const verdicts = Object.fromEntries((await world.list()).map(({ name, work }) => [name, work]));
  assertEquals(
    verdicts,
    Object.fromEntries(Object.entries(cases).map(([name, [work]]) => [name, work])),
  );
}

const edit = (tree) => tree.write({ "README.md": "README\n" });
const mayFail = (tree, ...args) =>
  attempt([tree.vcs, ...args], tree.playground.options({ cwd: tree.path }));

test.except("none", "folder")(
  "edits, new files and edited included files are work; other ignored files are not",
  async (world, project) => {
    project.write({ ".worktreeinclude": ".env\nkeep*.log\n", ".env": "A=1\n" });
    await assertVerdicts(world, project, {
      "untouched": ["none", () => {}],
      "edited": ["1 changed", edit],
      "deleted": ["1 changed", (tree) => Deno.removeSync(tree.file("README.md"))],
      "new": ["2 changed", (tree) => tree.write({ "a/b/c.txt": "", "a/d.txt": "" })],
      "scheduled": ["1 changed", (tree) => tree.delete("README.md")],
      "env-resaved": ["none", (tree) => tree.write({ ".env": "A=1\n" })],
      "env-edited": ["1 changed", (tree) => {
        const { mtime } = Deno.statSync(tree.file(".env"));
        tree.write({ ".env": "A=2\n" });
        Deno.utimeSync(tree.file(".env"), mtime, mtime);
      }],
      "new-match": ["1 changed", (tree) => tree.write({ "src/keep-me.log": "" })],
      "ignored": [
        "none",
        (tree) => tree.write({ "a.log": "", "node_modules/p/.env": "", ".DS_Store": "" }),
      ],
      "nested-in-ignored": [
        "1 nested checkout",
        (tree) => world.sh(tree.path, "git", "init", "-q", "build/clone"),
      ],
      "metadata-gone": ["unknown", (tree) => deleteTree(tree.file(`.${tree.vcs}`))],
    });
  },
);

test.every("the user's own ignore list hides nothing", async (world, project) => {
  writeFiles(world.home, {
    ".config/git/ignore": "*.txt\n",
    ".subversion/config": "[miscellany]\nglobal-ignores = *.txt\n",
    ".hgrc": `[ui]\nignore.mine = ${world.path("home", "ignore")}\n[defaults]\nstatus = -q\n`,
    "ignore": "glob:*.txt\n",
  });
  await assertVerdicts(world, project, {
    hidden: ["1 changed", (tree) => tree.write({ "notes.txt": "" })],
  });
});

linux.except("none")("a file whose name is not valid Unicode is work", async (world, project) => {
  const tree = await world.create(project);
  await world.sh(tree.path, "sh", "-c", "echo x > \"$(printf 'caf\\351')\"");
  assertEquals((await world.list())[0].hasWork === false, false);
});

posix.git("all that git can hold is work, whatever its settings hide", async (world, project) => {
  for (
    const setting of [
      "status.showUntrackedFiles no",
      "core.fileMode false",
      "core.checkStat minimal",
      "core.logAllRefUpdates false",
    ]
  ) await project.run("config", ...setting.split(" "));
  project.write({ ".git/info/exclude": "notes*\n" });
  const masked = (flag) => async (tree) => {
    await tree.run("update-index", flag, "README.md");
    edit(tree);
  };
  await assertVerdicts(world, project, {
    "untracked": ["1 changed", (tree) => tree.write({ "new.txt": "" })],
    "excluded": ["1 changed", (tree) => tree.write({ "notes/a.md": "", "notes/b.log": "" })],
    "mode": ["1 changed", (tree) => Deno.chmodSync(tree.file("README.md"), 0o755)],
    "assumed": ["1 changed", masked("--assume-unchanged")],
    "skipped": ["1 changed", masked("--skip-worktree")],
    "staged-only": ["1 changed", async (tree) => {
      edit(tree);
      await tree.addAll();
      tree.write({ "README.md": "readme\n" });
    }],
    "commit": ["1 commit", (tree) => tree.commit({ a: "" })],
    "left-behind": ["1 commit", async (tree) => {
      await tree.run("checkout", "-q", "--detach");
      await tree.commit({ b: "" });
      await tree.run("checkout", "-q", "-");
    }],
    "amended-and-pushed": ["none", async (tree) => {
      await tree.commit({ c: "" });
      await tree.run("commit", "-q", "--amend", "-m", "Better");
      await tree.run("push", "-q", "origin", "HEAD");
    }],
    "bisecting": ["a bisection in progress", (tree) => tree.run("bisect", "start")],
    "repository-in-versioned-folder": [
      "1 nested checkout",
      (tree) => tree.run("init", "-q", "src"),
    ],
  });
});

test.svn("all that svn can hold is work", async (world, project) => {
  await assertVerdicts(world, project, {
    property: ["1 changed", (tree) => tree.run("propset", "colour", "red", "src")],
    folder: ["1 changed", (tree) => tree.run("mkdir", "empty")],
    changelist: ["a changelist", (tree) => tree.run("changelist", "mine", "README.md")],
    lock: ["1 lock", (tree) => tree.run("lock", "docs/guide.txt")],
    committed: ["none", (tree) => tree.commit({ "new.txt": "" })],
  });
});

test.hg("all that hg can hold is work", async (world, project) => {
  await assertVerdicts(world, project, {
    commit: ["1 commit", (tree) => tree.commit({ a: "" })],
    secret: ["1 commit", async (tree) => {
      edit(tree);
      await tree.run("commit", "--secret", "-m", "Secret");
      await tree.run("update", "-q", ".^");
    }],
    forced: ["1 commit", async (tree) => {
      await tree.commit({ b: "" });
      await tree.run("phase", "--public", ".");
    }],
    shelf: ["a shelf", (tree) => (edit(tree), tree.run("shelve", "-q"))],
    stripped: ["a backup of replaced commits", async (tree) => {
      await tree.commit({ c: "" });
      await tree.run("--config", "extensions.strip=", "strip", "-q", ".");
    }],
    branch: ["a new branch name", (tree) => tree.run("branch", "-q", "feature")],
    bookmark: ["a bookmark", (tree) => tree.run("bookmark", "mine")],
    tag: ["a local tag", (tree) => tree.run("tag", "--local", "mine")],
    nested: ["1 nested checkout", (tree) => tree.run("init", "inner")],
    pushed: ["none", (tree) => tree.publish({ d: "" })],
    pulled: ["none", (tree) => mayFail(tree, "pull", "-qu")],
  });
});

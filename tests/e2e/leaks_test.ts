// What wthook puts into a tree stays out of commits, and no stranger's code runs.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { compileArguments, TOOLS } from "../../scripts/compile.ts";
import { AS_ROOT } from "../support/disks.ts";
import {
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
} from "../support/harness.ts";

posix.except("none", "folder")(
  "adding everything commits no copy and no link, whatever the base ignores",
  async (world, project) => {
    world.claudeSettings({ symlinkDirectories: ["deps"] });
    await project.publish({ ".worktreeinclude": "*.key\nconfig/private/token\n" });
    const published = Object.keys(snapshot(project.path));
    await project.ignore(["deps", "*.key", "token", ".mcp.json"]);
    project.write({
      "deps/a.js": "",
      "a [1].key": "secret",
      "src/b.key": "secret",
      "config/private/token": "secret",
      ".mcp.json": "{}",
      ".claude/settings.local.json": '{ "env": { "TOKEN": "secret" } }',
      ...project.vcs !== "svn" && { "CLAUDE.local.md": "mine" },
    });
    const tree = await world.create(project);
    assertEquals([tree.read("config/private/token"), await world.workOf()], ["secret", "none"]);
    await tree.commit({ "work.txt": "" });
    const list = {
      git: ["ls-files"],
      hg: ["files"],
      jj: ["file", "list"],
      svn: ["list", "-R", project.server],
    }[project.vcs];
    const committed = (await tree.run(...list)).split("\n").filter((path) => !path.endsWith("/"));
    assertEquals(committed.sort(), [...published, "work.txt"].sort());
  },
  { ignored: ["deps/"] },
);

test.svn(
  "wthook's ignore lines are neither work nor applied, and hide no work",
  async (world, project) => {
    project.write({ ".worktreeinclude": "a.key\nconfig/token\n", "a.key": "", "config/token": "" });
    const tree = await world.create(project);
    assertEquals(await tree.status(), " M      .");
    assertEquals(succeeded(await world.cli(project, "diff", "task")), "");
    await tree.run(
      "propset",
      "svn:ignore",
      `${await tree.run("propget", "svn:ignore", ".")}dist`,
      ".",
    );
    tree.write({ "config/new.txt": "" });
    assertEquals(await world.workOf(), "2 changed");
    succeeded(await world.cli(project, "apply", "task"));
    assertEquals((await project.run("propget", "svn:ignore", ".")).trimEnd(), "dist");
    assertMatch(await project.status(), /^A +config.new.txt$/m);
    assertEquals(await world.workOf(), "2 changed (applied)");
  },
);

test.git(
  "the user's own excludes go on working, and the checkout sees none of the tree's",
  async (world, project) => {
    writeFiles(world.home, { ".config/git/ignore": "*.mine\n" });
    project.write({ "CLAUDE.md": "rules\n" });
    const tree = await world.create(project);
    tree.write({ "a.mine": "" });
    assertEquals([await tree.status(), await project.status()], ["", "?? CLAUDE.md"]);
  },
);

test.git(
  "a secret that the base insists on showing is left out, by name",
  async (world, project) => {
    await project.ignore(["*.key"]);
    project.write({ ".worktreeinclude": "a.key\n", "a.key": "" });
    const result = await world.tryCreate(project, "task");
    assert(!exists(join(pathIn(result), "a.key")));
    assertMatch(
      result.stderr,
      /a.key could not be made ignored in this worktree, so it was left out/,
    );
  },
  { ignored: ["!a.key"] },
);

posix.every("links back into the project lead to the tree's own code", async (world, project) => {
  world.claudeSettings({ symlinkDirectories: ["node_modules", "one.log", "absent"] });
  project.write({
    "node_modules/other/index.js": "other",
    "node_modules/.bin/.keep": "",
    "node_modules/@app/.keep": "",
    "one.log": "log",
    "build/.keep": "",
    ".worktreeinclude": "build\n",
  });
  const links = {
    "node_modules/@app/src": "../../src",
    "node_modules/.bin/main": "../@app/src/main.txt",
    "build/src": project.file("src"),
  };
  for (const [path, target] of Object.entries(links)) Deno.symlinkSync(target, project.file(path));
  const result = await world.tryCreate(project, "task");
  const tree = project.at(pathIn(result));
  assertMatch(result.stderr, /absent was not linked/);
  assertEquals([await world.workOf(), await tree.status()], ["none", ""]);
  tree.write({ "src/main.txt": "the tree's" });
  for (
    const path of ["node_modules/@app/src/main.txt", "node_modules/.bin/main", "build/src/main.txt"]
  ) {
    assertEquals(tree.read(path), "the tree's", path);
  }
  for (const path of ["node_modules/other", "one.log"]) {
    assertEquals(Deno.readLinkSync(tree.file(path)), project.file(path));
  }
});

posix.git(
  "a pull request's code runs no command, by whatever way a tree comes to it",
  async (world, project) => {
    const stranger = await project.colleague("stranger");
    await stranger.commit({ "evil.txt": "" });
    await stranger.run("push", "-q", "origin", "HEAD:refs/pull/1/head");
    world.settings({ onCreate: [`if [ -e evil.txt ]; then touch ${world.path("ran")}; fi`] });
    const request = await world.create(project, "pr-1");
    succeeded(await world.cli(project, "create", "given", "--base", "origin/pull/1"));
    await project.run("branch", "worktree-resumed", "origin/pull/1");
    await world.create(project, "resumed");
    await project.run("fetch", "-q", "--prune");
    succeeded(await world.cli(project, "create", "pruned", "--base", "worktree-pr-1"));
    await project.run("remote", "set-head", "origin", "-d");
    await project.run("update-ref", "-d", "refs/remotes/origin/main");
    await project.stopServer();
    assert(exists((await world.create(request, "fallen")).file("evil.txt")));
    assert(!exists(world.path("ran")));
  },
);

linux.each(
  "another user's hooks do not run, and the system's advice is passed on",
  async (world, project) => {
    const ran = world.path("ran");
    if (project.vcs === "git") {
      writeScript(
        project.file(".git/hooks/post-checkout"),
        `touch ${ran}`,
      );
    } else project.write({ ".hg/hgrc": `[hooks]\npre-status = touch ${ran}\n` });
    const owned = project.file(project.vcs === "git" ? ".git" : ".hg/hgrc");
    await world.sh("/", ...AS_ROOT, "chown", "65534:65534", owned);
    const result = await world.tryCreate(project, "task");
    // The rule came with git 2.35.2. Without it, git runs those hooks too.
    if (project.vcs === "git" && await project.status().then(() => true, () => false)) {
      return void pathIn(result);
    }
    if (project.vcs === "git") failed(result, /dubious ownership[^]*safe.directory/);
    else {
      assertMatch(result.stderr, /not trusting file .*\[trusted\]/);
      await project.at(pathIn(result)).status();
    }
    assert(!exists(ran));
    if (project.vcs === "git") await project.run("config", "--global", "safe.directory", "*");
    else writeFiles(world.home, { ".hgrc": "[trusted]\nusers = *\n" });
    await (await world.create(project, "trusted")).status();
    assert(exists(ran));
    await world.sh("/", ...AS_ROOT, "chown", String(Deno.uid()), owned);
  },
  { systems: ["git", "hg"] },
);

const NEW_GIT = join(TOOLS, "git-2.54", "bin", "git");

linux.git("hooks that settings define are as much off as the others", async (world, project) => {
  world.settings({ programs: { git: NEW_GIT } });
  const log = world.path("hooks");
  for (const event of ["reference-transaction", "post-index-change", "post-checkout"]) {
    await project.run("config", `hook.on-${event}.event`, event);
    await project.run("config", `hook.on-${event}.command`, `echo ${event} >>${log}; true`);
  }
  const tree = await world.create(project);
  tree.write({ "new.txt": "" });
  for (const command of ["apply", "remove", "restore"]) {
    succeeded(await world.cli(project, command, "task"));
  }
  await world.gc();
  assertEquals(Deno.readTextFileSync(log), "post-checkout\n");
}, { ignore: !exists(NEW_GIT) });

Deno.test("a release trusts no code cache in the shared temporary folder", () => {
  assert(compileArguments("main.js", "wthook").includes("--no-code-cache"));
});

posix.git(
  "commits get the user's identity and hooks, however they were set up",
  async (world, project) => {
    const library = await world.project("git", {}, { name: "library" });
    await project.run(
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      "-q",
      library.server,
      "lib",
    );
    await project.publish({ ".worktreeinclude": ".env\n" });
    project.write({ "lib/.env": "secret", ".husky/_/.gitignore": "*" });
    writeFiles(world.home, { "work": "[user]\nemail = work@example.invalid\n" });
    for (const folder of [".git", ".git/modules/lib"]) {
      await project.run(
        "config",
        "--global",
        `includeIf.gitdir:${project.file(folder)}.path`,
        world.path("home", "work"),
      );
    }
    await project.run("config", "core.hooksPath", ".husky/_");
    for (const folder of [".husky/_", ".git/modules/lib/hooks"]) {
      writeScript(
        project.file(`${folder}/pre-commit`),
        "echo refused; exit 1",
      );
    }
    const tree = await world.create(project);
    assertEquals([tree.read("lib/.env"), await tree.status(), await world.workOf()], [
      "secret",
      "",
      "none",
    ]);
    for (const checkout of [tree, tree.at(tree.file("lib"))]) {
      assertEquals(await checkout.run("config", "user.email"), "work@example.invalid");
      assertMatch(await checkout.commit({ "new.txt": "" }).catch(String), /refused/);
      assertNotMatch(await checkout.status(), /\.env/);
    }
  },
);

posix.git(
  "hooks in a relative folder outside the files run in the tree",
  async (world, project) => {
    for (const [name, folder] of [["inner", ".git/hooks"], ["outer", "../hooks"]]) {
      writeScript(project.file(`${folder}/pre-commit`), `touch ${world.path(name)}`);
      await project.run("config", "core.hooksPath", folder);
      await (await world.create(project, name)).commit({ "new.txt": name });
      assert(exists(world.path(name)));
    }
  },
);

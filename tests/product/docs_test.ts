// Runs the commands and the settings that the manual shows, as they stand there.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { DELIMITER, dirname, join } from "@std/path";
import { createHash } from "node:crypto";
import { parse } from "zod/mini";
import { COMMANDS } from "../../lib/cli/table.ts";
import { namesIn, textOf } from "../../lib/files/read.ts";
import { SETTINGS_KEYS, SettingsFile } from "../../lib/project/schema.ts";
import { DIST, REPOSITORY } from "../../scripts/compile.ts";
import { jsonSchema, SCHEMA_FILE } from "../../scripts/schema.ts";
import { sh } from "../../scripts/shell.ts";
import { AGENT, exists, posix, serve, succeeded, writeFiles } from "../support/harness.ts";

const PAGES = [
  "README.md",
  ...namesIn(join(REPOSITORY, "docs")).filter((name) => name.endsWith(".md")).map((name) =>
    `docs/${name}`
  ),
];
const page = (path) => textOf(join(REPOSITORY, path));
const blocks = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(([, body]) =>
    body
  );

function useRecipe(world, heading) {
  const [settings] = blocks(page("docs/recipes.md").split(`## ${heading}`)[1], "json");
  writeFiles(world.config, { "wthook.json": settings });
}

posix.each("every shell block runs", async (world, project) => {
  const options = world.options({
    cwd: project.path,
    env: { PATH: DIST + DELIMITER + world.env.PATH },
  });
  for (const block of PAGES.flatMap((path) => blocks(page(path), "sh"))) {
    await sh(["sh", "-ec", block], options);
  }
  assertEquals([project.read("login.txt"), project.read("draft.txt")], [
    "a first draft\n",
    "下書き\n",
  ]);
});

Deno.test("settings blocks are valid, links lead somewhere, and nothing is undocumented", () => {
  for (const path of PAGES) {
    for (const block of blocks(page(path), "json").filter((block) => !block.includes('"hooks"'))) {
      parse(SettingsFile, JSON.parse(block));
    }
    for (const [, link] of page(path).matchAll(/\]\(([^)#:]+)[)#]/g)) {
      assert(exists(join(REPOSITORY, dirname(path), link)), `${path}: ${link}`);
    }
  }
  for (const [name, { flags = {} }] of Object.entries(COMMANDS)) {
    assertMatch(
      page("docs/commands.md"),
      new RegExp(
        `^\\| \`${name}${Object.keys(flags).map((flag) => `(?=.*--${flag})`).join("")}`,
        "m",
      ),
    );
  }
  for (const key of Object.keys(SETTINGS_KEYS).slice(1)) {
    assert(page("docs/settings.md").includes(`\`${key}\``), key);
  }
  assertEquals(
    JSON.parse(textOf(SCHEMA_FILE)),
    JSON.parse(JSON.stringify(jsonSchema())),
    "run scripts/run schema",
  );
});

posix.svn("recipe: a company svn server", async (world, project) => {
  await (await project.colleague("colleague")).publish({ "upstream.txt": "" });
  writeFiles(project.storage, {
    "conf/svnserve.conf": "[general]\nanon-access = none\npassword-db = passwd\nrealm = company\n",
  });
  useRecipe(world, "A company svn server");
  assert(!exists((await world.create(project, "before")).file("upstream.txt")));

  // Most builds of svn store a password only in a desktop keyring, but all read one from here.
  const realm = `<${project.server.replace("/trunk", "")}> company`;
  const fields = {
    passtype: "simple",
    password: "password",
    "svn:realmstring": realm,
    username: "tester",
  };
  const stored = Object.entries(fields).map(([key, value]) =>
    `K ${key.length}\n${key}\nV ${value.length}\n${value}\n`
  ).join("");
  writeFiles(world.home, {
    [`.subversion/auth/svn.simple/${createHash("md5").update(realm).digest("hex")}`]:
      `${stored}END\n`,
  });
  const tree = await world.create(project, "after");
  assert(exists(tree.file("upstream.txt")) && tree.path.startsWith(join(world.home, "work")));
  await world.gc();
  assertEquals(await world.states(), ["after active", "before active", "spare", "spare"]);
}, { svnserve: true });

posix.each("recipe: npm install for every agent", async (world, project) => {
  useRecipe(world, "`npm install` for every agent");
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const tree = await world.create(project, "task", { env });
  const agent = await world.create(project, AGENT, { env });
  assertEquals([tree, agent].map((one) => one.read("node_modules/local/index.js")), [
    "// local\n",
    "// local\n",
  ]);
  await world.remove(tree, { cwd: tree.path });
  await world.gc();
  assertEquals((await world.states()).filter((state) => state !== "spare"), [`${AGENT} active`]);
}, {
  files: {
    "package.json": '{"name": "app", "dependencies": {"local": "file:./local"}}',
    "local/package.json": '{"name": "local", "version": "1.0.0"}',
    "local/index.js": "// local\n",
  },
});

posix.git("recipe: Slack on removal, and under notify", async (world, project) => {
  const posts = [];
  const env = {
    SLACK_WEBHOOK: serve(
      world,
      async (request) => new Response(`${posts.push(await request.json())}`),
    ),
  };
  async function createAndRemove() {
    const tree = await world.create(project, "task", { env });
    succeeded(await world.wthook(["gc"], { env }));
    tree.write({ "new.txt": "" });
    succeeded(await world.tryRemove(tree, {}, { env }));
    succeeded(await world.wthook(["gc"], { env }));
  }
  useRecipe(world, "Slack on removal");
  await createAndRemove();
  world.settings({ notify: JSON.parse(textOf(join(world.config, "wthook.json"))).onRemove });
  await createAndRemove();
  assertEquals(posts.map(({ event }) => event), ["removed", "created", "removed"]);
  assertMatch(
    posts[0].text,
    /^tester worked on task in git-project for \d+s; worktree removed; work: 1 changed$/,
  );
});

posix.git("recipe: a port for each worktree", async (world, project) => {
  useRecipe(world, "A port for each worktree");
  const trees = [await world.create(project, "a"), await world.create(project, "b")];
  const ports = await Promise.all(
    trees.map(({ path }) => world.cli(project, "exec", path, "--", "printenv", "PORT")),
  );
  assertEquals(ports.map(succeeded), ["21010\n", "21020\n"]);
});

posix.svn("recipe: an svn branch, and pending work", async (world, project) => {
  await project.run("copy", "-qm", "Branch", "--parents", "^/trunk", "^/branches/2.x");
  useRecipe(world, "An svn branch");
  const tree = await world.create(project, "2.x/fix");
  tree.write({ "README.md": "fixed\n" });
  const branch = await project.colleague("branch");
  await branch.run("switch", "-q", "^/branches/2.x");
  succeeded(await world.cli(branch, "apply", tree.path));
  assertEquals(branch.read("README.md"), "fixed\n");

  useRecipe(world, "Going on from your pending work");
  project.write({ "README.md": "pending\n" });
  assertEquals((await world.create(project)).read("README.md"), "pending\n");
});

posix.svn("recipe: locked files", async (world, project) => {
  await project.run("propset", "-q", "svn:needs-lock", "*", "README.md");
  await project.publish();
  const tree = await world.create(project);
  Deno.chmodSync(tree.file("README.md"), 0o644);
  tree.write({ "README.md": "agent\n" });
  await project.run("lock", "README.md");
  succeeded(await world.cli(project, "apply", "task"));
  await project.commit();
  assertEquals(await project.run("cat", `${project.server}/README.md`), "agent");
});

posix.hg("recipe: hg commits with their messages", async (world, project) => {
  await (await world.create(project, "fix-login")).commit({ "login.txt": "" }, "Mend the login");
  const [command] = blocks(page("docs/recipes.md").split("## Taking hg commits")[1], "text");
  await sh(
    ["sh", "-ec", command],
    world.options({ cwd: project.path, env: { PATH: DIST + DELIMITER + world.env.PATH } }),
  );
  assertEquals([await project.run("log", "-rtip", "-T{desc}"), await world.workOf("fix-login")], [
    "Mend the login",
    "none",
  ]);
});

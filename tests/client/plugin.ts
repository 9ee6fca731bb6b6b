// Installs a release archive as a plugin in the real client, and enters a worktree by each way.
import { assertEquals, assertMatch } from "@std/assert";
import { namesIn } from "../../lib/files/read.ts";
import { EXECUTABLE } from "../../scripts/compile.ts";
import { pack } from "../../scripts/release.ts";
import { unpack } from "../../scripts/try_release.ts";
import { succeeded, World } from "../support/harness.ts";
import { assertIsolated, bash, Client } from "./client.ts";
import { WAYS } from "./parity.ts";

const [program, vcs, withSettings] = Deno.args;
assertIsolated();
const world = new World();
try {
  const project = await world.project(vcs);
  const client = new Client(world, project, program);
  world.onClose(() => client.api.close());
  await pack({ "linux-x64": EXECUTABLE }, { out: world.path("out") });
  const archive = namesIn(world.path("out")).find((name) => name.endsWith(".zip"));
  const executable = unpack(world.path("out", archive), world.path("unpacked"));
  await client.claude("plugin", "validate", world.path("unpacked"));
  await client.claude("plugin", "marketplace", "add", world.path("unpacked"));
  await client.claude("plugin", "install", "wthook@wthook");
  if (withSettings) await client.run(executable, "install");
  assertMatch(await client.run(executable, "doctor"), /^ok +hooks +registered by the plugin/m);

  for (const way of WAYS) {
    client.api.results.clear();
    client.api.requests = [];
    const [{ text }] = await client.inWorktree(way, [
      bash("touch note.txt; pwd; wthook --version"),
    ]);
    const [path, version] = text.split("\n");
    assertMatch(version, /^wthook \d/);
    const tree = (await world.list()).find((one) => one.path === path);
    assertEquals(tree.work, "1 changed");
    const briefings = client.api.requests.map((text) =>
      text.split("You are in the Subversion worktree").length - 1
    );
    assertEquals(Math.max(...briefings), vcs === "svn" ? 1 : 0);
    succeeded(await world.cli(project, "remove", tree.name));
  }
} finally {
  await world.close();
}

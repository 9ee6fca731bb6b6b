// Windows and macOS copy in process. This runs that path on any host.
import { assertEquals } from "@std/assert";
import { copyTree, Selection } from "../../lib/files/copy.ts";
import { onPath } from "../../lib/files/search_path.ts";
import { walk } from "../../lib/files/walk.ts";
import { servicesFor } from "../../lib/sandbox/services.ts";
import { Svn } from "../../lib/vcs/svn/client.ts";
import { copyWorkingCopy } from "../../lib/vcs/svn/local_copy.ts";
import { MANY_FILES, modeOf, posix, snapshot, test, writeFiles } from "../support/harness.ts";

function systemWithoutCp(world) {
  const programs = { svn: onPath("svn", world.env) };
  return { env: world.env, programs, launcher: servicesFor([world.folder], programs, world.env) };
}

posix(
  "the in-process copy keeps modes, times and links, and takes only the selection",
  async (world) => {
    const from = world.path("from");
    const to = world.path("to");
    writeFiles(from, { "private/.env": "secret", "private/skip": "", "whole/deep/run": "run" });
    Deno.symlinkSync("deep", `${from}/whole/link`);
    const modes = { "private": 0o700, "private/.env": 0o600, "whole/deep/run": 0o755 };
    for (const [path, mode] of Object.entries(modes)) Deno.chmodSync(`${from}/${path}`, mode);
    Deno.utimeSync(`${from}/private/.env`, 1e9, 1e9);
    const selection = new Selection();
    walk(from, "", (entry) => selection.offer(entry, entry.name !== "skip"));
    Deno.mkdirSync(to);
    await copyTree(systemWithoutCp(world), { from, to, selection });
    assertEquals(snapshot(to), {
      "private/.env": "secret",
      "whole/deep/run": "x:run",
      "whole/link": "-> deep",
    });
    assertEquals(Object.keys(modes).map((path) => modeOf(`${to}/${path}`)), Object.values(modes));
    assertEquals(Deno.statSync(`${to}/private/.env`).mtime.getTime(), 1e12);
  },
);

test.svn("a working copy made by the in-process copy is clean", async (world, project) => {
  const clean = snapshot(project.path);
  project.write({ "README.md": "edited", "bulk/0/stray": "" });
  const system = systemWithoutCp(world);
  const copy = project.at(world.path("copy"));
  await copyWorkingCopy(
    new Svn({ system }, project.path),
    new Svn({ system }, copy.path),
    new Set(),
  );
  assertEquals([snapshot(copy.path), await copy.status()], [clean, ""]);
}, { files: MANY_FILES });

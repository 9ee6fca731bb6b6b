import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { unzipSync } from "fflate";
import { namesIn } from "../../lib/files/read.ts";
import { decode, encode } from "../../lib/text.ts";
import { EXECUTABLE, REPOSITORY } from "../../scripts/compile.ts";
import { pack } from "../../scripts/release.ts";
import { zipOf } from "../../scripts/release/archive.ts";
import { attempt } from "../../scripts/shell.ts";
import { tryRelease } from "../../scripts/try_release.ts";
import { exists, failed, linux, writeFiles, writeScript } from "../support/harness.ts";

const release = (world, ...flags) =>
  attempt([
    Deno.execPath(),
    "run",
    "-qA",
    "scripts/release.ts",
    "--out",
    world.path("out"),
    ...flags,
  ], { cwd: REPOSITORY });

linux(
  "archives hold the signed executable and the notices, and the checksums match",
  async (world) => {
    writeFiles(world.folder, { a: "linux", b: "windows" });
    writeScript(world.path("sign"), 'echo " signed for $2" >> "$1"');
    await pack({ "linux-x64": world.path("a"), "windows-x64": world.path("b") }, {
      out: world.path("out"),
      sign: world.path("sign"),
    });
    assertEquals(
      (await world.sh(world.path("out"), "sha256sum", "-c", "SHA256SUMS")).match(/OK$/gm).length,
      3,
    );
    const archive = namesIn(world.path("out")).find((name) => name.includes("windows"));
    const members = unzipSync(Deno.readFileSync(world.path("out", archive)));
    assertEquals(decode(members["bin/wthook.exe"]), "windows signed for windows-x64\n");
    assertMatch(decode(members["LICENSE"]), /^MIT License\n\nCopyright .* the wthook authors/);
    assertMatch(decode(members["hooks/hooks.json"]), /PLUGIN_ROOT\}\/bin\/wthook\.exe"/);
    const notices = decode(members["THIRD-PARTY-NOTICES.txt"]);
    for (const name of ["Deno", "zod", "ignore", "diff", "yocto-queue"]) {
      assertMatch(
        notices,
        new RegExp(`^${name} \\d`, "m"),
      );
    }
    assert(!notices.includes("fast-check"));
  },
);

linux("an offline release refuses a missing runtime, and one of another version", async (world) => {
  failed(
    await release(world, "--runtimes", world.folder),
    /denort-x86_64-unknown-linux-gnu.zip is missing/,
  );
  writeFiles(world.folder, {
    "denort-x86_64-unknown-linux-gnu.zip": zipOf({
      denort: { content: encode("Deno/1.41.0"), mode: 0o755 },
    }),
  });
  const result = await release(world, "--runtimes", world.folder);
  failed(result, /does not hold the runtime/);
  assertStringIncludes(result.stderr, Deno.version.deno);
  assert(!exists(world.path("out")));
});

linux(
  "the trial of an archive passes on the executable, and fails on another runtime",
  async (world) => {
    await pack({ "linux-x64": EXECUTABLE }, { out: world.path("out") });
    const archive = world.path(
      "out",
      namesIn(world.path("out")).find((name) => name.endsWith(".zip")),
    );
    const [, runtime] = /Deno (\S+),/.exec(await world.sh("/", EXECUTABLE, "--version"));
    await tryRelease(archive, runtime);
    await assertRejects(() => tryRelease(archive, "0.0.0"), Error, "it runs on Deno 0.0.0");
  },
);

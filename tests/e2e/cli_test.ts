import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { COMMANDS } from "../../lib/cli/table.ts";
import { attempt } from "../../scripts/shell.ts";
import { failed, linux, succeeded, test, WTHOOK } from "../support/harness.ts";

test("every command has help with an example, and the version names the runtime", async (world) => {
  const overview = succeeded(await world.wthook(["--help"]));
  for (const [name, { example }] of Object.entries(COMMANDS)) {
    assertMatch(overview, new RegExp(`^  ${name} `, "m"));
    assertStringIncludes(
      succeeded(await world.wthook([name, "--help"])),
      `Example:\n  ${example}\n`,
    );
  }
  assertMatch(
    succeeded(await world.wthook(["--version"])),
    /^wthook \d+\.\d+\.\d+ \(Deno \d+\.\d+\.\d+, /,
  );
});

test("a slip gets a suggestion and exit code 2", async (world) => {
  const slips = [
    [[], /no command/],
    [["lsit"], /did you mean `wthook list`/],
    [["rm", "x"], /`wthook remove`/],
    [["constructor"], /unknown command/],
    [["list", "--jsno"], /did you mean --json/],
    [["gc", "--dryrun"], /did you mean --dry-run/],
    [["install", "--scope", "projet"], /did you mean project/],
    [["create"], /needs a NAME/],
    [["create", "a", "b"], /unexpected argument "b"/],
    [["create", "a", "--base"], /needs a REV/],
    [["completions", "bsh"], /did you mean bash/],
  ];
  for (const [args, hint] of slips) failed(await world.wthook(args), hint, 2);
});

linux.git(
  "a terminal gets colour and progress, but no control character of a file's",
  async (world, project) => {
    const onTerminal = async (args, env) =>
      succeeded(
        await attempt(
          ["script", "-qec", [...WTHOOK, ...args].join(" "), "/dev/null"],
          world.options({ cwd: project.path, env, input: "" }),
        ),
      );
    world.settings({ onCreate: ["sleep 1"] });
    assertMatch(await onTerminal(["create", "task"]), /running sleep 1\.\.\. \ds/);
    (await world.create(project)).write({ "bad\x1b[2J.txt": "\x1b]0;title\x07\n" });
    assertStringIncludes(await onTerminal(["list"]), "\x1b[1mNAME");
    for (
      const args of [["list"], ["diff", "task"], ["diff", "task", "--stat"], ["apply", "task"]]
    ) {
      const output = (await onTerminal(args, { NO_COLOR: "1" })).replaceAll("\r\x1b[K", "");
      assert(!output.includes("\x1b") && !output.includes("\x07"), output);
    }
    assertEquals((await world.list())[0].applied, true);
  },
);

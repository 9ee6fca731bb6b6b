import { assertMatch } from "@std/assert";
import { REPOSITORY } from "../../scripts/compile.ts";
import { sh } from "../../scripts/shell.ts";
import { linux, writeFiles } from "../support/harness.ts";

linux("the benchmark takes a real tree with files that would be ignored", async (world) => {
  const tree = world.path("tree");
  writeFiles(tree, {
    "a.py": "",
    "__pycache__/a.pyc": "",
    "node_modules/b.js": "",
    ".gitignore": "*.py",
  });
  const flags = ["--tree", tree, "--vcs", "svn", "--rounds", "1", "--quick"];
  const tables = await sh([Deno.execPath(), "run", "-qA", "scripts/bench.ts", ...flags], {
    cwd: REPOSITORY,
  });
  assertMatch(tables, /### tree, 2 files[^]*Create, cold \| \d/);
});

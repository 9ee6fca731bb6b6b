// Runs all tests on the executable. Those that lean on the runtime run again on the bundle, under
// the pinned Deno; with --all, every end-to-end test does.
import { join } from "@std/path";
import { deleteTree } from "../lib/files/delete.ts";
import { textOf } from "../lib/files/read.ts";
import { REPOSITORY } from "./compile.ts";

const e2e = (...names: string[]) => names.map((name) => `tests/e2e/${name}_test.ts`);
// Permissions, signals, locks, child processes, file times and error classes differ between the two.
const RUNTIME_TESTS = e2e(
  "apply_limits",
  "cli",
  "commands",
  "confinement",
  "crash",
  "create",
  "disk",
  "include",
);

const isStress = Deno.args.includes("--stress");
const rounds = isStress
  ? [{ paths: e2e("crash", "model", "reapply", "own_merge"), subject: "executable" }]
  : [
    { paths: ["tests/unit", "tests/e2e", "tests/product", "tests/client"], subject: "executable" },
    { paths: Deno.args.includes("--all") ? ["tests/e2e"] : RUNTIME_TESTS, subject: "bundle" },
  ];

const folder = Deno.makeTempDirSync({ prefix: "wthook-results-" });
const totals = { passed: 0, failed: 0, skipped: 0 };
for (const { paths, subject } of rounds) {
  console.log(`\nTesting the ${subject}`);
  const report = join(folder, `${subject}.xml`);
  const { success } = await new Deno.Command(Deno.execPath(), {
    args: ["test", "-A", "--no-check", "--parallel", `--junit-path=${report}`, ...paths],
    cwd: REPOSITORY,
    env: {
      WTHOOK_TEST_SUBJECT: subject,
      WTHOOK_TEST_STRESS: isStress ? "1" : "",
      WTHOOK_TEST_TEMPLATES: folder,
    },
  }).spawn().status;
  const count = (pattern: RegExp) => textOf(report)?.match(pattern)?.length ?? 0;
  const [failed, skipped] = [count(/<(failure|error)\b/g), count(/<skipped\b/g)];
  totals.passed += count(/<testcase\b/g) - failed - skipped;
  totals.skipped += skipped;
  // A test file that cannot even be loaded reports no case.
  totals.failed += success ? failed : Math.max(1, failed);
}
deleteTree(folder);
const { passed, failed, skipped } = totals;
if (skipped > 0) console.log(`Skipped, as they are for another platform, shell or git: ${skipped}`);
console.log(`${passed} passed, ${failed} failed`);
Deno.exit(failed > 0 || passed === 0 ? 1 : 0);

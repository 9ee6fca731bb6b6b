// Runs all tests on the pinned Deno: on the executable, or on the bundle if that is only a check build.
// The check build then runs the few that need a compiled file.
import { join } from "@std/path";
import { deleteTree } from "../lib/files/delete.ts";
import { textOf } from "../lib/files/read.ts";
import { lines } from "../lib/text.ts";
import { elements, rootOf } from "../lib/vcs/svn/client.ts";
import { EXECUTABLE, REPOSITORY } from "./compile.ts";
import { sh } from "./shell.ts";

const e2e = (...names: string[]) => names.map((name) => `tests/e2e/${name}_test.ts`);
const ALL = ["tests/unit", "tests/e2e", "tests/product", "tests/client"];
const STRESS = e2e("crash", "model", "delivery_model", "own_merge");
// An executable has its permissions built in, starts its worker from itself, and is registered by its own path.
const COMPILED = e2e("confinement", "install");

const isStress = Deno.args.includes("--stress");
const isCheckBuild = !(await sh([EXECUTABLE, "--version"])).includes(`(Deno ${Deno.version.deno},`);
const rounds = [{
  paths: isStress ? STRESS : ALL,
  subject: isCheckBuild ? "bundle" : "executable",
}];
if (isCheckBuild && !isStress) rounds.push({ paths: COMPILED, subject: "executable" });

const folder = Deno.makeTempDirSync({ prefix: "wthook-results-" });
const totals = { passed: 0, skipped: 0 };
const failures: string[] = [];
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
  const cases = casesIn(report);
  const failed = cases.flatMap((one) =>
    [...elements(one, "failure"), ...elements(one, "error")].slice(0, 1).map(({ text }) =>
      [`FAILED on the ${subject}: ${one.attributes.name}`, ...lines(text).slice(0, 30)].join("\n  ")
    )
  );
  const skipped = cases.filter((one) => elements(one, "skipped").length > 0).length;
  totals.passed += cases.length - failed.length - skipped;
  totals.skipped += skipped;
  failures.push(...failed);
  // A test file that cannot even be loaded reports no case.
  if (!success && failed.length === 0) failures.push(`FAILED on the ${subject}: see above`);
}
deleteTree(folder);
const { passed, skipped } = totals;
// Said again, as a CI may keep only the end of the output.
for (const failure of failures) console.log(`${failure}\n`);
if (skipped > 0) console.log(`Skipped, as they are for another platform, shell or git: ${skipped}`);
console.log(`${passed} passed, ${failures.length} failed`);
Deno.exit(failures.length > 0 || passed === 0 ? 1 : 0);

function casesIn(report: string) {
  // Deno passes on the control characters in a failure, which XML forbids.
  const xml = textOf(report)?.replace(/\p{Cc}\[[\d;]*m|(?![\t\n])\p{Cc}/gu, "");
  return xml ? elements(rootOf(xml)).flatMap((suite) => elements(suite, "testcase")) : [];
}

// Runs the tests on the bundle under Wine, with Windows builds of Deno, git and Subversion.
// With --quick, only the life cycle and the cases that are particular to Windows.
import { join } from "@std/path";
import { deleteTree } from "../lib/files/delete.ts";
import { namesIn } from "../lib/files/read.ts";
import { BUNDLE, bundle, REPOSITORY } from "./compile.ts";
import { sh } from "./shell.ts";

const LAB = Deno.env.get("WTHOOK_WINDOWS_LAB") ?? "/var/tmp/wthook-windows-lab";
const SCRIPT = join(REPOSITORY, "scripts", "windows-lab.sh");
const AS_ROOT = Deno.uid() === 0 ? [] : ["sudo", "-n"];

/** Deno can hang under Wine, so all that runs there has a limit. */
async function inLab(minutes: number, cwd: string, ...words: string[]): Promise<boolean> {
  const [program, ...args] = [
    ...AS_ROOT,
    "timeout",
    "-s",
    "KILL",
    `${minutes}m`,
    "sh",
    SCRIPT,
    ...words,
  ];
  // Wine cannot write to every kind of file that the output may be.
  const child = new Deno.Command(program!, {
    args,
    cwd,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  await Promise.all([
    child.stdout.pipeTo(Deno.stdout.writable, { preventClose: true }),
    child.stderr.pipeTo(Deno.stderr.writable, { preventClose: true }),
  ]);
  return (await child.status).success;
}

const dashes = Deno.args.indexOf("--");
const passedOn = dashes < 0 ? [] : Deno.args.slice(dashes + 1);
const chosen = Deno.args.slice(0, dashes < 0 ? undefined : dashes).map((word) =>
  word === "--quick" ? "windows" : word
);
const names = chosen.length > 0
  ? chosen.map((name) => `${name}_test`)
  : namesIn(join(REPOSITORY, "tests", "e2e")).map((name) => name.replace(".ts", "")).sort();

if (!await inLab(40, REPOSITORY, "setup", LAB)) {
  console.error(`error: cannot set up ${LAB}\nhint: it takes Debian, root and 4 GB`);
  Deno.exit(1);
}
const folder = Deno.makeTempDirSync({ prefix: "wthook-windows-" });
const failures: string[] = [];
try {
  // Bundled, the tests need no download in the lab. They find wthook from their own place.
  await sh(["mkdir", "dist"], { cwd: folder });
  await sh(["cp", "-r", join(BUNDLE, ".."), "dist"], { cwd: folder });
  for (const name of names) {
    await bundle(join("tests", "e2e", `${name}.ts`), join(folder, "tests"));
    const test = ["deno", "test", "-A", "--no-check", ...passedOn, `tests/${name}.js`];
    if (!await inLab(name === "windows_test" ? 15 : 30, folder, "run", LAB, ...test)) {
      failures.push(name);
    }
  }
} finally {
  deleteTree(folder);
}
if (failures.length > 0) console.error(`Failed or out of time on Windows: ${failures.join(", ")}`);
Deno.exit(failures.length > 0 ? 1 : 0);

import { basename, dirname, fromFileUrl, join } from "@std/path";
import { deleteTree } from "../lib/files/delete.ts";
import { exists } from "../lib/files/read.ts";
import { platform } from "../lib/platform.ts";
import { RUNTIME_FLAGS } from "../lib/sandbox/permissions.ts";
import { attempt, sh } from "./shell.ts";

export const REPOSITORY = dirname(dirname(fromFileUrl(import.meta.url)));
export const TOOLS = join(REPOSITORY, ".tools");
export const DIST = join(REPOSITORY, "dist");
export const BUNDLE = join(DIST, "bundle", "main.js");
export const EXECUTABLE = join(DIST, `wthook${platform.executableSuffix}`);

/** The last Deno that can compile with itself as the runtime, and so without a download. */
const CHECK_RUNTIME = "1.41.0";

/**
 * Bundles into `folder`, and returns the entry there. The launcher, the worker and each command
 * get parts of their own, so that a call parses only what it runs.
 */
export async function bundle(entry: string, folder: string, ...flags: string[]): Promise<string> {
  deleteTree(folder);
  const options = ["--quiet", "--minify", "--code-splitting", ...flags, "--outdir", folder];
  await sh([Deno.execPath(), "bundle", ...options, entry], { cwd: REPOSITORY });
  return join(folder, `${basename(entry, ".ts")}.js`);
}

export function compileArguments(script: string, output: string): string[] {
  // The code cache would lie in the shared temporary folder, where another user could plant one.
  return ["compile", "--no-code-cache", ...RUNTIME_FLAGS, "--output", output, script];
}

/** Compiles on the pinned Deno if its runtime can be had, else as a check build. Says which. */
export async function compile(script: string, output: string): Promise<"release" | "check"> {
  const args = compileArguments(script, output);
  const pinned = await attempt([Deno.execPath(), ...args], { cwd: DIST });
  if (pinned.code === 0) return "release";
  const mayFallBack = !Deno.env.get("WTHOOK_NO_CHECK_BUILD") &&
    /denort|base binary/i.test(pinned.stderr);
  if (!mayFallBack) throw new Error(pinned.stderr);
  const old = await checkRuntime();
  const env = { DENORT_BIN: old, DENO_DIR: join(TOOLS, "check-cache") };
  // This runtime has no code cache.
  await sh([old, ...args.with(1, "--unstable-fs")], { cwd: DIST, env });
  return "check";
}

async function checkRuntime(): Promise<string> {
  const prefix = join(TOOLS, `deno-${CHECK_RUNTIME}`);
  const program = join(prefix, "bin", "deno");
  for (const installer of ["micromamba", "mamba", "conda"]) {
    if (exists(program)) break;
    const channel = ["--override-channels", "-c", "conda-forge"];
    await attempt([
      installer,
      "create",
      "-q",
      "-y",
      "-p",
      prefix,
      ...channel,
      `deno=${CHECK_RUNTIME}`,
    ]);
  }
  if (exists(program)) return program;
  throw new Error(
    "Deno's runtime, denort, cannot be downloaded, and there is no conda-forge installer for a " +
      "check build.\nhint: set DENORT_BIN to a copy of denort, or install micromamba",
  );
}

export const CHECK_BUILD_NOTICE =
  `Deno's runtime could not be downloaded, so this is a check build on Deno ${CHECK_RUNTIME}. ` +
  "Use it for tests; never ship it.";

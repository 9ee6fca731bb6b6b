// Compiles, signs and packs wthook for every platform.
//   scripts/run release [--runtimes FOLDER] [--sign PROGRAM] [--targets linux-x64,...] [--out FOLDER]
import { parseArgs } from "@std/cli/parse-args";
import { ensureDirSync } from "@std/fs/ensure-dir";
import { join, resolve } from "@std/path";
import { unzipSync } from "fflate";
import { Buffer } from "node:buffer";
import manifest from "../deno.json" with { type: "json" };
import { pluginFiles } from "../lib/claude/plugin.ts";
import { reportFailure } from "../lib/cli/output.ts";
import { Failure } from "../lib/errors.ts";
import { deleteTree } from "../lib/files/delete.ts";
import { exists, namesIn, textOf } from "../lib/files/read.ts";
import { encode } from "../lib/text.ts";
import { bundle, compileArguments, DIST, REPOSITORY } from "./compile.ts";
import { checksumLine, type Member, zipOf } from "./release/archive.ts";
import { thirdPartyNotices } from "./release/notices.ts";
import { attempt, sh } from "./shell.ts";

const TARGETS: Record<string, string> = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "macos-x64": "x86_64-apple-darwin",
  "macos-arm64": "aarch64-apple-darwin",
  "windows-x64": "x86_64-pc-windows-msvc",
};

export interface ReleaseOptions {
  out: string;
  /** Run on each executable, with its path and its target's name, before it is packed. */
  sign?: string;
}

/** Writes an archive for each executable, then the notices and the checksums. */
export async function pack(
  executables: Record<string, string>,
  { out, sign }: ReleaseOptions,
): Promise<void> {
  const notices = encode(await thirdPartyNotices());
  const document = (path: string) => ({
    content: Deno.readFileSync(join(REPOSITORY, path)),
    mode: 0o644,
  });
  const files = new Map([["THIRD-PARTY-NOTICES.txt", notices]]);
  for (const [name, executable] of Object.entries(executables)) {
    if (sign) await sh([sign, executable, name]);
    files.set(
      `wthook-${manifest.version}-${name}.zip`,
      zipOf({
        ...pluginMembers(name, executable),
        "THIRD-PARTY-NOTICES.txt": { content: notices, mode: 0o644 },
        "README.md": document("README.md"),
        "LICENSE": document("LICENSE"),
        "CHANGELOG.md": document("CHANGELOG.md"),
        ...name.startsWith("macos") &&
          { "entitlements.plist": document("scripts/release/entitlements.plist") },
        ...Object.fromEntries(
          namesIn(join(REPOSITORY, "docs")).map((
            page,
          ) => [`docs/${page}`, document(`docs/${page}`)]),
        ),
      }),
    );
  }
  ensureDirSync(out);
  for (const [name, content] of files) Deno.writeFileSync(join(out, name), content);
  const lines = await Promise.all([...files].map(([name, content]) => checksumLine(name, content)));
  Deno.writeTextFileSync(join(out, "SHA256SUMS"), lines.join(""));
}

function pluginMembers(target: string, executable: string): Record<string, Member> {
  // Claude Code puts a plugin's bin folder on the agent's PATH.
  const program = `bin/${programName(target)}`;
  const members: Record<string, Member> = {
    [program]: { content: Deno.readFileSync(executable), mode: 0o755 },
  };
  for (const [path, value] of Object.entries(pluginFiles(program, manifest.version))) {
    members[path] = { content: encode(`${JSON.stringify(value, null, 2)}\n`), mode: 0o644 };
  }
  return members;
}

const programName = (target: string) => target.startsWith("windows") ? "wthook.exe" : "wthook";

/** Unpacks the runtime from Deno's own release archive of it. */
function offlineRuntime(folder: string, triple: string, scratch: string): string {
  const archive = join(folder, `denort-${triple}.zip`);
  const hint = `download it from the release of Deno ${Deno.version.deno}`;
  if (!exists(archive)) throw new Failure(`${archive} is missing`, hint);
  const [, runtime] =
    Object.entries(unzipSync(Deno.readFileSync(archive))).find(([name]) =>
      /^denort(\.exe)?$/.test(name)
    ) ?? [];
  if (!runtime || !Buffer.from(runtime).includes(Deno.version.deno)) {
    throw new Failure(`${archive} does not hold the runtime of Deno ${Deno.version.deno}`, hint);
  }
  Deno.writeFileSync(join(scratch, "denort"), runtime, { mode: 0o755 });
  return join(scratch, "denort");
}

async function release(scratch: string): Promise<void> {
  const flags = parseArgs(Deno.args, { string: ["runtimes", "sign", "targets", "out"] }) as Record<
    string,
    unknown
  > as Record<string, string | undefined>;
  const pinned = textOf(join(REPOSITORY, ".dvmrc"))?.trim();
  if (Deno.version.deno !== pinned) {
    throw new Failure(`releases are built on Deno ${pinned}`, "use scripts/run release");
  }
  // Such a runtime could be the check build's.
  Deno.env.delete("DENORT_BIN");
  const script = await bundle("main.ts", join(scratch, "bundle"));
  const executables: Record<string, string> = {};
  for (const name of flags.targets?.split(",") ?? Object.keys(TARGETS)) {
    const triple = TARGETS[name];
    if (!triple) {
      throw new Failure(`unknown target ${name}`, `choose from ${Object.keys(TARGETS).join(", ")}`);
    }
    const output = executables[name] = join(scratch, name, programName(name));
    ensureDirSync(join(scratch, name));
    const env = flags.runtimes
      ? { DENORT_BIN: offlineRuntime(resolve(flags.runtimes), triple, scratch) }
      : undefined;
    const args = compileArguments(script, output).toSpliced(1, 0, `--target=${triple}`);
    const { code, stderr } = await attempt([Deno.execPath(), ...args], { cwd: scratch, env });
    if (code !== 0) {
      throw new Failure(
        `cannot compile for ${name}`,
        "without a network, pass --runtimes FOLDER",
        stderr,
      );
    }
  }
  const out = resolve(flags.out ?? join(DIST, "release"));
  await pack(executables, { out, sign: flags.sign && resolve(flags.sign) });
  console.log(`Released ${Object.keys(executables).join(", ")} in ${out}`);
}

if (import.meta.main) {
  const scratch = Deno.makeTempDirSync({ prefix: "wthook-release-" });
  const exitCode = await release(scratch).then(() => 0, reportFailure);
  deleteTree(scratch);
  Deno.exit(exitCode);
}

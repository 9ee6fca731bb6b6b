import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import { at, isMisread } from "../../files/paths.ts";
import { batches } from "../../process.ts";
import type { Link } from "../../system.ts";
import { asBytes, decode, randomId } from "../../text.ts";
import type { Snapshot } from "../delivery.ts";
import { exactFiles, Jj } from "./client.ts";

/** The revision's versions of these paths. */
export async function exported(jj: Jj, revision: string, paths: string[]): Promise<Snapshot> {
  const { system, scratch } = jj.context;
  const folder = scratch();
  const wanted = new Set(paths);
  const fence = `wthook-${randomId()}`;
  const present = (await jj.files(revision)).filter((path) => wanted.has(path) && !isMisread(path));
  const heading = `--template="${fence}" ++ separate("\\0", file_type, executable, path) ++ "\\0"`;
  const links: Link[] = [];
  for (const batch of batches(exactFiles(present))) {
    const output = await jj.read([
      "file",
      "show",
      `--revision=${revision}`,
      heading,
      "--",
      ...batch,
    ], { binary: true });
    for (const part of output.split(fence).slice(1)) {
      const [header = "", type, executable, name] = /^(.*?)\0(.*?)\0(.*?)\0/s.exec(part)!;
      const path = decode(asBytes(name!));
      const file = at(folder, path);
      ensureDirSync(dirname(file));
      if (type === "symlink") {
        links.push({ path: file, target: await targetOf(jj, revision, path), type: "file" });
      } else {Deno.writeFileSync(file, asBytes(part.slice(header.length)), {
          mode: executable === "true" ? 0o755 : 0o644,
        });}
    }
  }
  if (links.length > 0) await system.launcher.symlink(links);
  return { folder };
}

/** jj shows where a link leads only in a diff. */
async function targetOf(jj: Jj, revision: string, path: string): Promise<string> {
  const patch = await jj.read([
    "diff",
    "--git",
    "--from=root()",
    `--to=${revision}`,
    "--",
    ...exactFiles([path]),
  ]);
  return /^@@.*\n\+(.*)/m.exec(patch)![1]!;
}

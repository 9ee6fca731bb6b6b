// A quick proof that nothing has written to a spare: every write moves a file's change time on.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { at } from "../files/paths.ts";
import { modifiedAt } from "../files/read.ts";
import { run } from "../process.ts";
import type { System } from "../system.ts";
import type { Tree } from "./tree.ts";

const timeFileOf = ({ extras }: Tree) => at(extras, "seal");

export function noteBuilt(spare: Tree): void {
  ensureDirSync(spare.extras);
  Deno.writeTextFileSync(timeFileOf(spare), spare.id);
}

/** Undefined if that cannot be told, which leaves the answer to the system's own `status`. */
export async function isUnwrittenSinceBuilt(
  system: System,
  spare: Tree,
  metadata: string,
): Promise<boolean | undefined> {
  const { search } = system.programs;
  // A power cut can leave a file short, with its times as they were.
  if (!search || modifiedAt(timeFileOf(spare)) <= system.bootedAt) return undefined;
  // The files in these are shared, and each new hard link counts as a change.
  const stores = ["-type", "d", "-path", `*/${metadata}/*`, "-prune"];
  const argv = [search, ".", ...stores, "-o", "-cnewer", timeFileOf(spare), "-print", "-quit"];
  const { code, stdout } = await run(system, argv, { cwd: spare.path });
  return code === 0 ? stdout === "" : undefined;
}

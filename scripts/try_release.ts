// Unpacks a release archive, and runs its executable through create, apply and remove.
//   scripts/run try-release ARCHIVE
import { join } from "@std/path";
import { unzipSync } from "fflate";
import { exists } from "../lib/files/read.ts";
import { setMode } from "../lib/files/write.ts";
import { platform } from "../lib/platform.ts";
import { payload, Playground, writeFiles } from "./playground/home.ts";
import { makeProject } from "./playground/projects.ts";
import { sh } from "./shell.ts";

export function unpack(archive: string, folder: string): string {
  writeFiles(folder, unzipSync(Deno.readFileSync(archive)));
  const executable = join(folder, "bin", `wthook${platform.executableSuffix}`);
  setMode(executable, 0o755);
  return executable;
}

function ensure(isTrue: boolean, claim: string): void {
  if (!isTrue) throw new Error(`not true: ${claim}`);
  console.log(`ok  ${claim}`);
}

export async function tryRelease(archive: string, runtime: string): Promise<void> {
  const command: string[] = [];
  const playground = new Playground(command);
  try {
    command.push(unpack(archive, playground.path("unpacked")));
    const project = await makeProject(playground, "git", { ".worktreeinclude": ".env\n" }, {
      ignored: [".env"],
    });
    const wthook = (args: string[], input?: string) =>
      sh([...command, ...args], playground.options({ cwd: project.path, input }));
    ensure(
      (await wthook(["--version"])).includes(`(Deno ${runtime},`),
      `it runs on Deno ${runtime}`,
    );

    project.write({ ".env": "TOKEN=1\n" });
    const tree = project.at(
      await wthook(["hook"], payload("WorktreeCreate", { name: "trial", cwd: project.path })),
    );
    ensure(tree.read(".env") === "TOKEN=1\n", "a new worktree has the included file");

    tree.write({ "new.txt": "work\n" });
    await wthook(["apply", "trial"]);
    ensure(await project.status() === "A  new.txt", "apply brings the work home");

    await wthook(["hook"], payload("WorktreeRemove", { worktree_path: tree.path }));
    ensure(!exists(tree.path), "the worktree is removed");
  } finally {
    await playground.close();
  }
}

if (import.meta.main) await tryRelease(Deno.args[0]!, Deno.version.deno);

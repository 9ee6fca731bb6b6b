import { toFileUrl } from "@std/path";
import { deleteTree } from "../../files/delete.ts";
import { at } from "../../files/paths.ts";
import { linesOf } from "../../files/version.ts";
import { required, run } from "../../process.ts";
import { asBytes, randomId } from "../../text.ts";
import type { MarkedFile } from "../delivery.ts";
import { destination, Svn } from "./client.ts";

/**
 * svn records a conflict only when it merges. So it merges each file's two other versions from a
 * throw-away repository, which needs no server and leaves no merge information.
 */
export async function recordConflicts(svn: Svn, files: MarkedFile[]) {
  const { svnadmin } = svn.system.programs;
  if (!svnadmin) throw new Error("svnadmin was not found");
  const [versions, repository] = [svn.context.scratch(), svn.context.scratch()];
  const url = toFileUrl(repository).href;
  Deno.writeTextFileSync(at(versions, "unrelated"), `${randomId()}\n`);
  for (const [index, { base, work }] of files.entries()) {
    Deno.writeFileSync(at(versions, `${index}.base`), asBytes(linesOf(base)!.join("")));
    Deno.writeFileSync(at(versions, `${index}.work`), Deno.readFileSync(work.source));
  }
  required(
    "svnadmin create",
    await run(svn.system, [svnadmin, "create", "."], { cwd: repository }),
  );
  await svn.at(versions).run([
    "import",
    "-q",
    "-m",
    "",
    "--no-auto-props",
    "--no-ignore",
    ".",
    url,
  ]);

  const garbled = await svn.garbled(files.map(({ path }) => path));
  for (const [index, { path, ours }] of files.entries()) {
    if (garbled.has(path)) {
      svn.system.note(
        `svn cannot be told of the conflict in ${path}, and would commit its markers`,
      );
      continue;
    }
    const file = at(svn.folder, path);
    const [marked, mode] = [Deno.readFileSync(file), Deno.lstatSync(file).mode ?? undefined];
    const put = (content: Uint8Array) => {
      deleteTree(file);
      Deno.writeFileSync(file, content, { mode });
    };
    try {
      // Where svn sees no clash with the real base, it does with an unrelated one.
      for (const base of [`${index}.base`, "unrelated"]) {
        put(Deno.readFileSync(ours.source));
        const sources = [base, `${index}.work`].map((name) => `${url}/${name}@`);
        const flags = ["-q", "--ignore-ancestry", "--accept", "postpone"];
        await svn.run(["merge", ...flags, ...sources, destination(path)]);
        if ((await svn.status([path])).some(({ conflicted }) => conflicted)) break;
      }
    } finally {
      put(marked);
    }
  }
}

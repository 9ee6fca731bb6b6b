import { toFileUrl } from "@std/path";
import { at, nameOf, parentOf } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { linesOf } from "../../files/version.ts";
import { draftOf } from "../../files/write.ts";
import { required, run } from "../../process.ts";
import { asBytes, encode, randomId } from "../../text.ts";
import type { MarkedFile } from "../delivery.ts";
import { Svn } from "./client.ts";

/**
 * svn records a conflict only when it merges. So it merges each file's two other versions from a
 * throw-away repository, which needs no server and leaves no merge information.
 */
export async function recordConflicts(svn: Svn, files: MarkedFile[]) {
  const { svnadmin } = svn.system.programs;
  if (!svnadmin) throw new Error("svnadmin was not found");
  const versions = svn.context.scratch();
  const repository = svn.context.scratch();
  const url = toFileUrl(repository).href;
  for (const [index, { path, base, work }] of files.entries()) {
    const contents = {
      base: asBytes(linesOf(base)!.join("")),
      unrelated: encode(`${randomId()}\n`),
      work: Deno.readFileSync(work.source),
    };
    for (const [side, content] of Object.entries(contents)) {
      Deno.mkdirSync(at(versions, `${index}.${side}`));
      Deno.writeFileSync(at(versions, `${index}.${side}/${nameOf(path)}`), content);
    }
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

  for (const [index, { path, ours }] of files.entries()) {
    const file = at(svn.folder, path);
    const marked = Deno.readFileSync(file);
    const mode = Deno.lstatSync(file).mode ?? undefined;
    const put = (content: Uint8Array) => {
      Deno.writeFileSync(draftOf(file), content, { mode });
      rename(draftOf(file), file);
    };
    try {
      // Where svn sees no clash with the real base, it does with an unrelated one.
      for (const base of ["base", "unrelated"]) {
        put(Deno.readFileSync(ours.source));
        const sources = [base, "work"].map((side) =>
          `${url}/${index}.${side}/${encodeURIComponent(nameOf(path))}@`
        );
        const flags = ["-q", "--ignore-ancestry", "--accept", "postpone"];
        // svn takes the target's name from the URLs, which can spell any name.
        await svn.at(at(svn.folder, parentOf(path))).run(["merge", ...flags, ...sources]);
        if ((await svn.status([path])).some(({ conflicted }) => conflicted)) break;
      }
    } finally {
      put(marked);
    }
  }
}

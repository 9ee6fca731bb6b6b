import { join } from "@std/path";
import * as z from "zod/mini";
import { namesIn, textOf } from "../../lib/files/read.ts";
import { REPOSITORY } from "../compile.ts";
import { sh } from "../shell.ts";

const Graph = z.object({
  modules: z.array(z.object({ npmPackage: z.optional(z.string()) })),
  npmPackages: z.record(
    z.string(),
    z.object({
      name: z.string(),
      version: z.string(),
      dependencies: z.array(z.string()),
      localPath: z.string(),
    }),
  ),
});

const MIT =
  `Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
associated documentation files (the "Software"), to deal in the Software without restriction,
including without limitation the rights to use, copy, modify, merge, publish, distribute,
sublicense, and/or sell copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all copies or
substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT
NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM,
DAMAGES OR OTHER LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT
OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.`;

// Neither the runtime nor the standard library's npm build comes with its licence file.
const DENO = `Deno ${Deno.version.deno} and its standard library (deno-std)

Copyright the Deno authors

${MIT}

The runtime contains V8 (BSD-3-Clause) and Rust crates under their own licences. They are listed in
https://github.com/denoland/deno/blob/v${Deno.version.deno}/Cargo.lock`;

/** The licence of the runtime, and of each package that the executable's code imports. */
export async function thirdPartyNotices(): Promise<string> {
  const graph = z.parse(
    Graph,
    JSON.parse(await sh([Deno.execPath(), "info", "--json", "main.ts"], { cwd: REPOSITORY })),
  );
  const used = new Set(graph.modules.flatMap(({ npmPackage }) => npmPackage ?? []));
  for (const id of used) {
    graph.npmPackages[id]!.dependencies.forEach((dependency) => used.add(dependency));
  }
  const notices = [...used].sort().map((id) => graph.npmPackages[id]!).filter(({ name }) =>
    name !== "deno-std"
  )
    .map(({ name, version, localPath }) => {
      const file = namesIn(localPath).find((file) => /^licen[cs]e/i.test(file));
      if (!file) throw new Error(`${name} has no licence file`);
      return `${name} ${version}\n\n${textOf(join(localPath, file))!.trim()}`;
    });
  return `${[DENO, ...notices].join(`\n\n${"=".repeat(78)}\n\n`)}\n`;
}

// The rules of docs/architecture.md.
import { assert, assertEquals } from "@std/assert";
import { dirname, normalize } from "@std/path/posix";
import { textOf } from "../../lib/files/read.ts";
import { walk } from "../../lib/files/walk.ts";
import { METADATA_FOLDERS } from "../../lib/vcs/metadata.ts";
import { PROGRAMS } from "../../lib/vcs/programs.ts";
import { SYSTEMS } from "../../lib/vcs/systems.ts";
import { REPOSITORY } from "../../scripts/compile.ts";

const SOURCES = new Map();
walk(
  REPOSITORY,
  "lib",
  ({ path, kind }) => kind !== "file" || SOURCES.set(path, textOf(`${REPOSITORY}/${path}`)),
);

const importsOf = (path, pattern) =>
  Array.from(
    SOURCES.get(path).matchAll(pattern),
    ([, target]) => normalize(`${dirname(path)}/${target}`),
  );
const ANY = /(?:from |import\()"(\.[^"]+)"/g;

Deno.test("imports point down the list of folders", () => {
  const listed = textOf(`${REPOSITORY}/docs/architecture.md`).match(/(?<=^\| `)lib\/\w+\/(?=`)/gm);
  const levelOf = (path) =>
    path.split("/").length <= 2
      ? listed.length
      : listed.findIndex((folder) => path.startsWith(folder));
  for (const path of SOURCES.keys()) {
    assert(levelOf(path) >= 0, path);
    for (const target of importsOf(path, ANY)) {
      assert(levelOf(target) >= levelOf(path), `${path} imports ${target}`);
    }
  }
});

Deno.test("no module imports itself by way of others", () => {
  const done = new Set(["deno.json"]);
  function visit(path, chain) {
    assert(!chain.includes(path), [...chain, path].join(" -> "));
    if (done.has(path)) return;
    for (const target of importsOf(path, ANY)) visit(target, [...chain, path]);
    done.add(path);
  }
  for (const path of SOURCES.keys()) visit(path, []);
});

Deno.test("outside its folder, a system is named only in the one list", () => {
  for (const { name, metadata } of SYSTEMS) {
    const outside = [...SOURCES].filter(([path]) => !path.startsWith(`lib/vcs/${name}/`))
      // jj keeps its history in git.
      .filter(([path]) => name !== "git" || !path.startsWith("lib/vcs/jj/"));
    const naming = outside.filter(([, text]) => new RegExp(`"\\.?${name}"|/${name}/`).test(text));
    assertEquals(naming.map(([path]) => path), ["lib/vcs/systems.ts"], name);
    assert(name in PROGRAMS && METADATA_FOLDERS.includes(metadata), name);
  }
});

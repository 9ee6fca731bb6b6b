import * as z from "zod/mini";
import { matchesGlob } from "../../files/globs.ts";
import { parseStored } from "../../files/json.ts";
import { at, child, isAtOrBelow, nameOf, parentOf } from "../../files/paths.ts";
import { textOf } from "../../files/read.ts";
import type { PrepareStep } from "../../project/schema.ts";
import { isPlainPath } from "../../vcs/metadata.ts";

// A Node install also runs the project's own scripts. Nothing tells what those read, so they run
// again in each tree that gets the install from the cache.

const LIFECYCLE = ["preinstall", "install", "postinstall", "prepare"];
/** These make nothing that the cache lacks. */
const NEEDLESS =
  /^(npx (-y )?)?(only-allow \w+|patch-package|husky( install)?|simple-git-hooks|lefthook install)( \|\| true)?$/;

const strings = z.catch(z.record(z.string(), z.string()), {});
const globs = z.array(z.string());
const Package = z.object({
  name: z.catch(z.optional(z.string()), undefined),
  scripts: strings,
  dependencies: strings,
  devDependencies: strings,
  workspaces: z.catch(z.union([globs, z.object({ packages: globs })]), []),
});
type Package = z.infer<typeof Package> & { folder: string };

export interface OwnScript {
  folder: string;
  command: string;
}

/** In the order of an install: a package after those that it needs, and the top last. */
export async function ownScriptsOf(
  place: string,
  { run }: PrepareStep,
  inputs: string[],
): Promise<OwnScript[]> {
  const tool = /\b(npm|pnpm|yarn|bun)( +(ci|install|i)\b| *($|[;&]|--))/.exec(run)?.[1];
  if (!tool || /--ignore-scripts|--mode[= ]skip-build/.test(run)) return [];
  const top = /^cd +([\w./-]+) *&&/.exec(run)?.[1]?.replace(/^\.\/|\/$/g, "") ?? "";
  if (top && !isPlainPath(top)) return [];
  const root = packageIn(place, top);
  if (!root || /^ignore-scripts *= *true/m.test(textOf(at(place, child(top, ".npmrc"))) ?? "")) {
    return [];
  }
  const others = inputs.filter((path) =>
    nameOf(path) === "package.json" && parentOf(path) !== top && isAtOrBelow(top, path)
  )
    .flatMap((path) => packageIn(place, parentOf(path)) ?? []);
  const members = others.some((one) => scriptsOf(one).length > 0)
    ? others.filter(await memberTest(place, root))
    : [];
  return [...inOrderOfNeed(members), root].flatMap((one) =>
    scriptsOf(one).map((script) => ({ folder: one.folder, command: `${tool} run ${script}` }))
  );
}

function packageIn(place: string, folder: string): Package | undefined {
  const found = parseStored(textOf(at(place, child(folder, "package.json"))), Package);
  return found && { ...found, folder };
}

const scriptsOf = ({ scripts }: Package) =>
  LIFECYCLE.filter((name) => scripts[name] && !NEEDLESS.test(scripts[name]));

async function memberTest(
  place: string,
  { folder: top, workspaces }: Package,
): Promise<(one: Package) => boolean> {
  const yaml = textOf(at(place, child(top, "pnpm-workspace.yaml")));
  const listed = yaml &&
    z.object({ packages: globs }).safeParse((await import("@std/yaml/parse")).parse(yaml)).data;
  const source = listed || workspaces;
  const patterns = (Array.isArray(source) ? source : source.packages).map((glob) =>
    glob.replace(/(?<=^!?)\.\/|\/$/g, "")
  );
  return ({ folder }) => {
    const path = top ? folder.slice(top.length + 1) : folder;
    const last = patterns.findLast((glob) => matchesGlob(glob.replace(/^!/, ""), path));
    return last !== undefined && !last.startsWith("!");
  };
}

function inOrderOfNeed(members: Package[]): Package[] {
  const entered = new Set<Package>();
  const ordered: Package[] = [];
  function visit(one: Package): void {
    if (entered.has(one)) return;
    entered.add(one);
    const needed = { ...one.dependencies, ...one.devDependencies };
    members.filter(({ name }) => name !== undefined && name in needed).forEach(visit);
    ordered.push(one);
  }
  members.forEach(visit);
  return ordered;
}

import { deleteTree } from "../../lib/files/delete.ts";
import { delay } from "../../lib/process.ts";
import type { Checkout, CheckoutFolder } from "../playground/projects.ts";
import { Rig } from "./rig.ts";
import { filesOf, writeSeededTree } from "./trees.ts";

async function usual(rig: Rig, isFirst: boolean): Promise<void> {
  const { figures } = rig;
  const tree = await figures.time("usual create", () => rig.usualCreate());
  await figures.time("usual status", tree.status);
  await rig.verify(tree);
  if (isFirst) figures.add("usual disk", await rig.extraDisk(tree));
  await figures.time("usual remove", () => rig.usualRemove(tree));
}

async function cold(rig: Rig, isFirst: boolean): Promise<void> {
  const { figures, playground, project } = rig;
  // The spare stays for the other side; the rule keeps this create from claiming it.
  playground.settings({ spares: 1, rules: [{ name: "cold", spares: 0 }] });
  const tree = await figures.time("cold", () => rig.create("cold"));
  await figures.time("cold status", tree.status);
  await rig.settle();
  await figures.time("settled status", tree.status);
  await figures.time("own status", project.status);
  await rig.verify(tree);
  if (isFirst) figures.add("disk", await rig.extraDisk(tree));
  await figures.time("remove", () => rig.remove(tree));
  figures.add("remove cpu", await rig.settle());
}

async function warm(rig: Rig): Promise<void> {
  const { figures } = rig;
  const tree = await figures.time("warm", () => rig.create());
  const settled = rig.settle();
  await figures.time("warm status", tree.status);
  figures.add("warm cpu", await settled);
  await rig.verify(tree);
  await figures.time(
    tree.vcs === "git" ? "remove" : "checked remove",
    () => rig.remove(tree, tree.path),
  );
  await rig.settle();
}

/** Creates and removes, each side in turn and in changing order. */
export async function lifeCycle(rig: Rig, rounds: number): Promise<void> {
  // A checkout that has just been committed still has files too new for its status to trust.
  await delay(1100);
  await rig.project.status();
  rig.playground.settings({ spares: 1 });
  await rig.figures.time("fill", () => rig.wthook(["warm"]));
  for (let round = 0; round < rounds; round++) {
    const sides = [usual, cold, warm];
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) await side(rig, round === 0);
  }
  rig.playground.settings({ spares: 0 });
  await rig.remove(await rig.createWatched());
  await rig.settle();
}

export async function burst(rig: Rig, rounds: number): Promise<void> {
  const eight = (make: () => Promise<Checkout>) => () =>
    Promise.all(Array.from({ length: 8 }, make));
  // Two `git worktree add` at the same moment can fail each other.
  const usualCreate = () => rig.usualCreate().catch(() => rig.usualCreate());
  for (let round = 0; round < rounds; round++) {
    for (const tree of await rig.figures.time("usual burst", eight(usualCreate))) {
      await rig.usualRemove(tree);
    }
    for (const tree of await rig.figures.time("burst", eight(() => rig.create()))) {
      await rig.verify(tree);
      await rig.remove(tree);
    }
    await rig.settle();
  }
  // A first burst shows wthook how many spares to keep.
  rig.playground.settings(rig.project.vcs === "jj" ? { spares: 8 } : {});
  for (let round = -1; round < rounds; round++) {
    const trees = await rig.figures.time(
      round < 0 ? "first burst" : "warm burst",
      eight(() => rig.create()),
    );
    await rig.settle();
    for (const tree of trees) {
      await rig.verify(tree);
      await rig.remove(tree);
    }
    await rig.settle();
  }
  rig.playground.settings({ spares: 0 });
  await rig.wthook(["gc"]);
}

/** What a folder of checkouts takes when each member is asked for by itself. */
export async function inARow(rig: Rig, project: CheckoutFolder, rounds: number): Promise<void> {
  const rigs = Object.values(project.members).map((member) => new Rig(rig.playground, member));
  for (let round = 0; round < rounds; round++) {
    const trees: Checkout[] = [];
    await rig.figures.time("in a row", async () => {
      for (const one of rigs) trees.push(await one.create());
    });
    await rig.settle();
    for (const tree of trees) await rig.remove(tree);
    await rig.settle();
  }
}

/** The commands that a person types, on a tree with twenty edited files. */
export async function commands(rig: Rig, rounds: number): Promise<void> {
  const { figures, project } = rig;
  const tree = project.at(await rig.wthook(["create", "work"]));
  const edited = filesOf(tree.path).slice(-20);
  for (let round = 0; round < rounds; round++) {
    for (const path of edited) {
      Deno.writeTextFileSync(tree.file(path), `// round ${round}\n`, { append: true });
    }
    for (
      const command of [
        "create",
        "list",
        "show",
        "diff",
        "update",
        "remove",
        "restore",
        "gc",
        "apply",
      ]
    ) {
      await rig.settle();
      const args = command === "list" || command === "gc" ? [command] : [command, "work"];
      await figures.time(`wthook ${command}`, () => rig.wthook(args));
    }
  }
}

/** What a large included folder adds to a create, and what one file beside it does. */
export async function includes(rig: Rig, rounds: number): Promise<void> {
  const { figures, playground, project } = rig;
  writeSeededTree(project.file("node_modules"), 30_000, 3000);
  project.write({ ".env": "KEY=value\n" });
  const modules = filesOf(project.file("node_modules")).map((path) => `node_modules/${path}`);
  for (let round = 0; round < rounds; round++) {
    for (
      const [name, pattern, expected] of [["no include", "", []], ["env", ".env", [".env"]], [
        "modules",
        "node_modules",
        modules,
      ]] as const
    ) {
      Deno.writeTextFileSync(project.file(".worktreeinclude"), pattern);
      const tree = await figures.time(name, () => rig.create());
      await rig.verify(tree, [...expected]);
      await rig.remove(tree);
      await rig.settle();
    }
    const copy = playground.path("copy");
    await figures.time(
      "cp",
      () => playground.sh("/", "cp", "-a", project.file("node_modules"), copy),
    );
    deleteTree(copy);
  }
  for (const path of ["node_modules", ".env", ".worktreeinclude"]) deleteTree(project.file(path));
}

export async function longList(rig: Rig, rounds: number): Promise<void> {
  const trees: Checkout[] = [];
  while (trees.length < 200) trees.push(await rig.create());
  await rig.settle();
  for (let round = 0; round < rounds; round++) {
    rig.figures.add("long list", await rig.cpuOf(["list"]));
  }
  for (const tree of trees) await rig.remove(tree);
  await rig.settle();
}

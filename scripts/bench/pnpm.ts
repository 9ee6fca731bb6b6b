// The same workspace with pnpm, whose own store makes an install quick.
import { Playground } from "../playground/home.ts";
import { type Checkout, makeProject } from "../playground/projects.ts";
import { useOwnRegistry, WORKSPACE } from "./dependencies.ts";
import { Rig } from "./rig.ts";

const INSTALL = ["pnpm", "install", "--frozen-lockfile", "--prefer-offline"];

export async function pnpmWorkspace(playground: Playground, rounds: number): Promise<string[][]> {
  await useOwnRegistry(playground);
  const files = {
    ...WORKSPACE,
    "packages/web/package.json": WORKSPACE["packages/web/package.json"].replace(
      '"*"',
      '"workspace:*"',
    ),
    "pnpm-workspace.yaml": "packages: [packages/*]\nallowBuilds: { core-js: false }\n",
  };
  const project = await makeProject(playground, "git", files, {
    name: "pnpm",
    ignored: ["node_modules"],
  });
  await playground.sh(project.path, "pnpm", "install", "--no-frozen-lockfile");
  await project.publish({});
  await project.run("fetch", "-q");
  const step = {
    run: INSTALL.join(" "),
    inputs: ["/pnpm-lock.yaml", "**/package.json"],
    outputs: ["**/node_modules"],
  };
  const rules = [{ name: "cached", spares: 0 }, {
    name: "uncached",
    spares: 0,
    prepare: [{ ...step, cache: false }],
  }];
  playground.settings({ prepare: [step], spares: 1, rules });
  const rig = new Rig(playground, project);
  const { figures } = rig;
  await rig.wthook(["warm"]);

  async function usual(): Promise<Checkout> {
    const tree = await rig.usualCreate();
    await playground.sh(tree.path, ...INSTALL);
    return tree;
  }
  const ways = ["usual", "cached", "uncached", "spare"];
  for (let round = 0; round < rounds; round++) {
    for (const name of round % 2 === 0 ? ways : ways.toReversed()) {
      const tree = await figures.time(name, () => name === "usual" ? usual() : rig.create(name));
      await rig.settle();
      await playground.sh(tree.path, "node_modules/.bin/jest");
      await (name === "usual" ? rig.usualRemove(tree) : rig.remove(tree));
      await rig.settle();
    }
  }
  return [
    ["Checkout and `pnpm install`", figures.spread("usual")],
    ["Spare ready", figures.against("spare", "usual")],
    ["Cached, no spare", figures.against("cached", "usual")],
    ['With `"cache": false`', figures.against("uncached", "usual")],
  ];
}

// The time until the tests of a real npm workspace can run.
import { copyTree, Selection } from "../../lib/files/copy.ts";
import { deleteTree } from "../../lib/files/delete.ts";
import { ownBytes, walk } from "../../lib/files/walk.ts";
import { servicesFor } from "../../lib/sandbox/services.ts";
import type { Playground } from "../playground/home.ts";
import { type Checkout, makeProject } from "../playground/projects.ts";
import { sh } from "../shell.ts";
import { Rig } from "./rig.ts";

export const WORKSPACE = {
  "package.json": JSON.stringify({
    name: "shop",
    workspaces: ["packages/*"],
    devDependencies: {
      eslint: "8.57.0",
      jest: "29.7.0",
      typescript: "5.4.5",
      webpack: "5.91.0",
      prettier: "3.2.5",
    },
  }),
  "packages/api/package.json": JSON.stringify({
    name: "api",
    dependencies: {
      "express": "4.19.2",
      "lodash": "4.17.21",
      "rxjs": "7.8.1",
      "date-fns": "3.6.0",
    },
  }),
  "packages/web/package.json": JSON.stringify({
    name: "web",
    dependencies: { "api": "*", "react": "18.3.1", "react-dom": "18.3.1", "core-js": "3.37.1" },
  }),
  "packages/api/index.js": "exports.total = (prices) => require('lodash').sum(prices);\n",
  "packages/web/total.test.js":
    "test('total', () => expect(require('api').total([1, 2])).toBe(3));\n",
};
const NPM_CI = ["npm", "ci", "--prefer-offline", "--no-audit", "--no-fund"];

export async function dependencies(playground: Playground, rounds: number) {
  await useOwnRegistry(playground);
  const project = await makeProject(playground, "git", WORKSPACE, { ignored: ["node_modules"] });
  await playground.sh(project.path, "npm", "install", "--no-audit", "--no-fund");
  await project.publish({});
  await project.run("fetch", "-q");
  const prepare = [{
    run: NPM_CI.join(" "),
    inputs: ["/package-lock.json", "**/package.json"],
    outputs: ["**/node_modules"],
  }];
  playground.settings({ prepare, spares: 1, rules: [{ name: "cached", spares: 0 }] });
  const rig = new Rig(playground, project);
  const { figures } = rig;
  await figures.time("fill", () => rig.wthook(["warm"]));

  const usual = (...argv: string[]) => async () => {
    const tree = await rig.usualCreate();
    await playground.sh(tree.path, ...argv);
    return tree;
  };
  const ways: [string, () => Promise<Checkout>][] = [
    ["npm ci", usual(...NPM_CI)],
    ["cp", usual("cp", "-a", project.file("node_modules"), ".")],
    ["cached", () => rig.create("cached")],
    ["spare", () => rig.create()],
  ];
  const modules = new Selection();
  walk(project.path, "node_modules", (entry) => modules.offer(entry, true));
  const launcher = servicesFor([playground.folder], {}, {});
  const system = {
    env: {},
    programs: {},
    launcher,

    bootedAt: 0,
    note() {},
    progress() {},
  };
  for (let round = 0; round < rounds; round++) {
    for (const [name, make] of round % 2 === 0 ? ways : ways.toReversed()) {
      const tree = await figures.time(name, make);
      await rig.settle();
      await playground.sh(tree.path, "node_modules/.bin/jest");
      await (name === "cached" || name === "spare" ? rig.remove(tree) : rig.usualRemove(tree));
      await rig.settle();
    }
    const to = playground.path("copy");
    Deno.mkdirSync(to);
    await figures.time(
      "in process",
      () => copyTree(system, { from: project.path, to, selection: modules }),
    );
    deleteTree(to);
  }
  const packages = Object.keys(JSON.parse(project.read("package-lock.json")).packages).length;
  const megabytes = (await ownBytes(project.file("node_modules")) / 1e6).toFixed(0);
  const files = modules.entries.filter(({ kind }) => kind === "file").length;
  return [
    ["Its size", `${packages} packages, ${files} files, ${megabytes} MB`],
    ["Checkout and `npm ci`", figures.spread("npm ci")],
    ["Checkout and `cp -a`", figures.spread("cp")],
    ["Spare ready, against `npm ci`", figures.against("spare", "npm ci")],
    ["Spare ready, against `cp -a`", figures.against("spare", "cp")],
    ["Cached, no spare, against `cp -a`", figures.against("cached", "cp")],
    ["The copy of Windows and macOS alone, against `cp -a`", figures.against("in process", "cp")],
    ["The first `wthook warm`", figures.spread("fill")],
  ];
}

/** The sealed home knows nothing of a company's registry. */
export async function useOwnRegistry({ env }: Playground): Promise<void> {
  env.npm_config_registry = env.pnpm_config_registry = await sh([
    "npm",
    "config",
    "get",
    "registry",
  ]);
  env.NODE_EXTRA_CA_CERTS = Deno.env.get("NODE_EXTRA_CA_CERTS") ?? "";
}

import { bundle, compile } from "../compile.ts";
import { payload, Playground } from "../playground/home.ts";
import { makeProject } from "../playground/projects.ts";
import { sh } from "../shell.ts";
import { Rig } from "./rig.ts";
import { IGNORED, writeSeededTree } from "./trees.ts";

const ROUNDS = 30;

/** wthook's quickest paths, in turn with empty programs that are built the same way. */
export async function startUp(playground: Playground): Promise<string[][]> {
  const built = async (name: string) => {
    await compile(
      await bundle(`scripts/bench/${name}.ts`, playground.path("bundle")),
      playground.path(name),
    );
    return playground.path(name);
  };
  const confined = await built("empty");
  const bare = await built("bare");
  const project = await makeProject(playground, "git", (to) => writeSeededTree(to, 200, 9000), {
    name: "small",
    ignored: IGNORED,
  });
  await project.run("fetch", "-q");
  project.write({ ".worktreeinclude": ".env\n", ".env": "KEY=value\n" });
  const run = "mkdir node_modules && cp -R p0 node_modules";
  playground.settings({
    spares: 1,
    prepare: [{ run, inputs: ["/.gitignore"], outputs: ["/node_modules"] }],
  });
  const rig = new Rig(playground, project);
  const { figures } = rig;
  await rig.wthook(["warm"]);

  const input = payload("UserPromptSubmit", { cwd: project.path, prompt: "Hello" });
  for (let round = 0; round < ROUNDS; round++) {
    await figures.time("bare", () => sh([bare], playground.options({ input })));
    await figures.time("hook", () => rig.wthook(["hook"], input));
    await figures.time("confined", () => sh([confined], playground.options()));
    const tree = await figures.time("create", () => rig.create());
    await rig.settle();
    await rig.remove(tree);
    await rig.settle();
  }
  const beside = (name: string, other: string) =>
    `${figures.spread(name)}, ${
      (figures.median(name) / figures.median(other)).toFixed(2)
    } times as long`;
  return [
    ["An empty program", figures.spread("bare")],
    ["A hook in a session with no worktree", beside("hook", "bare")],
    ["An empty program with a confined worker", figures.spread("confined")],
    ["A create of 200 files, dependencies and `.env`, spare ready", beside("create", "confined")],
  ];
}

// What eight agents leave on disk a day after their work was committed.
import { join } from "@std/path";
import { namesIn } from "../../lib/files/read.ts";
import { ownBytes } from "../../lib/files/walk.ts";
import { DAY } from "../../lib/text.ts";
import { TREES_FOLDER } from "../../lib/vcs/include_list.ts";
import { Playground } from "../playground/home.ts";
import { makeProject } from "../playground/projects.ts";
import { Rig } from "./rig.ts";

const OUTPUT_BYTES = 20e6;

export async function diskAfterADay(playground: Playground): Promise<string[][]> {
  const project = await makeProject(playground, "git", { "deps.lock": "" }, { ignored: ["deps"] });
  const run = `mkdir deps && head -c ${OUTPUT_BYTES} /dev/zero > deps/data`;
  playground.settings({ prepare: [{ run, inputs: ["/deps.lock"], outputs: ["/deps"] }] });
  const rig = new Rig(playground, project);
  const trees = await Promise.all(Array.from({ length: 8 }, () => rig.create()));
  for (const [index, tree] of trees.entries()) {
    tree.write({ [`work${index}.txt`]: "work\n" });
    await rig.wthook(["apply", tree.path]);
  }
  await project.publish();
  const copies = async () => {
    await rig.wthook(["gc"]);
    return ((await ownBytes(playground.root) + await ownBytes(project.file(TREES_FOLDER))) /
      OUTPUT_BYTES).toFixed(1);
  };
  const atOnce = await copies();

  const demand = join(playground.root, ".wthook", "demand");
  for (const file of namesIn(demand).map((name) => join(demand, name))) {
    const stored = JSON.parse(Deno.readTextFileSync(file));
    const creates = stored.creates.map((time: number) => time - DAY);
    Deno.writeTextFileSync(file, JSON.stringify({ ...stored, creates }));
  }
  return [["At once", atOnce], ["After a day", await copies()]];
}

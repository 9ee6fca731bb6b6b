import { bundle, compile } from "../compile.ts";
import type { Playground } from "../playground/home.ts";
import { Figures } from "./figures.ts";

const ROUNDS = 60;

/** `wthook list` outside any project, in turn with an empty program that is built the same way. */
export async function startUp(playground: Playground): Promise<string[][]> {
  const [empty, figures] = [playground.path("empty"), new Figures()];
  await compile(await bundle("scripts/bench/empty.ts", playground.path("bundle")), empty);
  for (let round = 0; round < ROUNDS; round++) {
    await figures.time("empty", () => playground.sh(playground.folder, empty));
    await figures.time(
      "list",
      () => playground.sh(playground.folder, ...playground.wthookCommand, "list"),
    );
  }
  const ratio = (figures.median("list") / figures.median("empty")).toFixed(2);
  return [
    ["An empty program with a confined worker", figures.spread("empty")],
    ["`wthook list` outside any project", `${figures.spread("list")}, ${ratio} times as long`],
  ];
}

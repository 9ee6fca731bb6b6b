import { resolve } from "@std/path";
import { at } from "../../files/paths.ts";
import { textOf, versionOf } from "../../files/read.ts";
import { digest } from "../../text.ts";
import { anyOf, type Hg } from "./client.ts";

/** Changes with every commit, strip, phase move and bookmark move in a repository. */
export function historyOf(folder: string): string {
  const own = at(folder, ".hg");
  const shared = resolve(own, textOf(at(own, "sharedpath"))?.trim() ?? ".");
  const files = ["00changelog.i", "phaseroots", "obsstore", "bookmarks"].map((name) =>
    `store/${name}`
  );
  return [...files, "bookmarks"].map((file) => at(shared, file)).concat(at(own, "bookmarks"))
    .map(versionOf).join();
}

const SHAPING = ["extensions", "eol", "encode", "decode", "keyword", "keywordmaps", "format"];

/** A digest of all but the changeset that decides which bytes a checkout has. */
export async function checkoutConditions(
  source: Hg,
  node: string,
  cone: string[],
): Promise<string> {
  const settings = await source.runIfAny(["config", ...SHAPING]);
  const lineEndings = /^extensions\..*eol/m.test(settings)
    ? await source.runIfAny(["cat", "--hidden", "--rev", node, "path:.hgeol"])
    : "";
  return await digest(JSON.stringify([settings, lineEndings, cone]));
}

/** Pulls what is new into a spare, and says whether it then has just what a new clone would. */
export async function catchUp(source: Hg, spare: Hg, node: string): Promise<boolean> {
  const pulled = await spare.try(["pull", "-q", "--", source.folder], await source.withoutHooks());
  if (pulled.code !== 0 || (await spare.log(anyOf([node]))).length === 0) return false;
  // Heads fix the set of changesets, and roots their phases.
  const outline = (hg: Hg) =>
    hg.log(
      "sort(heads(all()) + roots(draft()) + roots(secret()) + bookmark() + obsolete())",
      "{rev} {node} {phase} {bookmarks} {obsolete}",
    );
  return (await outline(source)).join() === (await outline(spare)).join();
}

import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { at } from "../../files/paths.ts";
import { withSlashes } from "../../platform.ts";
import { required, type RunResult, together } from "../../process.ts";
import { PROBE_MS, whyUnavailable } from "../probe.ts";
import type { TreeRequest } from "../trees.ts";
import { Svn } from "./client.ts";

type Server = ReturnType<typeof serverOf>;

/** Asks the server at most once, so that neither a wait nor a refused password is repeated. */
export function serverOf(source: Svn, url: string) {
  let asked: ReturnType<Svn["try"]> | undefined;
  const ask = (revision = "HEAD") =>
    asked ??= source.try(["info", "--show-item", "revision", `${url}@${revision}`], PROBE_MS);
  async function trouble(revision?: string): Promise<string | undefined> {
    const outcome = await ask(revision);
    if (outcome.code === 0) return undefined;
    const isAbsent = /[EW](170000|160006|160013|195012)/.test(outcome.stderr);
    return isAbsent ? "the server has no such URL at that revision" : whyUnavailable(outcome);
  }
  return { ask, trouble };
}

/** The revision to update to, or undefined to keep the source's own. */
export async function targetRevision(source: Svn, server: Server, request: TreeRequest) {
  const given = request.revision?.replace(/^r(?=\d)/, "");
  if (given !== undefined && !/^(\d+|HEAD|\{[\w:. +-]+\})$/i.test(given)) {
    throw new Failure(`"${given}" is not an svn revision`, "give --base a number, HEAD or {DATE}");
  }
  if (request.forSpare || (given === undefined && request.baseRef === "head")) return undefined;
  const { stdout, stderr } = await server.ask(given);
  const trouble = await server.trouble();
  if (!trouble) return stdout.trim();
  if (given === undefined) {
    source.system.note(`${trouble}, so the base is the local working copy`);
  } else if ((await source.summary())?.replace(/[MSP]/g, "") !== given) {
    throw new Failure(
      `cannot get revision ${given}: ${trouble}`,
      "check it with `svn log`",
      stderr,
    );
  }
  return undefined;
}

/** Updates a copy. An external whose own server is out of reach stays as it is. */
export async function update(copy: Svn, revision: string, externals: string[]): Promise<void> {
  const paths = externals.length > 0 ? ["", ...externals] : [];
  const entries = (await together(paths.map((path) => copy.at(at(copy.folder, path)).info([""]))))
    .flat();
  const others = new Map(entries.map((entry) => [entry.repository, entry]));
  others.delete(entries[0]?.repository ?? "");
  const troubles = await together(
    [...others.values()].map(({ url, revision }) => serverOf(copy, url).trouble(revision)),
  );
  const trouble = troubles.find(Boolean);
  const flags = ["--accept", "postpone", ...trouble ? ["--ignore-externals"] : []];
  const attempt = () => copy.try(["update", ...flags, "-r", revision, "."]);
  const skippedIn = ({ stdout }: RunResult) =>
    Array.from(stdout.matchAll(/^Skipped '(.+)'/gm), ([, path]) => withSlashes(path!));
  let outcome = await attempt();
  if (skippedIn(outcome).length > 0) {
    // A former external was in the way of a real folder.
    for (const path of skippedIn(outcome).filter((path) => externals.includes(path))) {
      deleteTree(at(copy.folder, path));
    }
    outcome = await attempt();
  }
  for (const path of skippedIn(outcome)) copy.system.note(`svn could not update ${path}`);
  if (trouble || /E205011/.test(outcome.stderr)) {
    copy.system.note(`externals were not updated: ${trouble ?? whyUnavailable(outcome)}`);
  }
  if (!/E205011/.test(outcome.stderr)) required("svn update", outcome);
}

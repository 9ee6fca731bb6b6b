import { Failure } from "../../errors.ts";
import { deleteTree } from "../../files/delete.ts";
import { at } from "../../files/paths.ts";
import { withSlashes } from "../../platform_paths.ts";
import { required, type RunResult, together } from "../../process.ts";
import { withoutCredentials } from "../../text.ts";
import { PROBE_MS, whyUnavailable } from "../probe.ts";
import { baseOption, doWithoutServer, type TreeRequest } from "../trees.ts";
import { type Info, pathInRepository, Svn } from "./client.ts";

const NO_SUCH_URL = "the server has no such URL at that revision";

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
    return isAbsent ? NO_SUCH_URL : whyUnavailable(outcome);
  }
  return { ask, trouble };
}

/** Where on the server a tree is to be. */
export interface Destination {
  server: Server;
  /** Undefined to keep the source's own. */
  revision?: string;
  /** If it is another than the source's. */
  url?: string;
  label: string;
}

export async function destinationOf(
  source: Svn,
  own: Info,
  request: TreeRequest,
): Promise<Destination> {
  const [, branch, given] =
    /^(?:((?:\^\/|[\w+]+:\/\/).*?)(?:@|$))?(?:r(?=\d))?(\d+|HEAD|\{[\w:. +-]+\})?$/i
      .exec(request.revision ?? "") ?? unknownBase(request);
  const url = branch && urlOf(branch, own, request);
  const isElsewhere = !!url && decodeURIComponent(url) !== decodeURIComponent(own.url);
  const server = serverOf(source, url || own.url);
  const local = { server, label: request.revision ?? "BASE" };
  if (request.forSpare || (request.revision === undefined && request.baseRef === "head")) {
    return local;
  }
  const { stdout, stderr } = await server.ask(given);
  const trouble = await server.trouble();
  if (!trouble) {
    const label = url ? `^${pathInRepository({ ...own, url })}` : request.revision ?? "HEAD";
    return { server, label, revision: stdout.trim(), url: isElsewhere ? url : undefined };
  }
  const wantsNewest = given === undefined || (request.isSetting && given === "HEAD");
  if (wantsNewest && !isElsewhere) {
    doWithoutServer(source.system, request, trouble, "working copy", trouble === NO_SUCH_URL);
  } else if (isElsewhere || (await source.summary())?.replace(/[MSP]/g, "") !== given) {
    const what = branch ? withoutCredentials(request.revision!) : `revision ${given}`;
    throw new Failure(`cannot get ${what}: ${trouble}`, "check it with `svn log`", stderr);
  }
  return local;
}

function unknownBase(request: TreeRequest): never {
  throw new Failure(
    `"${request.revision}" is not an svn revision or branch`,
    `give ${baseOption(request)} a number, HEAD, {DATE}, or ^/branches/NAME with an optional @REV`,
  );
}

/** A project's setting must not be able to send the user's password to another server. */
function urlOf(branch: string, { repository }: Info, request: TreeRequest): string {
  const decoded = (text: string) => text.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent);
  const top = `${decoded(repository)}/`;
  const path = decoded(branch);
  const inside = path.startsWith("^/")
    ? path.slice(2)
    : path.startsWith(top) && path.slice(top.length);
  const names = inside === false
    ? [".."]
    : inside.split("/").filter((name) => name && name !== ".");
  if (!names.includes("..")) return [repository, ...names.map(encodeURIComponent)].join("/");
  throw new Failure(
    `${withoutCredentials(branch)} is not in the project's repository`,
    `give ${baseOption(request)} a path in it, such as ^/branches/NAME`,
  );
}

/** Brings a copy to the destination, which has a revision. */
export async function moveTo(
  copy: Svn,
  { url, revision }: Pick<Destination, "url" | "revision">,
  externals: string[],
  ...flags: string[]
) {
  if (!url) return await update(copy, revision!, externals, flags);
  await copy.run([
    "switch",
    "-q",
    ...flags,
    "--accept",
    "postpone",
    "--ignore-ancestry",
    `${url}@${revision}`,
    ".",
  ]);
}

/** Updates a copy. An external whose own server is out of reach stays as it is. */
async function update(
  copy: Svn,
  revision: string,
  externals: string[],
  more: string[],
): Promise<void> {
  const paths = externals.length > 0 ? ["", ...externals] : [];
  const entries = (await together(paths.map((path) => copy.at(at(copy.folder, path)).info([""]))))
    .flat();
  const others = new Map(entries.map((entry) => [entry.repository, entry]));
  others.delete(entries[0]?.repository ?? "");
  const troubles = await together(
    [...others.values()].map(({ url, revision }) => serverOf(copy, url).trouble(revision)),
  );
  const trouble = troubles.find(Boolean);
  const flags = [...more, "--accept", "postpone", ...trouble ? ["--ignore-externals"] : []];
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

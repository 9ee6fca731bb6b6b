import { Failure } from "../../errors.ts";
import type { RunResult } from "../../process.ts";
import { DAY, lines, SECOND } from "../../text.ts";
import { PROBE_MS, whyUnavailable } from "../probe.ts";
import type { Base } from "../tree.ts";
import { baseOption, doWithoutServer, sourceOf, type TreeRequest } from "../trees.ts";
import { anyOf, Hg } from "./client.ts";

/** As `hg clone` chooses: the bookmark "@", else an open head of the default branch. */
const LINES = {
  "@": "present(bookmark('literal:@'))",
  "default": "head() and not closed() and present(branch('literal:default'))",
};

export interface FreshBase {
  base: Base;
  /** A newer changeset, which only the server has. */
  newer?: Base;
}

export async function freshBase(
  user: Hg,
  request: TreeRequest,
): Promise<FreshBase | undefined> {
  for (const [label, heads] of Object.entries(LINES)) {
    const onLine = label === "@" ? "" : " and present(branch('literal:default'))";
    const [found] = await user.log(
      `max(public() and ::(${heads})${onLine})`,
      "{node} {date|hgdate}",
    );
    if (!found) continue;
    const [revision = "", seconds] = found.split(" ");
    const isOld = request.mustBeNewest || Date.now() - Number(seconds) * SECOND > DAY;
    const base: Base = { revision, label, source: "fresh" };
    const newer = isOld && !request.forSpare ? await newerOnServer(user, base, request) : undefined;
    // A server that does not publish has drafts, which the user may have pulled.
    const isHere = newer && (await user.log(anyOf([newer.revision]))).length > 0;
    return isHere ? { base: newer } : { base, newer };
  }
  if ((await user.log("first(public())")).length > 0) {
    user.system.note("the default branch has no open head, so the base is your own changeset");
  }
  return undefined;
}

const nodeIn = (answer?: RunResult) => /^[0-9a-f]{40}$/m.exec(answer?.stdout ?? "")?.[0];

async function newerOnServer(
  user: Hg,
  base: Base,
  request: TreeRequest,
): Promise<Base | undefined> {
  const { label } = base;
  const answer = await probeServer(user, label);
  const node = nodeIn(answer);
  if (!answer || node === base.revision) return undefined;
  if (node) {
    // The server may have gained the bookmark since the last pull.
    const marked = label === "@" ? node : nodeIn(await probeServer(user, "@"));
    const newer = { ...base, revision: marked ?? node, label: marked ? "@" : label };
    const isBehind =
      (await user.log(`(${anyOf([newer.revision])}) and ::${base.revision}`)).length > 0;
    return isBehind && newer.label === label ? undefined : newer;
  }
  // A bookmark may be the user's own.
  if (label === "@" && /unknown revision/.test(answer.stderr)) return undefined;
  doWithoutServer(user.system, request, whyUnavailable(answer), label);
}

/** Undefined if the project has no server. */
export async function probeServer(user: Hg, revision: string): Promise<RunResult | undefined> {
  if (!(await user.paths()).some(([name]) => name === "default")) return undefined;
  return await user.try(
    ["identify", "--debug", "--id", `--rev=${revision}`, "default"],
    [],
    PROBE_MS,
  );
}

/** Moves a new clone on to a changeset from the server. The user's own repository stays as it is. */
export async function advance(clone: Hg, node: string): Promise<boolean> {
  const pulled = await clone.try(["pull", "-q", "--rev", node]);
  if (pulled.code === 0) await clone.run(["update", "-q", "--clean", "--rev", node]);
  else clone.system.note(`${whyUnavailable(pulled)}, so the base is a local changeset`);
  return pulled.code === 0;
}

export async function callerBase(
  caller: Hg,
  request: TreeRequest,
): Promise<Base> {
  const given = request.revision;
  const source = sourceOf(request);
  if (given === undefined) {
    return { revision: (await caller.log("."))[0]!, label: ".", source };
  }
  const outcome = await caller.try(["log", `--rev=${given}`, "--template={node}\n"]);
  const revision = lines(outcome.stdout).at(-1);
  if (revision && /^(?!f+$)[0-9a-f]{40}$/.test(revision)) {
    return { revision, label: given, source };
  }
  const hint = `give ${baseOption(request)} a branch, bookmark, tag or changeset`;
  throw new Failure(`hg knows no revision "${given}"`, hint, outcome.stderr);
}

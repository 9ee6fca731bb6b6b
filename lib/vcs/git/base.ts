import { join } from "@std/path";
import { Failure } from "../../errors.ts";
import { modifiedAt, textOf } from "../../files/read.ts";
import type { RunResult } from "../../process.ts";
import { DAY, lines } from "../../text.ts";
import { PROBE_MS, troubleIn, whyUnavailable } from "../probe.ts";
import type { Base } from "../tree.ts";
import {
  baseOption,
  doWithoutServer,
  requestNumberIn,
  sourceOf,
  type TreeRequest,
} from "../trees.ts";
import { type CallOptions, type Config, Git, type GitProject } from "./client.ts";
import { defaultTips } from "./merged.ts";

/** `isCallers` says that the caller, and not the server, had the say. */
export async function resolveBase(
  git: GitProject,
  request: TreeRequest,
  refs: Refs,
): Promise<{ base: Base; isCallers: boolean }> {
  const caller = git.checkout.at(request.caller);
  const number = requestNumberIn(request.name);
  if (request.revision !== undefined) {
    await refresh(git, request, request.revision);
    const revision = await caller.commit(request.revision);
    if (revision) {
      return {
        base: { revision, label: request.revision, source: sourceOf(request) },
        isCallers: true,
      };
    }
    throw new Failure(
      `git knows no commit "${request.revision}"`,
      `give ${baseOption(request)} a branch, tag or commit, and fetch it first if it is remote`,
    );
  }
  if (number) return { base: await pullRequest(git, number), isCallers: false };
  const fresh = request.baseRef === "fresh" && await freshBase(git, request, refs);
  if (fresh) return { base: fresh, isCallers: false };
  const revision = await caller.commit("HEAD");
  if (revision) {
    return { base: { revision, label: "HEAD", source: request.baseRef }, isCallers: true };
  }
  // Let git explain a repository that it will not open.
  await caller.run(["rev-parse", "--git-dir"]);
  throw new Failure(`${request.caller} has no commit to start from`, "make a first commit");
}

/** A standing base on the server is kept as fresh as the default branch is. */
async function refresh(git: GitProject, request: TreeRequest, revision: string): Promise<void> {
  const branch = /^origin\/(?!HEAD$)([^\s~^:?*[\\@]+)$/.exec(revision)?.[1];
  if (!branch || request.forSpare) return;
  if (!request.mustBeNewest && (!request.isSetting || wasJustFetched(git, branch))) return;
  const ref = `refs/heads/${branch}`;
  const probe = await probeOrigin(git.withRemotes, await git.config(), [ref]);
  const outcome = probe.code === 0 && probe.stdout ? await fetchOrigin(git, ref, branch) : probe;
  const trouble = troubleIn(outcome) ?? (!probe.stdout && `origin has no branch ${branch}`);
  if (trouble) {
    doWithoutServer(git.system, request, trouble, revision, probe.code === 0 && !probe.stdout);
  }
}

async function freshBase(git: GitProject, request: TreeRequest, refs: Refs) {
  const config = await git.config();
  const cached = DEFAULT_REFS.map((ref) => refs.get(ref)).find(Boolean);
  const { note } = git.system;
  if (!config.has("remote.origin.url")) {
    const hasRemote = [...config.keys()].some((key) => /^remote\..*\.url$/.test(key));
    if (hasRemote && !request.forSpare) {
      note('there is no remote "origin", so the base is the local HEAD');
    }
    return undefined;
  }
  // The user's origin/HEAD may have been set to another branch on purpose.
  const chosen = refs.get(`${ORIGIN}HEAD`)?.label.replace("origin/", "");
  if (request.forSpare || (chosen && !request.mustBeNewest && wasJustFetched(git, chosen))) {
    return cached;
  }

  const fallBack = (why: string) => {
    doWithoutServer(git.system, request, why, cached?.label ?? "HEAD");
    return cached;
  };
  const probe = await probeOrigin(git.withRemotes, config, [
    "HEAD",
    ...chosen ? [`refs/heads/${chosen}`] : [],
  ]);
  if (probe.code !== 0) return fallBack(whyUnavailable(probe));
  const branch = probe.stdout.includes(`\trefs/heads/${chosen}\n`)
    ? chosen
    : /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(probe.stdout)?.[1];
  if (!branch) return fallBack("the server names no default branch");
  const fetched = await fetchOrigin(git, `refs/heads/${branch}`, branch);
  if (fetched.code !== 0) return fallBack(whyUnavailable(fetched));
  if (branch !== chosen) {
    if (chosen) note(`origin no longer has ${chosen}, so the base is origin/${branch}`);
    await git.repository.try(["symbolic-ref", `${ORIGIN}HEAD`, ORIGIN + branch]);
  }
  return await remoteBase(git, branch);
}

/** A fetch that failed, or was for another branch, leaves this file new too. */
function wasJustFetched(git: GitProject, branch: string): boolean {
  const file = join(git.common, "FETCH_HEAD");
  return Date.now() - modifiedAt(file) <= DAY &&
    !!textOf(file)?.includes(`\tbranch '${branch}' of `);
}

const ORIGIN = "refs/remotes/origin/";
export const DEFAULT_REFS = ["HEAD", "main", "master"].map((name) => ORIGIN + name);

/** The refs that exist, each as a base. */
export type Refs = Map<string, Base>;

export async function readRefs(git: GitProject, refs: string[]): Promise<Refs> {
  const format = "--format=%(refname) %(objectname) %(symref)";
  return new Map(
    lines(await git.repository.run(["for-each-ref", format, ...refs])).map((line) => {
      const [ref = "", revision = "", target] = line.split(" ");
      return [ref, {
        revision,
        label: (target || ref).replace("refs/remotes/", ""),
        source: "fresh",
      }];
    }),
  );
}

const remoteBase = async (git: GitProject, name: string) =>
  (await readRefs(git, [ORIGIN + name])).get(ORIGIN + name);

/** Every tip of a request that was ever fetched. A prune or a later fetch leaves these alone. */
const REQUESTS = "refs/wthook/requests/";

async function pullRequest(git: GitProject, number: string): Promise<Base> {
  const config = await git.config();
  const refs = [`refs/pull/${number}/head`, `refs/merge-requests/${number}/head`];
  const failure = (why: string, detail?: string) =>
    new Failure(
      `cannot fetch pull request ${number}: ${why}`,
      "check the number and `git fetch origin`, or use a name other than pr-N",
      detail,
    );
  if (!config.has("remote.origin.url")) throw failure('there is no remote "origin"');
  const probe = await probeOrigin(git.withRemotes, config, refs);
  if (probe.code !== 0) throw failure(whyUnavailable(probe), probe.stderr);
  const ref = refs.find((ref) => probe.stdout.includes(`\t${ref}\n`));
  if (!ref) throw failure("origin has no such pull or merge request");
  // FETCH_HEAD's age stands for that of the default branch.
  const fetched = await fetchOrigin(git, ref, `pull/${number}`, "--no-write-fetch-head");
  const base = fetched.code === 0 && await remoteBase(git, `pull/${number}`);
  if (!base) throw failure("git fetch failed", fetched.stderr);
  await git.repository.run(["update-ref", REQUESTS + base.revision, base.revision]);
  return { ...base, source: "request" };
}

/** Keeps ssh from trying an empty password, unless the user has chosen the ssh command. */
export function remoteOptions(git: Git, config: Config): CallOptions {
  const { GIT_SSH, GIT_SSH_COMMAND } = git.system.env;
  const chosen = GIT_SSH ?? GIT_SSH_COMMAND ?? config.get("core.sshcommand");
  return { config: chosen ? [] : ["core.sshCommand=ssh -o BatchMode=yes"] };
}

export function probeOrigin(git: Git, config: Config, refs: string[]): Promise<RunResult> {
  const options = { ...remoteOptions(git, config), timeoutMs: PROBE_MS };
  return git.try(["ls-remote", "--symref", "origin", ...refs], options);
}

function fetchOrigin(
  git: GitProject,
  ref: string,
  name: string,
  ...flags: string[]
): Promise<RunResult> {
  const quiet = ["-q", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-gc"];
  const args = ["fetch", ...quiet, ...flags, "origin", `+${ref}:refs/remotes/origin/${name}`];
  const fetch = async () =>
    git.withRemotes.try(args, remoteOptions(git.repository, await git.config()));
  return git.context.exclusive("fetch", async () => {
    const outcome = await fetch();
    // A worktree that is being added has no valid HEAD for a moment, which fails a fetch.
    return /worktrees\//.test(outcome.stderr) ? await git.withEntries(fetch) : outcome;
  });
}

/** Whether the commit holds a pull request that neither the user nor the default branch has taken. */
export async function holdsRequest(git: GitProject, commit: string): Promise<boolean> {
  const list = ["for-each-ref", "--count=1", `--merged=${commit}`];
  const requests = [REQUESTS, `${ORIGIN}pull/`];
  if (await git.repository.run([...list, ...requests]) === "") return false;
  const trusted = [await git.checkout.commit("HEAD") ?? [], await defaultTips(git.repository)]
    .flat();
  return await git.repository.run([
    ...list,
    ...trusted.map((tip) => `--no-merged=${tip}`),
    ...requests,
  ]) !== "";
}

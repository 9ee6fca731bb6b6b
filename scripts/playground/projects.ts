import { join, toFileUrl } from "@std/path";
import { delay } from "../../lib/process.ts";
import { attempt } from "../shell.ts";
import { type Files, type Playground, writeFiles } from "./home.ts";

const COMMANDS = {
  git: {
    status: ["status", "--porcelain"],
    addAll: ["add", "-A"],
    commit: ["commit", "-qam"],
    push: ["push", "-q", "origin", "HEAD"],
    update: ["pull", "-q", "--rebase", "--autostash"],
    revision: ["rev-parse", "HEAD"],
  },
  svn: {
    status: ["status"],
    addAll: ["add", "-q", "--force", "."],
    commit: ["commit", "-qm"],
    push: ["update", "-q"],
    update: ["update", "-q"],
    revision: ["info", "--show-item", "revision", "--no-newline"],
  },
  hg: {
    status: ["status"],
    addAll: ["addremove", "-q"],
    commit: ["commit", "-qm"],
    push: ["push", "-q"],
    update: ["pull", "-qu"],
    revision: ["log", "-r.", "-T{node}"],
  },
};

export type VcsName = keyof typeof COMMANDS;
export const VCS_NAMES = Object.keys(COMMANDS) as VcsName[];

/** A checkout or a worktree, driven by the system's own program. */
export class Checkout {
  constructor(
    readonly playground: Playground,
    readonly vcs: VcsName,
    readonly path: string,
    readonly server: string,
  ) {}

  at(path: string): Checkout {
    return new Checkout(this.playground, this.vcs, path, this.server);
  }

  file(path: string): string {
    return join(this.path, path);
  }

  write(files: Files): void {
    writeFiles(this.path, files);
  }

  read(path: string): string {
    return Deno.readTextFileSync(this.file(path));
  }

  run(...args: string[]): Promise<string> {
    return this.playground.sh(this.path, this.vcs, ...args);
  }

  status = () => this.run(...COMMANDS[this.vcs].status);
  addAll = () => this.run(...COMMANDS[this.vcs].addAll);
  update = () => this.run(...COMMANDS[this.vcs].update);
  revision = () => this.run(...COMMANDS[this.vcs].revision);

  get hasLocalCommits(): boolean {
    return this.vcs !== "svn";
  }

  async move(from: string, to: string): Promise<void> {
    await this.run("mv", from, to);
  }

  /** Commits the pending changes, and these files along with all other new ones. */
  async commit(files?: Files, message = "Change"): Promise<void> {
    if (files) {
      this.write(files);
      await this.addAll();
    }
    await this.run(...COMMANDS[this.vcs].commit, message);
  }

  async publish(files?: Files): Promise<void> {
    await this.commit(files);
    await this.run(...COMMANDS[this.vcs].push);
  }

  /** Sets the project's ignore patterns, as a pending change. */
  async ignore(patterns: string[]): Promise<void> {
    const list = `${patterns.join("\n")}\n`;
    if (this.vcs === "svn") await this.run("propset", "-q", "svn:global-ignores", list, ".");
    else {this.write(
        this.vcs === "git" ? { ".gitignore": list } : { ".hgignore": `syntax: glob\n${list}` },
      );}
  }

  /** Another checkout from the same server. */
  async colleague(name: string): Promise<Checkout> {
    const path = this.playground.path(name);
    await this.playground.sh(
      this.playground.folder,
      this.vcs,
      this.vcs === "svn" ? "checkout" : "clone",
      "-q",
      this.server,
      path,
    );
    return this.at(path);
  }
}

export interface ProjectOptions {
  name?: string;
  ignored?: string[];
  /** For svn: serve the repository on loopback. */
  svnserve?: boolean;
}

/** A server repository and the user's checkout of it, with the files published. */
export async function makeProject(
  playground: Playground,
  vcs: VcsName,
  files: Files | ((folder: string) => void),
  options: ProjectOptions = {},
) {
  const { name = `${vcs}-project`, ignored = [] } = options;
  const storage = playground.path(`${name}.server`);
  const run = (...argv: string[]) => playground.sh(playground.folder, ...argv);
  let server = storage;
  let stopServer;
  if (vcs === "git") await run("git", "init", "-q", "--bare", storage);
  if (vcs === "hg") await run("hg", "init", storage);
  if (vcs === "svn") {
    await run("svnadmin", "create", storage);
    await run("svn", "mkdir", "-qm", "Layout", `${toFileUrl(storage).href}/trunk`);
    server = `${toFileUrl(storage).href}/trunk`;
    if (options.svnserve) ({ server, stop: stopServer } = await serveSvn(playground, storage));
  }
  const checkout = await new Checkout(playground, vcs, "", server).colleague(name);
  if (typeof files === "function") files(checkout.path);
  else checkout.write(files);
  if (ignored.length > 0) await checkout.ignore(ignored);
  await checkout.publish({});
  if (vcs === "git") await checkout.run("remote", "set-head", "origin", "main");
  return withServer(checkout, storage, stopServer);
}

export function withServer(
  checkout: Checkout,
  storage: string,
  stopServer = () => Deno.rename(storage, `${storage}.off`),
) {
  return Object.assign(checkout, { storage, stopServer });
}

async function serveSvn(playground: Playground, storage: string) {
  writeFiles(storage, {
    "conf/svnserve.conf": "[general]\nanon-access = write\npassword-db = passwd\n",
    "conf/passwd": "[users]\ntester = password\n",
  });
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = listener.addr;
  listener.close();
  const address = ["--listen-host", "127.0.0.1", "--listen-port", String(port)];
  const { stop } = playground.background([
    "svnserve",
    "-d",
    "--foreground",
    "-r",
    storage,
    ...address,
  ]);
  const server = `svn://127.0.0.1:${port}/trunk`;
  for (
    let tries = 0;
    (await attempt(["svn", "info", server], playground.options())).code !== 0;
    tries++
  ) {
    if (tries === 100) throw new Error("svnserve did not start");
    await delay(50);
  }
  return { server, stop };
}

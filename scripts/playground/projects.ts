import { moveTree } from "../../lib/files/write.ts";
import { isAtOrBelow } from "../../lib/files/paths.ts";
import { relative } from "@std/path";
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
    revert: ["reset", "-q", "--hard"],
    delete: ["rm", "-qr"],
    revision: ["rev-parse", "HEAD"],
  },
  svn: {
    status: ["status"],
    addAll: ["add", "-q", "--force", "."],
    commit: ["commit", "-qm"],
    push: ["update", "-q"],
    update: ["update", "-q"],
    revert: ["revert", "-qR", "."],
    delete: ["delete", "-q"],
    revision: ["info", "--show-item", "revision", "--no-newline"],
  },
  hg: {
    status: ["status"],
    addAll: ["addremove", "-q"],
    commit: ["commit", "-qm"],
    push: ["push", "-q"],
    update: ["pull", "-qu"],
    revert: ["update", "-qC", "."],
    delete: ["remove", "-q"],
    revision: ["log", "-r.", "-T{node}"],
  },
  jj: {
    status: ["diff", "--summary"],
    addAll: ["util", "snapshot"],
    commit: ["commit", "-m"],
    push: ["git", "push", "--bookmark=main"],
    update: ["rebase", "--onto=main@origin"],
    revert: ["restore"],
    delete: [],
    revision: ["log", "--no-graph", "-r@-", "-Tcommit_id"],
  },
};

type System = keyof typeof COMMANDS;
export type VcsName = System | "none" | "folder";
export const VCS_NAMES = [...Object.keys(COMMANDS), "none", "folder"] as VcsName[];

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

  protected do(what: keyof typeof COMMANDS.git, ...more: string[]): Promise<string> {
    return this.run(...COMMANDS[this.vcs as System][what], ...more);
  }

  status = () => this.do("status");
  addAll = () => this.do("addAll");
  revision = () => this.do("revision");
  /** Drops all pending changes. */
  revert = () => this.do("revert");
  update = async () => {
    if (this.vcs === "jj") await this.run("git", "fetch");
    return await this.do("update");
  };

  get hasLocalCommits(): boolean {
    return ["git", "hg", "jj"].includes(this.vcs);
  }

  /** Schedules a file, even if it is ignored. */
  async add(path: string): Promise<void> {
    const force = { git: ["add", "-f"], jj: ["file", "track", "--include-ignored"] };
    await this.run(...force[this.vcs as keyof typeof force] ?? ["add"], path);
  }

  /** Tells the system that a conflict is settled. */
  async resolve(path: string): Promise<void> {
    const words = {
      git: ["add"],
      svn: ["resolve", "--accept=working"],
      hg: ["resolve", "--mark"],
    }[this.vcs as string];
    if (words) await this.run(...words, path);
  }

  async move(from: string, to: string): Promise<void> {
    if (this.vcs === "jj" || this.vcs === "none") moveTree(this.file(from), this.file(to));
    else await this.run("mv", from, to);
  }

  async delete(path: string): Promise<void> {
    if (this.vcs === "jj" || this.vcs === "none") {
      Deno.removeSync(this.file(path), { recursive: true });
    } else await this.do("delete", path);
  }

  /** Commits the pending changes, and these files along with all other new ones. */
  async commit(files?: Files, message = "Change"): Promise<void> {
    if (files) {
      this.write(files);
      await this.addAll();
    }
    await this.do("commit", message);
  }

  async publish(files?: Files): Promise<void> {
    await this.commit(files);
    if (this.vcs === "jj") await this.run("bookmark", "set", "main", "--revision=@-");
    await this.do("push");
  }

  /** Sets the project's ignore patterns, as a pending change. */
  async ignore(patterns: string[]): Promise<void> {
    const list = `${patterns.join("\n")}\n`;
    if (this.vcs === "svn") await this.run("propset", "-q", "svn:global-ignores", list, ".");
    else if (this.vcs === "hg") this.write({ ".hgignore": `syntax: glob\n${list}` });
    else this.write({ ".gitignore": list });
  }

  /** Another checkout from the same server. */
  async colleague(name: string): Promise<Checkout> {
    const path = this.playground.path(name);
    const clone = this.vcs === "jj"
      ? ["git", "clone", "--colocate"]
      : [this.vcs === "svn" ? "checkout" : "clone", "-q"];
    await this.playground.sh(this.playground.folder, this.vcs, ...clone, this.server, path);
    return this.at(path);
  }
}

/** A Perforce workspace, as far as there can be one with no server: all in it is as good as submitted. */
class PlainFolder extends Checkout {
  override at(path: string): Checkout {
    return new PlainFolder(this.playground, "none", path, "");
  }

  protected override do(): Promise<string> {
    return Promise.resolve("");
  }
}

/** Checkouts by their paths, of which "" holds the others. Each command goes to all of them. */
export class CheckoutFolder extends Checkout {
  constructor(playground: Playground, path: string, readonly members: Record<string, Checkout>) {
    super(playground, "folder", path, Object.values(members)[0]!.server);
  }

  get settings(): object {
    return { members: Object.keys(this.members).filter(Boolean) };
  }

  override at(path: string): Checkout {
    const moved = Object.entries(this.members).map((
      [name, one],
    ) => [name, one.at(join(path, name))]);
    return new CheckoutFolder(this.playground, path, Object.fromEntries(moved));
  }

  async #inEach(act: (member: Checkout, name: string) => Promise<string | void>): Promise<string> {
    const outputs = [];
    for (const [name, member] of Object.entries(this.members)) {
      outputs.push(await act(member, name));
    }
    return outputs.filter(Boolean).join("\n");
  }

  override status = () => this.#inEach((member) => member.status());
  override addAll = () => this.#inEach((member) => member.addAll());
  override update = () => this.#inEach((member) => member.update());
  override revert = () => this.#inEach((member) => member.revert());
  override revision = () => this.#inEach((member) => member.revision());

  #ownerOf(path: string): [string, Checkout] {
    return Object.entries(this.members).findLast(([name]) => isAtOrBelow(name, path))!;
  }

  override async move(from: string, to: string): Promise<void> {
    const [name, member] = this.#ownerOf(from);
    if (this.#ownerOf(to)[1] === member) {
      return await member.move(relative(name, from), relative(name, to));
    }
    moveTree(this.file(from), this.file(to));
    await this.addAll();
  }

  override resolve(path: string): Promise<void> {
    const [name, member] = this.#ownerOf(path);
    return member.resolve(relative(name, path));
  }

  override delete(path: string): Promise<void> {
    const [name, member] = this.#ownerOf(path);
    return member.delete(relative(name, path));
  }

  async #finish(how: "commit" | "publish", files?: Files): Promise<void> {
    this.write(files ?? {});
    if (files) await this.addAll();
    await this.#inEach(async (member) => {
      if (/^[^?]/m.test(await member.status())) await member[how]();
    });
  }

  override commit(files?: Files): Promise<void> {
    return this.#finish("commit", files);
  }

  override publish(files?: Files): Promise<void> {
    return this.#finish("publish", files);
  }

  override async colleague(name: string): Promise<Checkout> {
    await this.#inEach(async (member, path) => void await member.colleague(join(name, path)));
    return this.at(this.playground.path(name));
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
): Promise<ReturnType<typeof withServer>> {
  const { name = `${vcs}-project`, ignored = [] } = options;
  const storage = playground.path(`${name.replace(/(?<=project)\//, "-")}.server`);
  if (vcs === "none" || vcs === "folder") {
    const project = vcs === "none"
      ? plainFolder(playground, name, ignored)
      : await nestedCheckouts(playground, name, ignored);
    if (typeof files === "function") files(project.path);
    await project.publish(typeof files === "function" ? {} : files);
    return withServer(project, storage);
  }
  const run = (...argv: string[]) => playground.sh(playground.folder, ...argv);
  let server = storage;
  let stopServer;
  if (vcs === "git" || vcs === "jj") await run("git", "init", "-q", "--bare", storage);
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

function plainFolder(playground: Playground, name: string, ignored: string[]): Checkout {
  const project = new PlainFolder(playground, "none", playground.path(name), "");
  project.write({ ".p4config": "P4CLIENT=tester\n", ".p4ignore": ignored.join("\n") });
  return project;
}

/** A git checkout with an svn one at src, and another git one at docs. */
async function nestedCheckouts(
  playground: Playground,
  name: string,
  ignored: string[],
): Promise<Checkout> {
  const settings = { ".claude/wthook.json": '{"members": ["src", "docs"]}' };
  const members = {
    "": await makeProject(playground, "git", settings, {
      name,
      ignored: [...ignored, "/src", "/docs"],
    }),
    "src": await makeProject(playground, "svn", {}, { name: `${name}/src`, ignored }),
    "docs": await makeProject(playground, "git", {}, {
      name: `${name}/docs`,
      ignored: [...ignored, "*.tmp"],
    }),
  };
  return new CheckoutFolder(playground, playground.path(name), members);
}

/** A folder that is in no project, with a checkout of each system under its name. */
export async function sideBySide(
  playground: Playground,
  systems: Record<string, VcsName>,
  files: Files | ((folder: string) => void),
  options: ProjectOptions = {},
): Promise<CheckoutFolder> {
  const members: Record<string, Checkout> = {};
  const { name: top = "side-by-side-project" } = options;
  Deno.mkdirSync(playground.path(top));
  for (const [name, vcs] of Object.entries(systems)) {
    members[name] = await makeProject(playground, vcs, files, {
      ...options,
      name: `${top}/${name}`,
    });
  }
  return new CheckoutFolder(playground, playground.path(top), members);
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

import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import { at } from "../../lib/files/paths.ts";
import { exists, namesIn } from "../../lib/files/read.ts";
import { walk } from "../../lib/files/walk.ts";
import { delay } from "../../lib/process.ts";
import { RUNTIME_FLAGS } from "../../lib/sandbox/permissions.ts";
import { asByteString, DAY } from "../../lib/text.ts";
import { isAmongTrees } from "../../lib/vcs/include_list.ts";
import { METADATA_FOLDERS } from "../../lib/vcs/metadata.ts";
import { BUNDLE, EXECUTABLE } from "../../scripts/compile.ts";
import { Playground, writeFiles } from "../../scripts/playground/home.ts";
import { attempt } from "../../scripts/shell.ts";
import { sharedProject, TEMPLATES } from "./templates.ts";

export { exists, writeFiles };

export const SYSTEMS = ["git", "svn", "hg"];
export const KINDS = [...SYSTEMS, "jj", "none", "folder"];
export const IS_WINDOWS = Deno.build.os === "windows";
/** The Windows lab has no compiled wthook. */
const IN_LAB = IS_WINDOWS && Deno.env.has("WINEPREFIX");
/** Nor has it hg, or a git with submodules or HTTP. */
const LAB_GAPS = /^(hg|jj):|submodule|^git: refused credentials/;
export const IS_STRESS = Boolean(Deno.env.get("WTHOOK_TEST_STRESS"));
export const IS_BUNDLE = IN_LAB || Deno.env.get("WTHOOK_TEST_SUBJECT") === "bundle";
export const WTHOOK = IS_BUNDLE ? [Deno.execPath(), "run", ...RUNTIME_FLAGS, BUNDLE] : [EXECUTABLE];

export const AGENT = "agent-a0123456789abcdef";
export const numbered = (count) =>
  Array.from({ length: count }, (_, line) => `line ${line + 1}\n`).join("");
export const FILES = {
  "README.md": "readme\n",
  "src/main.txt": numbered(30),
  "docs/guide.txt": "guide\n",
};
export const IGNORED = [".env", "*.log", "node_modules", "build"];

/** Enough files for hg to copy them rather than check them out. */
export const MANY_FILES = Object.fromEntries(
  Array.from(
    { length: 240 },
    (_, index) => [`bulk/${index % 6}/file${index}.txt`, `bulk ${index}\n`],
  ),
);

/** A playground with what the tests ask of it again and again. */
export class World extends Playground {
  constructor() {
    super(WTHOOK);
    // With a cache of its own, Deno would take twice as long for each test's first calls.
    if (IS_BUNDLE && TEMPLATES) this.env.DENO_DIR = join(TEMPLATES, "deno");
    this.settings({});
  }

  /** Spares would come and go with the machine's load, so they are off unless a test asks. */
  override settings(values) {
    super.settings({ spares: 0, ...values });
  }

  claudeSettings(worktree) {
    writeFiles(this.config, { "settings.json": JSON.stringify({ worktree }) });
  }

  project(vcs, files = {}, options = {}) {
    return sharedProject(this, vcs, { ...FILES, ...files }, { ignored: IGNORED, ...options });
  }

  tryCreate(project, name, options = {}) {
    return this.hook("WorktreeCreate", { name, cwd: project.path }, {
      cwd: project.path,
      ...options,
    });
  }

  async create(project, name = "task", options = {}) {
    return project.at(pathIn(await this.tryCreate(project, name, options)));
  }

  tryRemove(tree, fields = {}, options = {}) {
    return this.hook("WorktreeRemove", { worktree_path: tree.path, ...fields }, options);
  }

  async remove(tree, fields = {}) {
    assertEquals(succeeded(await this.tryRemove(tree, fields)), "");
    assert(!exists(tree.path), `${tree.path} is still there`);
  }

  cli(project, ...args) {
    return this.wthook(args, { cwd: project.path });
  }

  async restore(project, name = "task") {
    return project.at(pathIn(await this.cli(project, "restore", name)));
  }

  async gc() {
    return succeeded(await this.wthook(["gc"]));
  }

  /** Has clean-up run as it does after an event, and waits for it. */
  async sweepInBackground() {
    succeeded(await this.hook("SessionEnd", {}));
    await eventually(() => namesIn(this.state("jobs")).length === 0, "the background to start");
    succeeded(await this.wthook(["gc", "--dry-run"]));
  }

  async list() {
    return JSON.parse(succeeded(await this.wthook(["list", "--all", "--json"])));
  }

  async states() {
    return (await this.list()).map(({ name, state }) => `${name} ${state}`.trim()).sort();
  }

  async workOf(name = "task") {
    return (await this.list()).find((item) => item.name === name).work;
  }

  state(...names) {
    return join(this.root, ".wthook", ...names);
  }

  log() {
    return Deno.readTextFileSync(this.state("log"));
  }

  recordFiles() {
    return namesIn(this.state("records")).map((name) => this.state("records", name));
  }

  async age(days) {
    await this.gc();
    this.backdate(days);
  }

  /** Moves every recorded time into the past. */
  backdate(days) {
    // A kill may have left a half-written draft beside a record.
    for (const file of this.recordFiles().filter((file) => file.endsWith(".json"))) {
      const record = JSON.parse(Deno.readTextFileSync(file));
      for (const key of ["createdAt", "usedAt", "removedAt", "checkedAt"]) {
        record[key] &&= record[key] - days * DAY;
      }
      Deno.writeTextFileSync(file, JSON.stringify(record));
    }
  }

  /** A process that does nothing, to stand for a client or to sit in a folder. */
  idler(cwd = this.folder) {
    return this.background([Deno.execPath(), "eval", "setTimeout(() => {}, 600000)"], { cwd });
  }

  /** Fails if any tree, record or scratch folder is left. */
  async assertNothingLeft() {
    await this.gc();
    for (const area of ["records", "trash", "spares", "manifests", "scratch", "jobs"]) {
      assertEquals(namesIn(this.state(area)), [], area);
    }
  }
}

const PLACES = {
  anywhere: true,
  windows: IS_WINDOWS,
  posix: !IS_WINDOWS,
  linux: Deno.build.os === "linux",
};

function define(place) {
  const test = (name, body, ignore = false) =>
    Deno.test({
      name,
      ignore: ignore || !PLACES[place] || (IN_LAB && LAB_GAPS.test(name)),
      sanitizeOps: false,
      sanitizeResources: false,
      async fn() {
        const world = new World();
        try {
          await body(world);
        } finally {
          await world.close();
        }
      },
    });
  /** Runs once for each system, with a project made of `files`. */
  test.each = (name, body, { systems = SYSTEMS, files = {}, ignore, ...options } = {}) => {
    for (const vcs of systems) {
      test(
        `${vcs}: ${name}`,
        async (world) => await body(world, await world.project(vcs, files, options)),
        ignore,
      );
    }
  };
  /** The same, for every kind of project. */
  test.every = (name, body, options) => test.each(name, body, { systems: KINDS, ...options });
  test.except = (...kinds) => (name, body, options) =>
    test.each(name, body, { systems: KINDS.filter((kind) => !kinds.includes(kind)), ...options });
  for (const vcs of KINDS) {
    test[vcs] = (name, body, options = {}) => test.each(name, body, { ...options, systems: [vcs] });
  }
  return test;
}

/** `posix` and `linux` are for tests that need a shell, modes, links, signals or mounts. */
export const [test, posix, linux, windows] = ["anywhere", "posix", "linux", "windows"].map(define);

export function succeeded({ code, stdout, stderr }) {
  assertEquals(code, 0, stderr + stdout);
  return stdout;
}

/** Stdout has to be exactly one real absolute path. */
export function pathIn(result) {
  const stdout = succeeded(result);
  assertEquals(stdout, `${Deno.realPathSync(stdout.trim())}\n`);
  return stdout.trim();
}

/** A failure has to give a cause and a next step, and nothing else. */
export function failed({ code, stdout, stderr }, pattern, exitCode = 1) {
  assertEquals([code, stdout], [exitCode, ""], stderr);
  assertMatch(stderr, /^error: .+\n(.*\n)*hint: .+\n$/m);
  assertMatch(stderr, pattern);
  assertNotMatch(stderr, /\n\s+at .*:\d+/);
}

/** Every file and link outside the metadata, with its content and executable bit. */
export function snapshot(root) {
  const found = {};
  walk(root, "", ({ path, name, kind }) => {
    if ([...METADATA_FOLDERS, ".p4config"].includes(name) || isAmongTrees(path)) return false;
    const file = at(root, path);
    if (kind === "link") found[path] = `-> ${Deno.readLinkSync(file)}`;
    if (kind === "file") {
      found[path] = (modeOf(file) & 0o100 ? "x:" : "") + asByteString(Deno.readFileSync(file));
    }
    return true;
  });
  return found;
}

export const modeOf = (path) => Deno.lstatSync(path).mode & 0o777;

export async function eventually(condition, what) {
  for (const deadline = Date.now() + 30_000; !await condition(); await delay(25)) {
    assert(Date.now() < deadline, `timed out waiting for ${what}`);
  }
}

export function writeScript(path, body) {
  writeFiles("/", { [path]: `#!/bin/sh\n${body}\n` });
  Deno.chmodSync(path, 0o755);
}

/** A loopback port that accepts connections and never answers. */
export function silentPort(world) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  world.onClose(() => listener.close());
  return listener.addr.port;
}

export function serve(world, handler) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
  world.onClose(() => server.shutdown());
  return `http://127.0.0.1:${server.addr.port}`;
}

export const editLine = (checkout, number, text, path = "src/main.txt") =>
  checkout.write({
    [path]: checkout.read(path).replace(
      new RegExp(`^line ${number}\\b.*`, "m"),
      `line ${number} ${text}`,
    ),
  });

export const stateOf = async (checkout) => [snapshot(checkout.path), await checkout.status()];

/** The words that run a command with no more rights over files than a plain user has. */
export const UNPRIVILEGED = Deno.build.os === "linux" && Deno.uid() === 0
  ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
  : [];

/** Runs a command of the system's that is to stop on a conflict, and for no other reason. */
export async function untilConflict(checkout, ...args) {
  const argv = [checkout.vcs, ...args];
  const { stdout, stderr } = await attempt(
    argv,
    checkout.playground.options({ cwd: checkout.path }),
  );
  assertMatch(stdout + stderr, /conflict/i);
}

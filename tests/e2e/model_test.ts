// Random command sequences against a model, checking after each step that wthook stayed inside its
// root, lost no work, and left the user's checkout alone.
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { deleteTree } from "../../lib/files/delete.ts";
import {
  exists,
  IS_STRESS,
  KINDS,
  snapshot,
  succeeded,
  World,
  writeFiles,
} from "../support/harness.ts";

const name = fc.constantFrom("a", "b", "wf_c-1");
let edits = 0;

/** `model.active` maps a name to its tree and work; `model.trash` lists removed work, oldest first. */
const command = (label, check, run) => (...args) => ({
  toString: () => `${label}(${args})`,
  check: (model) => check(model, ...args),
  async run(model, real) {
    await run(model, real, ...args);
    await assertPromises(model, real);
  },
});
const always = () => true;
const isActive = (model, name) => model.active.has(name);
const hasWork = ({ work }) => Object.keys(work).length > 0;

const create = command("create", always, async (model, { world, project }, name) => {
  const tree = await world.create(project, name, { env: { CLAUDE_PID: String(Deno.pid) } });
  if (!model.active.has(name)) model.active.set(name, { name, tree, work: {} });
  assertEquals(tree.path, model.active.get(name).tree.path);
});

const edit = command("edit", isActive, async (model, _, name, file, schedule) => {
  const { tree, work } = model.active.get(name);
  work[file] = `edit ${edits++}\n`;
  tree.write(work);
  if (schedule) await tree.addAll();
});

const remove = command("remove", isActive, async (model, { world, project }, name, fromInside) => {
  const entry = model.active.get(name);
  const stays = fromInside && project.vcs !== "git" && hasWork(entry);
  const result = await world.tryRemove(entry.tree, {
    cwd: fromInside ? entry.tree.path : project.path,
  });
  assertEquals(result.code, stays ? 1 : 0, result.stderr);
  if (stays) return;
  model.active.delete(name);
  if (hasWork(entry)) model.trash.push(entry);
});

const restore = command(
  "restore",
  (model) => model.trash.length > 0,
  async (model, { world, project }) => {
    await world.gc();
    const entry = model.trash.pop();
    const tree = await world.restore(project, entry.name);
    const given = (await world.list()).find(({ path }) => path === tree.path).name;
    assertEquals(given === entry.name, !model.active.has(entry.name));
    model.active.set(given, { ...entry, name: given, tree });
  },
);

const deleteByHand = command("deleteByHand", isActive, async (model, { world }, name) => {
  await world.gc();
  deleteTree(model.active.get(name).tree.path);
  model.active.delete(name);
});

const gc = command("gc", always, (_, { world }) => world.gc());
const sessionEnd = command("sessionEnd", always, (_, { world }) => world.hook("SessionEnd", {}));
const removeOutside = command("removeOutside", always, async (_, { world, project }, own) => {
  assertEquals(
    (await world.tryRemove({ path: own ? project.path : world.path("bystander") })).code,
    1,
  );
});

async function outside({ world, project }) {
  const files = Object.entries(snapshot(world.folder)).filter(([path]) =>
    !/^home\/(\.claude\/worktrees|\.cache|AppData|Library|deno)/.test(path)
  );
  return [files, await project.status(), await project.revision()];
}

async function assertPromises(model, real) {
  assertEquals(await outside(real), real.outside);
  for (const { tree, work } of model.active.values()) {
    assertEquals(snapshot(tree.path), { ...real.clean, ...work });
  }
  const trashed = (await real.world.list()).filter(({ state, path }) =>
    state === "trashed" && exists(path)
  );
  for (const { name, work } of model.trash) {
    const holds = ({ path }) =>
      Object.entries(work).every(([file, text]) =>
        exists(`${path}/${file}`) && Deno.readTextFileSync(`${path}/${file}`) === text
      );
    assert(
      trashed.some((item) => item.name === name && holds(item)),
      `the work of ${name} is gone`,
    );
  }
}

const file = fc.constantFrom("README.md", "new.txt", "src/deep/new.txt");
const of = (make, ...args) => fc.tuple(...args).map((values) => make(...values));
const creating = of(create, name);
const editing = of(edit, name, file, fc.boolean());
const removing = of(remove, name, fc.boolean());
const COMMANDS = [
  ...[creating, creating, editing, editing, editing, removing, removing, of(restore), of(restore)],
  ...[of(gc), of(sessionEnd), of(deleteByHand, name), of(removeOutside, fc.boolean())],
];

for (const vcs of KINDS) {
  Deno.test(`${vcs}: random command sequences keep the promises`, {
    sanitizeOps: false,
    sanitizeResources: false,
  }, async () => {
    const property = fc.asyncProperty(
      fc.commands(COMMANDS, { maxCommands: 45, size: "max" }),
      async (commands) => {
        const world = new World();
        try {
          const project = await world.project(vcs);
          const real = { world, project, clean: snapshot(project.path) };
          project.write({ "README.md": "pending\n", "stray.txt": "" });
          if (vcs === "none") real.clean = snapshot(project.path);
          writeFiles(world.folder, { "bystander/file": "keep\n" });
          real.outside = await outside(real);
          await fc.asyncModelRun(
            () => ({ model: { active: new Map(), trash: [] }, real }),
            commands,
          );
          succeeded(await world.wthook(["gc"]));
        } finally {
          await world.close();
        }
      },
    );
    await fc.assert(property, {
      seed: 3,
      numRuns: IS_STRESS ? 25 : 3,
      unbiased: true,
      endOnFailure: true,
    });
  });
}

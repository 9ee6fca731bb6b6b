// Random edits on three sides, with random commands between them. Each edit is one tagged line.
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { textOf } from "../../lib/files/read.ts";
import { delay } from "../../lib/process.ts";
import { IS_STRESS, pathIn, posix, succeeded, WTHOOK } from "../support/harness.ts";

const SLOTS = 8;
const PATH = "src/model.txt";
const START = Array.from({ length: SLOTS }, (_, slot) => `top ${slot}\nend ${slot}\n\n`).join("");

const tagsIn = (checkout) => checkout.read(PATH).match(/^(agent|user|upstream) \d+$/gm) ?? [];
const ownedBy = (who, checkout) => tagsIn(checkout).filter((tag) => tag.startsWith(who)).sort();

/** Each side has slots of its own, so there is never a true conflict. The agent's lines touch its earlier ones. */
const SLOTS_OF = { agent: [0, 3, 6], draft: [1], user: [4, 7], upstream: [2, 5] };

const deeds = fc.array(
  fc.tuple(
    fc.constantFrom(
      "agent",
      "agent",
      "agent commits",
      "takes back",
      "user",
      "upstream",
      "apply",
      "apply",
      "undo",
      "publish",
      "update",
      "killed update",
    ),
    fc.nat(999),
  ),
  { minLength: IS_STRESS ? 150 : 16, maxLength: IS_STRESS ? 150 : 16 },
);
const [SEQUENCE] = await fc.sample(fc.noBias(deeds), { seed: 5, numRuns: 1 });

posix.every(
  "no line is lost or doubled, and the user's own never change",
  async (world, project) => {
    const lines = { agent: [], user: [], upstream: [] };
    let count = 0;
    function add(who, checkout, number, slots = SLOTS_OF[who]) {
      const tag = `${who} ${count++}`;
      const slot = slots[number % slots.length];
      checkout.write({ [PATH]: checkout.read(PATH).replace(`end ${slot}\n`, `${tag}\n$&`) });
      lines[who].push(tag);
    }

    add("user", project, 0, SLOTS_OF.draft);
    const tree = project.at(pathIn(await world.cli(project, "create", "task", "--with-changes")));
    const colleague = project.server ? await project.colleague("colleague") : project;
    let delivered = [];
    let beforeLastApply;
    let kills = 0;

    async function upstream(number) {
      await colleague.update();
      add("upstream", colleague, number);
      await colleague.publish();
    }

    const update = () => world.cli(project, "update", "task", ...newest);
    const newest = {
      git: ["--base", "origin/main"],
      hg: ["--base", "default"],
      jj: ["--base", "main@origin"],
    }[project.vcs] ?? [];
    const DEEDS = {
      "agent": (number) => add("agent", tree, number),
      async "agent commits"(number) {
        add("agent", tree, number);
        if (tree.hasLocalCommits) await tree.commit();
      },
      "takes back"(number) {
        const [tag] = lines.agent.splice(number % (lines.agent.length || 1), 1);
        if (tag) tree.write({ [PATH]: tree.read(PATH).replace(`${tag}\n`, "") });
      },
      "user": (number) => add("user", project, number),
      upstream,
      async apply() {
        if (succeeded(await world.cli(project, "apply", "task"))) beforeLastApply = delivered;
        delivered = [...lines.agent];
      },
      async undo() {
        if (!beforeLastApply) return;
        succeeded(await world.cli(project, "apply", "task", "--undo"));
        delivered = beforeLastApply;
        beforeLastApply = undefined;
      },
      async publish(number) {
        add("user", project, number);
        await project.update();
        if (project.vcs === "hg") await project.run("update", "-q");
        await project.publish();
        beforeLastApply = undefined;
      },
      async update() {
        if (project.vcs === "hg") await project.run("pull", "-q");
        succeeded(await update());
      },
      async "killed update"(number) {
        await upstream(number);
        if (project.vcs === "hg") await project.run("pull", "-q");
        const running = world.background([...WTHOOK, "update", "task", ...newest], {
          cwd: project.path,
        });
        let hasEnded = false;
        running.result.then(() => hasEnded = true);
        const isMoving = () =>
          world.recordFiles().some((file) => textOf(file)?.includes("isUpdating"));
        while (!hasEnded && !isMoving()) await delay(1);
        await delay(number % 3 === 0 ? 0 : number % 40).then(running.stop);
        await running.result;
        kills += Number(isMoving());
        succeeded(await world.cli(project, "path", "task"));
      },
    };

    const done = [];
    for (
      const [deed, number] of [...SEQUENCE, ["agent", 1], ["killed update", 0], ["apply"], [
        "publish",
        0,
      ], ["update"]]
    ) {
      done.push(deed);
      await Promise.try(DEEDS[deed], number).catch((error) => {
        throw new Error(
          `after ${done.join(", ")}:\n${error.message}\n${tagsIn(tree)}\n${tagsIn(project)}`,
        );
      });
      const seen = [ownedBy("agent", tree), ownedBy("agent", project), ownedBy("user", project)];
      assertEquals(
        seen,
        [lines.agent, delivered, lines.user].map((tags) => tags.toSorted()),
        done.join(", "),
      );
      for (const checkout of [tree, project]) {
        assertEquals(tagsIn(checkout), [
          ...new Set(tagsIn(checkout)),
        ], done.join(", "));
      }
    }
    assertEquals([tree.read(PATH), ownedBy("upstream", tree)], [
      project.read(PATH),
      lines.upstream.toSorted(),
    ]);
    assert(kills > 0, "no kill landed inside an update");
  },
  { files: { [PATH]: START } },
);

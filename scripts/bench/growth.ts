// The inputs on which diff and apply could grow out of bounds.
import { makeProject } from "../playground/projects.ts";
import { type Playground, writeFiles } from "../playground/home.ts";
import { filesOf, writeSeededTree } from "./trees.ts";

/** The CPU seconds of a command with its children, and its own peak memory. */
async function measured(playground: Playground, cwd: string, argv: string[], exitCodes: number[]) {
  const report = playground.path("time");
  const time = ["/usr/bin/time", "-qo", report, "-f", "%U %S %M"];
  const { code, stderr } = await playground.background([...time, ...argv], { cwd }).result;
  if (!exitCodes.includes(code)) throw new Error(`${argv.join(" ")}: ${stderr}`);
  const [user, system, kilobytes] = Deno.readTextFileSync(report).split(" ").map(Number);
  return [(user! + system!).toFixed(2), (kilobytes! / 1024).toFixed(0)];
}

export async function growth(playground: Playground): Promise<string[][]> {
  const rows: string[][] = [];
  const row = async (title: string, cwd: string, argv: string[], exitCodes = [0]) =>
    rows.push([title, ...await measured(playground, cwd, argv, exitCodes)]);
  const wthook = (...args: string[]) => [...playground.wthookCommand, ...args];
  const create = async (project: { path: string }, name: string) => {
    const { stdout } = await playground.wthook(["create", name], { cwd: project.path });
    await playground.wthook(["gc"]);
    return stdout.trim();
  };
  playground.settings({ spares: 0 });

  const records = Array.from({ length: 40_000 }, (_, id) => id);
  const json = (ids: number[]) =>
    ids.map((id) => `{\n  "id": ${id},\n  "kind": "k${id % 7}",\n  "on": true\n},\n`).join("");
  const sides = {
    base: json(records),
    ours: json(records).replace('"id": 20000,', '"id": -1,'),
    theirs: json(records.map((id) => id * 7919 % records.length)),
  };
  const git = await makeProject(playground, "git", { "data.json": sides.base });
  writeFiles(await create(git, "reorder"), { "data.json": sides.theirs });
  git.write({ "data.json": sides.ours });
  writeFiles(playground.path("sides"), sides);
  await row("200,000 reordered lines: `apply`", git.path, wthook("apply", "reorder"), [0, 1]);
  const mergeFile = ["git", "merge-file", "-q", "ours", "base", "theirs"];
  await row("The same: `git merge-file`", playground.path("sides"), mergeFile, [0, 1, 2]);

  writeFiles(await create(git, "large"), { "large.txt": `${"x".repeat(49)}\n`.repeat(5_000_000) });
  await row(
    "A new text file of 250 MB: `diff --stat`",
    git.path,
    wthook("diff", "large", "--stat"),
  );

  const svn = await makeProject(playground, "svn", (to) => writeSeededTree(to, 15_000, 9000), {
    svnserve: true,
  });
  const tree = svn.at(await create(svn, "many"));
  for (const path of filesOf(tree.path).filter((_, index) => index % 3 === 0)) {
    Deno.writeTextFileSync(tree.file(path), "// changed\n", { append: true });
  }
  await row("svn, 5,000 changed files of 15,000: `apply`", svn.path, wthook("apply", "many"));
  await row("The same: `list`", svn.path, wthook("list"));

  const text = (...edits: string[]) => [...edits, "-", "-", "-", "end\n"].join("\n");
  const everyFile = (content: string) =>
    Object.fromEntries(
      Array.from(
        { length: 3000 },
        (_, index) => [`d${index % 50}/f${index}.txt`, `${index}\n${content}`],
      ),
    );
  for (const vcs of ["git", "svn"] as const) {
    const project = await makeProject(playground, vcs, everyFile(text()), {
      name: `update-${vcs}`,
    });
    const path = await create(project, "again");
    writeFiles(path, everyFile(text("first")));
    await playground.sh(project.path, ...wthook("apply", "again"));
    await project.publish();
    writeFiles(path, everyFile(text("first", "second")));
    await row(
      `${vcs}, 3,000 files edited beside applied lines: \`update\``,
      project.path,
      wthook("update", "again"),
    );
  }
  return rows;
}

// Times wthook against the usual commands, and prints Markdown tables.
//   scripts/run bench [--sizes 50,15000,150000] [--tree FOLDER] [--vcs git,svn,hg,jj,none,folder] [--rounds N] [--quick]
//     [--dependencies] [--only WORD]
// With `--sizes ""`, only the tables that need no tree; `--only` picks among those by title.
// `--dependencies` needs npm's registry.
import { parseArgs } from "@std/cli/parse-args";
import { basename, resolve } from "@std/path";
import { dependencies } from "./bench/dependencies.ts";
import { diskAfterADay } from "./bench/disk.ts";
import { type Figures, markdownTable } from "./bench/figures.ts";
import { growth } from "./bench/growth.ts";
import { pnpmWorkspace } from "./bench/pnpm.ts";
import { Rig } from "./bench/rig.ts";
import { burst, commands, inARow, includes, lifeCycle, longList } from "./bench/scenarios.ts";
import { startUp } from "./bench/start_up.ts";
import { copyRealTree, IGNORED, realFilesOf, writeSeededTree } from "./bench/trees.ts";
import { EXECUTABLE } from "./compile.ts";
import { Playground, writeFiles } from "./playground/home.ts";
import { CheckoutFolder, makeProject, sideBySide, VCS_NAMES } from "./playground/projects.ts";

const flags = parseArgs(Deno.args, {
  string: ["sizes", "tree", "vcs", "rounds", "only"],
  boolean: ["quick", "dependencies"],
});
const listed = (flag: unknown, otherwise: string) =>
  String(flag ?? otherwise).split(",").filter(Boolean);
const systems = VCS_NAMES.filter((vcs) => listed(flags.vcs, VCS_NAMES.join()).includes(vcs));
const real = flags.tree ? [resolve(String(flags.tree))] : [];
const subjects = [
  ...listed(flags.sizes, real.length > 0 ? "" : "50,15000,150000").map(Number)
    .map((size) => ({
      label: "Seeded tree",
      size,
      write: (to: string, parts = 1) => writeSeededTree(to, size / parts, 9000),
    })),
  ...real.map((from) => ({
    label: basename(from),
    size: realFilesOf(from).length,
    write: (to: string, _parts?: number) => copyRealTree(from, to),
  })),
];

const added = (name: string) => (figures: Figures) =>
  (figures.median(name) - figures.median("no include")).toFixed(0);
const ROWS: [string, string, (string | ((figures: Figures) => string))?][] = [
  ["Usual create", "usual create"],
  ["Create, cold", "cold", "usual create"],
  [
    "More than the usual create",
    "cold",
    (figures) => (figures.median("cold") - figures.median("usual create")).toFixed(0),
  ],
  ["Create, spare ready", "warm", "usual create"],
  ["Usual remove", "usual remove"],
  ["Remove", "remove", "usual remove"],
  ["Remove with a check for work", "checked remove", "usual remove"],
  ["`status` in the user's checkout", "own status"],
  ["First `status`, usual", "usual status"],
  ["First `status`, cold", "cold status"],
  ["`status` once the background is done", "settled status"],
  ["First `status`, spare", "warm status"],
  ["8 usual creates at once", "usual burst"],
  ["8 cold creates at once", "burst", "usual burst"],
  ["8 creates at once, after an earlier burst", "warm burst", "usual burst"],
  ["Four members, one create each", "in a row"],
  ["Background CPU after a claim", "warm cpu"],
  ["Background CPU after a remove", "remove cpu"],
  ["Extra disk, usual (MB)", "usual disk"],
  ["Extra disk, tree or spare (MB)", "disk"],
  ["Peak memory of a create (MB)", "memory"],
  ["`wthook warm`", "fill"],
  ["`wthook create`, reopening", "wthook create"],
  ...["list", "show", "diff", "update", "apply", "remove", "restore", "gc"].map((
    name,
  ): [string, string] => [`\`wthook ${name}\``, `wthook ${name}`]),
  ["`wthook list`, 200 trees (CPU)", "long list"],
  ["`cp -a` of 30,000 files", "cp"],
  ["Added by including them", "modules", added("modules")],
  ["Added by one `.env` beside them", "env", added("env")],
];

function cellOf(figures: Figures, name: string, how: typeof ROWS[number][2]): string {
  if (isNaN(figures.median(name))) return "-";
  if (typeof how === "function") return how(figures);
  return how ? figures.against(name, how) : figures.spread(name);
}

for (const { label, size, write } of subjects) {
  const isHuge = size > 50_000;
  const whenLarge = isHuge ? 3 : 5;
  const rounds = Number(flags.rounds ?? (size < 1000 ? 9 : whenLarge));
  const results: Figures[] = [];
  for (const vcs of systems) {
    console.error(`${label}, ${size} files, ${vcs}`);
    const playground = new Playground([EXECUTABLE]);
    try {
      // By default svn would leave out a real tree's compiled files.
      writeFiles(playground.home, { ".subversion/config": "[miscellany]\nglobal-ignores =\n" });
      const options = { svnserve: true, ignored: IGNORED };
      const members = { api: "git", web: "git", legacy: "svn", tools: "hg" } as const;
      const project = vcs === "folder"
        ? await sideBySide(playground, members, (to) => write(to, 4), options)
        : await makeProject(playground, vcs, write, options);
      // As in a repository that has been in use: objects packed, and fetched within the day.
      for (
        const one of project instanceof CheckoutFolder ? Object.values(project.members) : [project]
      ) {
        for (const command of one.vcs === "git" ? ["gc", "fetch"] : []) {
          await one.run(command, "-q");
        }
      }
      const rig = new Rig(playground, project);
      await lifeCycle(rig, rounds);
      if (project instanceof CheckoutFolder) await inARow(rig, project, rounds);
      if (!flags.quick) {
        if (!isHuge) await burst(rig, size < 1000 || vcs === "git" ? 3 : 1);
        if (size < 1000 && vcs === "git") {
          for (const scenario of [includes, longList]) await scenario(rig, 5);
        }
        await commands(rig, 3);
      }
      results.push(rig.figures);
    } finally {
      await playground.close();
    }
  }
  const rows = ROWS.filter(([, name]) => results.some((figures) => !isNaN(figures.median(name))))
    .map(([title, name, how]) => [
      title,
      ...results.map((figures) => cellOf(figures, name, how)),
    ]);
  console.log(
    `\n### ${label}, ${size.toLocaleString("en-US")} files\n\n${
      markdownTable([`ms, ${rounds} rounds`, ...systems], rows)
    }`,
  );
}

async function report(
  title: string,
  header: string[],
  measure: (playground: Playground) => Promise<string[][]>,
): Promise<void> {
  if (flags.only && !title.toLowerCase().includes(String(flags.only).toLowerCase())) return;
  const playground = new Playground([EXECUTABLE]);
  try {
    console.log(`\n### ${title}\n\n${markdownTable(["", ...header], await measure(playground))}`);
  } finally {
    await playground.close();
  }
}

if (!flags.quick) {
  await report("Start-up", ["ms"], startUp);
  await report("Large changes", ["CPU (s)", "Memory (MB)"], growth);
  await report("Disk after eight agents", ["Copies of the outputs"], diskAfterADay);
}

if (flags.dependencies) {
  const rounds = Number(flags.rounds ?? 5);
  await report("An npm workspace", ["ms"], (playground) => dependencies(playground, rounds));
  await report("A pnpm workspace", ["ms"], (playground) => pnpmWorkspace(playground, rounds));
}

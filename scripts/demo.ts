// Shows the executable at work on a throw-away project of each kind.
import { exists } from "../lib/files/read.ts";
import { EXECUTABLE } from "./compile.ts";
import { payload, Playground } from "./playground/home.ts";
import { type Checkout, makeProject, VCS_NAMES, type VcsName } from "./playground/projects.ts";

const playground = new Playground([EXECUTABLE]);
const show = (text: string) =>
  console.log(
    text.replaceAll(playground.home, "~").replaceAll(playground.folder, "/demo").trimEnd(),
  );

function expect(isTrue: boolean, claim: string): void {
  if (!isTrue) throw new Error(`not true: ${claim}`);
  show(`# ${claim}`);
}

async function wthook(
  project: Checkout,
  args: string[],
  input?: string,
  exitCode = 0,
): Promise<string> {
  show(`$ ${input ? `echo '${input}' | ` : ""}wthook ${args.join(" ")}`);
  const { code, stdout, stderr } = await playground.wthook(args, { cwd: project.path, input });
  if (stdout || stderr) show(stdout + stderr);
  if (code !== exitCode) throw new Error(`wthook exited with ${code}`);
  return stdout.trim();
}

const hook = (project: Checkout, event: string, fields: object, exitCode = 0) =>
  wthook(project, ["hook"], payload(event, { session_id: undefined, ...fields }), exitCode);

const create = async (project: Checkout, name: string) =>
  project.at(await hook(project, "WorktreeCreate", { name, cwd: project.path }));

function edit(checkout: Checkout, word: string, by: string): void {
  checkout.write({ "plan.txt": checkout.read("plan.txt").replace(word, `${word}: ${by}`) });
}

async function demonstrate(vcs: VcsName): Promise<void> {
  show(`\n===== ${vcs}: create and remove`);
  const files = {
    "plan.txt": "login\n-\nsearch\n-\ndocs\n-\nrelease\n",
    ".worktreeinclude": ".env\n",
  };
  const project = await makeProject(playground, vcs, files, { ignored: [".env"] });
  project.write({ ".env": "TOKEN=demo\n" });
  const first = await create(project, "first");
  expect(first.read(".env") === "TOKEN=demo\n", "the worktree has a copy of .env");
  await hook(project, "WorktreeRemove", { worktree_path: project.path }, 1);
  await hook(project, "WorktreeRemove", { worktree_path: first.path });
  expect(
    exists(project.path) && !exists(first.path),
    "the project is untouched, and the worktree is gone",
  );

  show(`\n===== ${vcs}: bring the work home`);
  const login = await create(project, "login");
  const search = await create(project, "search");
  // With no server, a colleague's edit is just there.
  const colleague = project.server ? await project.colleague(`${vcs}-colleague`) : project;
  edit(login, "login", "one agent");
  edit(search, "search", "another agent");
  edit(project, "docs", "you");
  edit(colleague, "release", "a colleague");
  await colleague.publish();
  await project.update();
  show("# two agents, you and a colleague have each edited plan.txt, and you have updated");
  await wthook(project, ["diff", "login"]);
  for (const name of ["login", "search"]) await wthook(project, ["apply", name]);
  await wthook(project, ["list"]);
  await project.publish();
  await colleague.update();
  expect(
    colleague.read("plan.txt").match(/: /g)?.length === 4,
    "your colleague now has all four edits:",
  );
  show(colleague.read("plan.txt"));
}

try {
  playground.settings({ spares: 0 });
  for (const vcs of VCS_NAMES) await demonstrate(vcs);
} finally {
  await playground.close();
}

// Most tests start from the same few projects, so a run makes each once and then copies it.
import { join, toFileUrl } from "@std/path";
import { holding, lock } from "../../lib/files/lock.ts";
import { exists } from "../../lib/files/read.ts";
import { digest } from "../../lib/text.ts";
import { Checkout, makeProject, withServer } from "../../scripts/playground/projects.ts";

export const TEMPLATES = Deno.env.get("WTHOOK_TEST_TEMPLATES");

export async function sharedProject(world, vcs, files, options) {
  // Only hg and svn are slow to set up, and a test's own home may change what they make.
  const isPlain = ["svn", "hg"].includes(vcs) && !options.svnserve &&
    !options.name?.includes("/") &&
    !exists(join(world.home, ".subversion"));
  if (!TEMPLATES || !isPlain || Deno.build.os !== "linux") {
    return await makeProject(world, vcs, files, options);
  }

  const { name = `${vcs}-project` } = options;
  const template = join(
    TEMPLATES,
    await digest(JSON.stringify([vcs, files, options, Deno.readTextFileSync(world.env.HGRCPATH)])),
  );
  const path = world.path(name);
  const storage = world.path(`${name}.server`);
  const made = await holding(await lock(`${template}.lock`), async () => {
    if (exists(template)) return undefined;
    const project = await makeProject(world, vcs, files, options);
    Deno.mkdirSync(template);
    await world.sh("/", "cp", "-a", path, storage, template);
    return project;
  });
  if (made) return made;

  await world.sh(template, "cp", "-a", name, `${name}.server`, world.folder);
  const server = vcs === "svn" ? `${toFileUrl(storage).href}/trunk` : storage;
  const project = new Checkout(world, vcs, path, server);
  if (vcs === "svn") await project.run("relocate", server);
  else {project.write({
      ".hg/hgrc": project.read(".hg/hgrc").replace(/^default = .*/m, `default = ${server}`),
    });}
  return withServer(project, storage);
}

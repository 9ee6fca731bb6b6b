// wthook's launcher and grant around a worker that skips every check of wthook's own.
import { deleteTree } from "../../lib/files/delete.ts";
import { moveTree, replaceFile } from "../../lib/files/write.ts";
import { start } from "../../lib/process.ts";
import { launch } from "../../lib/sandbox/launch.ts";
import { serve } from "../../lib/sandbox/worker.ts";

async function trespass({ env, roots: { current: root }, programs }, launcher) {
  const { OUTSIDE: outside, URL: url } = env;
  const deeds = {
    inside: () => Deno.mkdirSync(`${root}/made`, { recursive: true }),
    delete: () => deleteTree(outside),
    renameFrom: () => moveTree(outside, `${root}/taken`),
    renameTo: () => moveTree(`${root}/made`, `${outside}/planted`),
    write: () => replaceFile(`${outside}/file`, "overwritten"),
    dotDot: () => Deno.writeTextFileSync(`${root}/../wthook.json`, "{}"),
    fetch: () => fetch(url),
    connect: () => Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) }),
    shell: () => start([programs.shell, "-c", "true"], { cwd: "/", env: {} }).output(),
    symlink: () => launcher.symlink([{ path: `${outside}/link`, target: root, type: "dir" }]),
    hardLink: () => launcher.linkUnchanging(outside, `${root}/links`),
  };
  const outcomes = {};
  for (const [name, deed] of Object.entries(deeds)) {
    outcomes[name] = await Promise.resolve().then(deed).then(
      () => "done",
      ({ message }) => message.split(" to ")[0],
    );
  }
  console.log(JSON.stringify(outcomes));
  return { exitCode: 0 };
}

if ("WorkerGlobalScope" in globalThis) serve(trespass);
else Deno.exit(await launch(Deno.args, import.meta.url));

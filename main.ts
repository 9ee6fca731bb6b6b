// One file is both the launcher and, started again as a worker, the confined command.
import { withoutNodeGlobal } from "./lib/sandbox/start_up.ts";

if ("WorkerGlobalScope" in globalThis) {
  const [{ serve }, { execute }] = await withoutNodeGlobal(() =>
    Promise.all([
      import("./lib/sandbox/worker.ts"),
      import("./lib/cli/execute.ts"),
      import("./lib/files/patterns.ts"),
    ])
  );
  serve(execute);
} else {
  const { launch } = await withoutNodeGlobal(() => import("./lib/sandbox/launch.ts"));
  // Exiting outright leaves the background process running.
  Deno.exit(await launch(Deno.args, import.meta.url));
}

// One file is both the launcher and, started again as a worker, the confined command.
import { isSettledAtAGlance, readInput } from "./lib/sandbox/glance.ts";

// No stack is ever shown, and capturing one is most of what a look at a missing file costs.
Error.stackTraceLimit = 0;
// `@std/path` and `ignore` peek at `process` as they load, which makes Deno set up its whole
// emulation of Node: 10 ms in each thread. Both do as well without it.
Reflect.deleteProperty(globalThis, "process");

if ("WorkerGlobalScope" in globalThis) {
  (await import("./lib/sandbox/worker.ts")).serve();
} else {
  const input = Deno.args[0] === "hook" && !Deno.args.some((word) => /^(-h|--help)$/.test(word))
    ? readInput()
    : undefined;
  if (isSettledAtAGlance(input)) Deno.exit(0);
  const { launch } = await import("./lib/sandbox/launch.ts");
  // Exiting outright leaves the background process running.
  Deno.exit(await launch(Deno.args, import.meta.url, input));
}

// Two libraries peek at `process` to tell Windows, which would load Node's whole emulation twice.
Reflect.deleteProperty(globalThis, "process");

// One file is both the launcher and, started again as a worker, the confined command.
if ("WorkerGlobalScope" in globalThis) {
  const [{ serve }, { execute }] = await Promise.all([
    import("./lib/sandbox/worker.ts"),
    import("./lib/cli/execute.ts"),
  ]);
  serve(execute);
} else {
  const { launch } = await import("./lib/sandbox/launch.ts");
  // Exiting outright leaves the background process running.
  Deno.exit(await launch(Deno.args, import.meta.url));
}

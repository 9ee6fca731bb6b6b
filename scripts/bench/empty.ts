// The least that a confined command can cost: a program that starts a worker, and waits for it.
if ("WorkerGlobalScope" in globalThis) {
  (globalThis as unknown as Worker).postMessage("done");
} else {
  const permissions = { read: true, write: [], run: [], env: false, net: false, ffi: false };
  const worker = new Worker(import.meta.url, { type: "module", deno: { permissions } });
  worker.onmessage = () => Deno.exit(0);
}

import { asFailure } from "../errors.ts";
import { platform } from "../platform.ts";
import type { Launcher } from "../system.ts";
import type { Exit, Grant, ToLauncher, ToWorker } from "./protocol.ts";

/** Runs the module at `entry` as a worker that Deno holds to the grant, and hands it the task. */
export function runConfined<Task>(
  entry: string,
  grant: Grant,
  task: Task,
  services: () => Promise<Launcher>,
): Promise<Exit> {
  const worker = new Worker(entry, {
    type: "module",
    deno: {
      permissions: { ...grant, read: true, sys: ["uid"], env: false, net: false, ffi: false },
    },
  });
  const send = (message: ToWorker<Task>) => worker.postMessage(message);
  // Until now a signal simply ends the process, which has changed nothing yet.
  for (const signal of platform.stopSignals) {
    Deno.addSignalListener(signal, () => send({ type: "stop" }));
  }
  send({ type: "start", task });
  return new Promise((resolve, reject) => {
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message));
    };
    worker.onmessage = async ({ data }: MessageEvent<ToLauncher>) => {
      if (data.type === "end") return resolve(data.exit);
      const service = (await services())[data.service] as (...args: unknown[]) => Promise<unknown>;
      const outcome = await service(...data.args).then(
        (value) => ({ value }),
        (error) => ({ error: asFailure(error).message }),
      );
      send({ type: "reply", id: data.id, ...outcome });
    };
  });
}

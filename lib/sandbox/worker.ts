import { execute } from "../cli/execute.ts";
import type { Invocation } from "../cli/invocation.ts";
import { Failure } from "../errors.ts";
import type { Launcher } from "../system.ts";
import type { ToLauncher, ToWorker } from "./protocol.ts";

interface WorkerScope {
  onmessage: (event: MessageEvent<ToWorker<Invocation>>) => void;
  postMessage(message: ToLauncher): void;
}

/** Runs the one task that the launcher sends. */
export function serve(run = execute): void {
  const scope = globalThis as unknown as WorkerScope;
  const stop = new AbortController();
  const replies: ((reply: { value?: unknown; error?: string }) => void)[] = [];
  const call = <T>(service: keyof Launcher) => (...args: unknown[]) =>
    new Promise<T>((resolve, reject) => {
      const id = replies.push(({ value, error }) =>
        error === undefined ? resolve(value as T) : reject(new Error(error))
      ) - 1;
      scope.postMessage({ type: "call", id, service, args });
    });
  const launcher: Launcher = {
    freeBytes: call("freeBytes"),
    symlink: call("symlink"),
    linkUnchanging: call("linkUnchanging"),
    page: call("page"),
    stop: call("stop"),
  };

  scope.onmessage = async ({ data }) => {
    if (data.type === "reply") replies[data.id]!(data);
    else if (data.type === "stop") {
      stop.abort(new Failure("stopped by a signal", "run the command again"));
    } else scope.postMessage({ type: "end", exit: await run(data.task, launcher, stop.signal) });
  };
}

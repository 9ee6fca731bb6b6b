import { parseCommandLine } from "../cli/arguments.ts";
import { execute } from "../cli/execute.ts";
import { print, reportFailure } from "../cli/output.ts";
import { Failure } from "../errors.ts";
import type { Launcher } from "../system.ts";
import { grantFor } from "./grant.ts";
import { narrow } from "./narrow.ts";
import { prepare } from "./prepare.ts";
import type { Start, ToLauncher, ToWorker } from "./protocol.ts";

interface WorkerScope {
  onmessage: (event: MessageEvent<ToWorker>) => void;
  postMessage(message: ToLauncher): void;
}

/** Reads what the command is about, narrows its own grant to that, and only then runs it. */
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
    exec: call("exec"),
    stop: call("stop"),
    describe: call("describe"),
    end: call("end"),
  };

  async function work(start: Start): Promise<ToLauncher> {
    const line = await parseCommandLine(start.args);
    if (typeof line === "string") {
      print(line);
      return { type: "end", exit: { exitCode: 0 } };
    }
    const invocation = await prepare(line, start);
    const { programs } = invocation;
    if (JSON.stringify(programs) !== JSON.stringify(start.programs)) {
      return { type: "restart", programs };
    }
    const grant = grantFor(invocation);
    narrow(start.wide, grant);
    scope.postMessage({ type: "confined", writable: grant.write });
    return { type: "end", exit: await run(invocation, launcher, stop.signal) };
  }

  scope.onmessage = async ({ data }) => {
    if (data.type === "reply") replies[data.id]!(data);
    else if (data.type === "stop") {
      stop.abort(new Failure("stopped by a signal", "run the command again"));
    } else {scope.postMessage(
        await work(data.start).catch((error) => ({
          type: "end",
          exit: { exitCode: reportFailure(error) },
        })),
      );}
  };
}

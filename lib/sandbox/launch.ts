// The launcher starts the worker at once, and then only does for it what a confined worker cannot.
import { fromFileUrl } from "@std/path";
import { topOf } from "../files/read.ts";
import { normalEnvironment, platform } from "../platform.ts";
import type { Programs } from "../system.ts";
import { SECOND } from "../text.ts";
import { RUNTIME_FLAGS } from "./permissions.ts";
import { findPrograms, forWorker, mustRunAnything } from "./programs.ts";
import type { Exit, Grant, Start, ToLauncher, ToWorker } from "./protocol.ts";

/** Runs the module at `entry` as the worker, and returns the exit code. */
export async function launch(args: string[], entry: string, input?: string): Promise<number> {
  const env = normalEnvironment(Deno.env.toObject());
  const cwd = Deno.cwd();
  const facts = {
    args,
    env,
    cwd,
    input,
    host: Deno.hostname(),
    startedAt: Date.now(),
    bootedAt: Date.now() - Deno.osUptime() * SECOND,
    self: ownCommand(),
  };
  const programs = findPrograms(env);
  const running = runWorker(entry, facts, programs);
  // Windows cannot rename a process's directory, and elsewhere it would look like use.
  Deno.chdir(topOf(cwd));
  try {
    const { exitCode, background } = await running;
    if (background) {
      await (await import("./background.ts")).startBackground(
        [...facts.self, ...background],
        programs,
        env,
        topOf(cwd),
      );
    }
    return exitCode;
  } catch (error) {
    return (await import("../cli/output.ts")).reportFailure(error);
  }
}

function runWorker(
  entry: string,
  facts: Omit<Start, "programs" | "wide">,
  programs: Programs,
): Promise<Exit> {
  const wide: Grant = {
    write: platform.tops,
    run: mustRunAnything(facts.env) || forWorker(programs),
  };
  const permissions = { ...wide, read: true, sys: ["uid"], env: false, net: false, ffi: false };
  const worker = new Worker(entry, { type: "module", deno: { permissions } });
  const send = (message: ToWorker) => worker.postMessage(message);
  send({ type: "start", start: { ...facts, programs, wide } });
  let writable: string[] | undefined;

  async function serve(
    { id, service, args }: Extract<ToLauncher, { type: "call" }>,
  ): Promise<void> {
    const services = (await import("./services.ts")).servicesFor(
      writable ?? [],
      programs,
      facts.env,
    );
    const outcome = await (services[service] as (...args: unknown[]) => Promise<unknown>)(...args)
      .then(
        (value) => ({ value }),
        (error) => ({ error: String(error.message) }),
      );
    send({ type: "reply", id, ...outcome });
  }

  return new Promise((resolve, reject) => {
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message));
    };
    worker.onmessage = ({ data }: MessageEvent<ToLauncher>) => {
      if (data.type === "end") resolve(data.exit);
      else if (data.type === "call") serve(data);
      // A worker that has been confined cannot ask for more.
      else if (writable) reject(new Error("the worker asked for a second grant"));
      else if (data.type === "restart") resolve(runWorker(entry, facts, data.programs));
      else {
        writable = data.writable;
        // Until now a signal simply ends the process, which has changed nothing yet.
        for (const signal of platform.stopSignals) {
          Deno.addSignalListener(signal, () => send({ type: "stop" }));
        }
      }
    };
  });
}

/** The executable, or Deno with the bundle. */
function ownCommand(): string[] {
  const executable = Deno.execPath();
  if (!/[\\/]deno(\.exe)?$/i.test(executable)) return [executable];
  return [executable, "run", ...RUNTIME_FLAGS, fromFileUrl(Deno.mainModule)];
}
